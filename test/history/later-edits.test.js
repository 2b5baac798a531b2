import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import {
  applyPatch,
  createPatch,
  createSession,
  formatOutcome,
  listHistory,
  openSupervisor,
  redo,
  undo,
} from "patchgate";
import { expect, test } from "vitest";
import { memoryWorkspace, property } from "../support/fuzz.js";
import { add, envelope, move, remove, treeOf, update, workspace } from "../support/workspace.js";

const text = (words) => `${words.replaceAll(" ", "\n")}\n`;
const numbered = (count) => Array.from({ length: count }, (_, n) => `line ${n}\n`).join("");

/** Applies a patch, and then writes `later` by hand. Null deletes. */
async function editedSince(tree, patch, later) {
  const cwd = workspace(tree);
  expect((await applyPatch(envelope(patch), { cwd, history: true, yes: true })).status).toBe("applied");
  for (const [name, content] of Object.entries(later)) {
    const path = join(cwd, name);
    if (content === null) fs.rmSync(path);
    else fs.writeFileSync(path, typeof content === "function" ? content(fs.readFileSync(path, "utf8")) : content);
  }
  return cwd;
}

const EDIT = update("f", "c", "C");
const utf16 = (words) => Buffer.from(`\ufeff${text(words)}`, "utf16le");

test.each([
  ["far away", EDIT, { f: text("0 a b C d e 1") }, { f: text("0 a b c d e 1") }],
  ["on the lines beside it", EDIT, { f: text("a B C D e") }, { f: text("a B c D e") }],
  [
    "between two of its chunks",
    `${update("f", "a", "A")}@@\n-e\n+E\n`,
    { f: text("A b 0 d E") },
    { f: text("a b 0 d e") },
  ],
  ["in a file that it moved", move("f", "g"), { g: "mine\n" }, { f: "mine\n" }],
  [
    "in a file that it moved and edited",
    `${move("f", "g")}@@\n-c\n+C\n`,
    { g: text("a b C d") },
    { f: text("a b c d") },
  ],
  [
    "in a file that it rewrote",
    remove("f") + add("f", "a", "b", "C", "d", "e"),
    { f: text("b C d e") },
    { f: text("b c d e") },
  ],
  [
    "that takes back one of its chunks",
    `${update("f", "a", "A")}@@\n-e\n+E\n`,
    { f: text("a b c d E") },
    { f: text("a b c d e") },
  ],
  ["that deletes a file which it added", EDIT + add("g", "g"), { g: null }, { f: text("a b c d e") }],
])("undo keeps a later edit %s", async (_, patch, later, expected) => {
  const cwd = await editedSince({ f: text("a b c d e") }, patch, later);
  const edited = treeOf(cwd);
  expect((await undo({ cwd })).problems).toEqual([]);
  expect(treeOf(cwd)).toEqual(expected);
  expect((await redo({ cwd })).problems).toEqual([]);
  expect(treeOf(cwd)).toEqual(edited);
});

test.each([
  ["\n", "\r\n"],
  ["\r\n", "\n"],
])("undo keeps a conversion of the line endings from %j to %j", async (from, to) => {
  const f = text("a b c d e");
  const cwd = await editedSince({ f: f.replaceAll("\n", from) }, EDIT, { f: (it) => it.replaceAll(from, to) });
  await undo({ cwd });
  expect(treeOf(cwd)).toEqual({ f: f.replaceAll("\n", to) });
});

test("undo keeps a later edit in a file of UTF-16", async () => {
  const cwd = await editedSince({ f: { base64: utf16("a b c d e").toString("base64") } }, EDIT, {
    f: utf16("0 a b C d e 1"),
  });
  await undo({ cwd });
  expect(fs.readFileSync(join(cwd, "f"))).toEqual(utf16("0 a b c d e 1"));
});

test.each([
  ["distinct lines", `${numbered(50_000)}c\n${numbered(50_000).replaceAll("line", "row")}`],
  ["one line repeated", `${"filler\n".repeat(50_000)}c\n${"filler\n".repeat(50_000)}`],
])("undo keeps edits at both ends of a long file of %s", async (_, f) => {
  const framed = (content) => `top\n${content}bottom\n`;
  const cwd = await editedSince({ f }, EDIT, { f: framed });
  expect((await undo({ cwd })).problems).toEqual([]);
  expect(treeOf(cwd).f === framed(f)).toBe(true);
});

test("undo does not turn to a far twin of the lines that a patch left", async () => {
  const filler = "filler\n".repeat(20_000);
  const cwd = await editedSince({ f: `${filler}c\n${filler}C\n${filler}` }, EDIT, {
    f: (it) => it.replace("C", "mine"),
  });
  expect((await undo({ cwd })).problems).toMatchObject([{ code: "undo-conflict" }]);
});

test.each([
  ["changes its line", EDIT, { f: text("0 a b mine d e") }, "the patch left | C\n  line 4 now has | mine\n"],
  [
    "adds lines where it removed some",
    "*** Update File: f\n@@\n b\n-c\n",
    { f: text("a b mine d e") },
    "line 3 now has | mine",
  ],
  ["puts the old line back beside the new", EDIT, { f: text("a b c C d e") }, "line 3 now has | c"],
  ["changes a file that it added", add("g", "1", "2"), { g: text("1 2 mine") }, "line 3 now has | mine"],
  ["deletes a file that it edited", EDIT, { f: null }, "f has been deleted"],
  ["drops the line break after its last line", update("f", "e", "E"), { f: (it) => it.trim() }, "no line break"],
  ["changes its line's ending", EDIT, { f: (it) => it.replace("C\n", "C\r\n") }, "line 3 now has another line ending"],
])("undo refuses, and shows where, if a later edit %s", async (_, patch, later, shown) => {
  const cwd = await editedSince({ f: text("a b c d e") }, patch, later);
  const edited = treeOf(cwd);
  const outcome = await undo({ cwd });
  expect(outcome.problems).toMatchObject([{ code: "undo-conflict" }]);
  expect(formatOutcome(outcome)).toContain(shown);
  expect(treeOf(cwd)).toEqual(edited);
});

test.skipIf(process.platform === "win32").each([
  ["made private", "", "600", "", "600"],
  ["made executable and edited", "", "755", "x\n", "755"],
  ["made private after its Mode", "*** Mode: 755\n", "700", "", "600"],
])("undo of a rewrite keeps the mode of a file that was %s", async (_, header, later, added, mode) => {
  const rewrite = `${remove("f")}*** Add File: f\n${header}+A\n+b\n+c\n`;
  const cwd = await editedSince({ f: { text: text("a b c"), mode: "644" } }, rewrite, { f: (now) => now + added });
  fs.chmodSync(join(cwd, "f"), later);
  await undo({ cwd });
  expect(treeOf(cwd)).toEqual({ f: { text: text("a b c") + added, mode } });
});

test("undo does not join a last line that had no line break to one that was added after it", async () => {
  const patch = "*** Update File: f\n@@\n-c\n\\ No newline at end of file\n+C\n\\ Ends with LF\n";
  const cwd = await editedSince({ f: "a\nc" }, patch, { f: "a\nC\nmine\n" });
  expect((await undo({ cwd })).problems).toMatchObject([{ code: "undo-conflict" }]);
});

test("a patch that was taken back by hand does not block the ones before it", async () => {
  const cwd = await editedSince({ f: text("a c") }, EDIT, { f: text("a c") });
  expect(await undo({ cwd })).toMatchObject({ status: "applied", files: [] });
  expect(await listHistory({ cwd })).toEqual([]);
});

test("a conflict in a guarded file quotes nothing of it, and its undo's id is no hash of it", async () => {
  const cwd = await editedSince({ ".env": "K=old\n" }, update(".env", "K=old", "K=canary"), { ".env": "K=canary2\n" });
  expect(JSON.stringify(await undo({ cwd }))).not.toContain("canary");
  const ids = new Set();
  for (const _ of [1, 2]) {
    await applyPatch(envelope(remove(".env")), { cwd, history: true, yes: true });
    ids.add((await undo({ cwd })).planId);
    await undo({ cwd, yes: true });
  }
  expect(ids.size).toBe(2);
});

test("a session undoes around later edits, and its undo can be redone", async () => {
  const cwd = workspace({ f: text("a b c d") });
  const session = createSession({ cwd, history: true });
  await session.apply(envelope(EDIT));
  fs.appendFileSync(join(cwd, "f"), "mine\n");
  await session.undo();
  expect(treeOf(cwd)).toEqual({ f: text("a b c d mine") });
  await redo({ cwd });
  expect(treeOf(cwd)).toEqual({ f: text("a b C d mine") });
});

const steps = fc.array(fc.record({ at: fc.nat(29), removes: fc.nat(2), adds: fc.nat(2) }), {
  minLength: 1,
  maxLength: 3,
});

property(
  "any one of several patches is undone without the others, or refused; redo and show then give it back",
  [fc.array(steps, { minLength: 1, maxLength: 4 }), fc.nat()],
  async (patches, pick) => {
    let [lines, count] = [numbered(30).split(/(?<=\n)/), 0];
    const options = { ...memoryWorkspace({ f: lines.join("") }), history: true };
    const supervisor = await openSupervisor(options);
    const read = () => Buffer.from(options.fs.read(`${options.cwd}/f`)).toString();
    const applied = [];
    for (const edits of patches) {
      const before = lines;
      for (const { at, removes, adds } of edits)
        lines = lines.toSpliced(at, removes, ...Array.from({ length: adds }, () => `new ${count++}\n`));
      fc.pre(before.join("") !== lines.join(""));
      const { historyId: id } = await applyPatch(createPatch({ f: before.join("") }, { f: lines.join("") }), options);
      applied.push({ id, before, after: lines, diff: (await supervisor.show()).diff });
    }
    const { id, before, after, diff } = applied[pick % applied.length];
    expect((await supervisor.show(id)).diff).toBe(diff);
    if ((await supervisor.undo(id)).status === "refused") return expect(read()).toBe(lines.join(""));

    const undone = read().split(/(?<=\n)/);
    const isItsOwn = (line) => after.includes(line) !== before.includes(line);
    expect(undone.filter((line) => !isItsOwn(line))).toEqual(lines.filter((line) => !isItsOwn(line)));
    expect(undone.filter(isItsOwn)).toEqual(before.filter(isItsOwn));
    expect(undone.filter((line) => before.includes(line))).toEqual(before.filter((line) => undone.includes(line)));
    await supervisor.redo();
    expect(read()).toBe(lines.join(""));
  },
);
