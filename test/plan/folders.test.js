import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import {
  applyPatch,
  createSession,
  formatOutcome,
  formatRequest,
  MemoryFileSystem,
  redo,
  toUnifiedDiff,
  undo,
} from "patchgate";
import { describe, expect, test } from "vitest";
import { add, envelope, move, remove, treeOf, update, workspace } from "../support/workspace.js";

const TREE = {
  "lib/a.js": "one\n",
  "lib/sub/b.bin": { base64: "AP8=" },
  "lib/run.sh": { text: "go\n", mode: "755" },
  "lib/empty": { dir: true },
  "lib/link": { symlink: "a.js" },
  "keep.txt": "k\n",
};
const under = (folder) =>
  Object.fromEntries(Object.entries(TREE).map(([path, entry]) => [path.replace(/^lib\//, folder), entry]));
const mode = (path, value) => `*** Update File: ${path}\n*** Mode: ${value}\n`;
const modeAt = (cwd, path) => (fs.statSync(join(cwd, path)).mode & 0o777).toString(8);

describe("folders", () => {
  test.each([
    ["is deleted", [remove("lib/")], { "keep.txt": "k\n" }],
    ["moves", [move("lib/", "src/core/")], under("src/core/")],
    ["moves to a name without a slash", [move("lib\\", "src")], under("src/")],
    ["moves into itself", [move("lib/", "lib/sub/")], under("lib/sub/")],
    ["changes its case", [move("lib/", "Lib/")], under("Lib/")],
    ["moves twice", [move("lib/", "x/"), move("x/", "y/")], under("y/")],
    ["is made anew", [remove("lib/"), add("lib/sub/c", "c")], { "keep.txt": "k\n", "lib/sub/c": "c\n" }],
    ["gives way to a file", [remove("lib/"), add("lib", "c")], { "keep.txt": "k\n", lib: "c\n" }],
    [
      "takes the patch's earlier changes along",
      [update("lib/a.js", "one", "two"), add("lib/new/c", "c"), move("lib/", "src/")],
      { ...under("src/"), "src/a.js": "two\n", "src/new/c": "c\n" },
    ],
  ])("a folder %s, and undo brings it back", async (_, sections, after) => {
    const cwd = workspace(TREE);
    fs.chmodSync(join(cwd, "lib/sub"), 0o700);
    const outcome = await applyPatch(envelope(...sections), { cwd, history: true });
    expect(outcome.status, formatOutcome(outcome)).toBe("applied");
    expect(treeOf(cwd)).toEqual(after);
    const undone = await undo({ cwd, yes: true });
    expect([undone.status, undone.notes], formatOutcome(undone)).toEqual([
      "applied",
      [expect.objectContaining({ code: "undone" })],
    ]);
    expect([treeOf(cwd), modeAt(cwd, "lib/sub")]).toEqual([TREE, "700"]);
  });

  test("a moved folder is the same folder, there and back", async () => {
    const cwd = workspace(TREE);
    const { ino } = fs.statSync(join(cwd, "lib/sub"));
    await applyPatch(envelope(move("lib/", "src/")), { cwd, history: true });
    expect(fs.statSync(join(cwd, "src/sub")).ino).toBe(ino);
    await undo({ cwd });
    expect(fs.statSync(join(cwd, "lib/sub")).ino).toBe(ino);
  });

  test("undo of a move leaves a file that was added since", async () => {
    const cwd = workspace(TREE);
    await applyPatch(envelope(move("lib/", "src/")), { cwd, history: true });
    fs.writeFileSync(join(cwd, "src/sub/late"), "late\n");
    expect((await undo({ cwd })).notes).toMatchObject([{ code: "edit-kept", path: "src" }, { code: "undone" }]);
    expect(treeOf(cwd)).toEqual({ ...TREE, "src/sub/late": "late\n" });
  });

  test.each([
    ["a link takes a folder's name", [remove("lib/"), move("current", "lib")]],
    ["a folder takes a link's name", [remove("current"), move("lib/", "current/")]],
  ])("undo and redo work when %s", async (_, sections) => {
    const tree = { ...TREE, "v2/a.js": "two\n", current: { symlink: "v2" } };
    const cwd = workspace(tree);
    expect((await applyPatch(envelope(...sections), { cwd, history: true })).status).toBe("applied");
    const after = treeOf(cwd);
    expect([(await undo({ cwd })).problems, treeOf(cwd)]).toEqual([[], tree]);
    expect([(await redo({ cwd })).problems, treeOf(cwd)]).toEqual([[], after]);
  });

  test("an empty folder is shown, deleted and brought back", async () => {
    const cwd = workspace(TREE);
    const patch = envelope(remove("lib/empty/"));
    expect(formatOutcome(await applyPatch(patch, { cwd, dryRun: true }))).toMatch(/removed +lib\/empty\//);
    await applyPatch(patch, { cwd, history: true });
    expect(treeOf(cwd)).not.toHaveProperty("lib/empty");
    expect(formatOutcome(await undo({ cwd }))).toContain("A lib/empty/");
    expect(treeOf(cwd)).toEqual(TREE);
  });

  test("a link in a deleted folder is not followed", async () => {
    const cwd = workspace({ "old/out": { symlink: "../keep" }, "keep/a": "a\n" });
    await applyPatch(envelope(remove("old/")), { cwd });
    expect(treeOf(cwd)).toEqual({ "keep/a": "a\n" });
  });

  test("the diff of a link's new target is not taken for an edit of that file", async () => {
    const cwd = workspace({ v1: "v1", v2: "v2", current: { symlink: "v1" }, next: { symlink: "v2" } });
    const { value: diff } = await toUnifiedDiff(envelope(move("next", "current")), { cwd });
    expect((await applyPatch(diff, { cwd })).problems).toMatchObject([{ code: "inexpressible" }]);
    execFileSync("git", ["apply"], { cwd, input: diff });
    expect(treeOf(cwd)).toEqual({ v1: "v1", v2: "v2", current: { symlink: "v2" } });
  });

  test("a link that a move breaks is noted", async () => {
    const cwd = workspace({ ...TREE, "lib/up": { symlink: "../keep.txt" } });
    const { notes } = await applyPatch(envelope(move("lib/", "src/core/")), { cwd });
    expect(notes).toMatchObject([{ code: "link-moved", path: "src/core/up" }]);
  });

  test("a move into an existing folder merges, and asks before it overwrites", async () => {
    const cwd = workspace({ "a/x": "1\n", "b/y": "2\n", "c/x": "3\n" });
    expect((await applyPatch(envelope(move("a/", "b/")), { cwd })).notes).toMatchObject([{ code: "folders-merged" }]);
    expect((await applyPatch(envelope(move("b/", "c/")), { cwd })).findings).toMatchObject([{ rule: "overwrite" }]);
    expect(treeOf(cwd)).toEqual({ "b/x": "1\n", "b/y": "2\n", "c/x": "3\n" });
  });

  test.each([
    [remove("lib/"), { "lib/sub/.env": "A=1\n" }, {}, "ask"],
    [move("lib/", "src/"), { "lib/sub/.env": "A=1\n" }, {}, "ask"],
    [remove("lib/"), { "lib/.git/HEAD": "x\n" }, {}, "rejected"],
    [move("lib/", ".git/hooks/"), {}, {}, "rejected"],
    [move("lib/", "../out/"), {}, {}, "ask"],
    [remove("lib/"), {}, { maxDeletes: 3 }, "ask"],
  ])("each file of %j is judged", async (section, more, policy, status) => {
    const cwd = workspace({ ...TREE, ...more });
    const outcome = await applyPatch(envelope(section), { cwd, policy });
    expect(outcome.status, formatOutcome(outcome)).toBe(status);
    expect(formatOutcome(outcome)).not.toContain("A=1");
    expect(treeOf(cwd)).toEqual({ ...TREE, ...more });
  });

  test.each([
    [remove("lib"), /is a folder.*\n.*slash/],
    [remove("keep.txt/"), /is a file/],
    [remove("into/"), /is a link/],
    [remove("gone/"), /does not exist/],
    [remove("./"), /the workspace itself/],
    [remove("../"), /the workspace itself/],
    [move("lib/", "keep.txt/"), /not a folder/],
    [mode("lib/", 755), /only be deleted or moved/],
    [remove("lib/") + update("lib/a.js", "one", "two"), /earlier in this patch/],
  ])("%j is refused", async (sections, reason) => {
    const tree = { ...TREE, into: { symlink: "lib" } };
    const cwd = workspace(tree);
    expect(formatOutcome(await applyPatch(envelope(sections), { cwd, yes: true }))).toMatch(reason);
    expect(treeOf(cwd)).toEqual(tree);
  });

  test.each([{ operations: 4 }, { fileBytes: 5 }])("a folder past the limit %j is refused", async (limits) => {
    const { problems } = await applyPatch(envelope(remove("lib/")), { cwd: workspace(TREE), policy: { limits } });
    expect(problems).toMatchObject([{ code: "too-large" }]);
  });

  test("a file that appears while a person decides is not deleted unseen", async () => {
    const cwd = workspace(TREE);
    const approver = () => !fs.existsSync(join(cwd, "lib/late")) && !fs.writeFileSync(join(cwd, "lib/late"), "");
    await applyPatch(envelope(remove("lib/")), { cwd, approver, policy: { approval: "always" } });
    expect(treeOf(cwd)).toEqual({ ...TREE, "lib/late": "" });
  });
});

describe("modes", () => {
  test.each([
    ["644", 755, "755"],
    ["600", 755, "700"],
    ["640", 755, "750"],
    ["750", 644, "640"],
  ])("%s with Mode %d becomes %s, and undo takes that back", async (before, said, after) => {
    const cwd = workspace({ a: { text: "1\n", mode: before } });
    for (const [rest, path] of [
      ["", "a"],
      ["@@\n-1\n+2\n", "a"],
      ["*** Move to: b\n", "b"],
    ]) {
      await applyPatch(envelope(mode("a", said) + rest), { cwd, history: true });
      expect(modeAt(cwd, path)).toBe(after);
      await undo({ cwd });
      expect([modeAt(cwd, "a"), fs.readFileSync(join(cwd, "a"), "utf8")]).toEqual([before, "1\n"]);
    }
  });

  test("a file that is too large to read can change its mode", async () => {
    const cwd = workspace({ a: { text: "large\n", mode: "644" } });
    const session = createSession({ cwd, policy: { limits: { fileBytes: 2 } } });
    await session.apply(envelope(mode("a", 755)));
    expect(modeAt(cwd, "a")).toBe("755");
    await session.undo();
    expect(modeAt(cwd, "a")).toBe("644");
  });

  test("a person and a dry run are shown the change", async () => {
    const cwd = workspace({ a: "1\n" });
    let question;
    const approver = (request) => {
      question = formatRequest(request, { colour: false, diffLines: "all" });
      return false;
    };
    await applyPatch(envelope(mode("a", 755)), { cwd, approver, policy: { approval: "always" } });
    for (const text of [question, formatOutcome(await applyPatch(envelope(mode("a", 755)), { cwd, dryRun: true }))])
      expect(text).toMatch(/modified +a .*mode 755[\s\S]*new mode 100755/);
  });

  test("a change of mode does not escape the rules on modifying by travelling with a move", async () => {
    const patch = envelope(`${move("a", "b")}*** Mode: 755\n`);
    const { findings } = await applyPatch(patch, { cwd: workspace({ a: "1\n" }), dryRun: true });
    expect(findings.map(({ permission }) => permission)).toContain("modify");
  });

  test.each([
    ["+#!/bin/sh\n", ["not-executable"]],
    ["*** Mode: 644\n+#!/bin/sh\n", []],
    ["*** Mode: 755\n+#!/bin/sh\n", []],
    ["+#![no_std]\n", []],
  ])("a new file %j gets the notes %j", async (body, codes) => {
    const { notes } = await applyPatch(envelope(`*** Add File: a\n${body}`), { cwd: workspace() });
    expect(notes.map(({ code }) => code)).toEqual(codes);
  });
});

test("folders and modes become a diff that git and patchgate apply alike", async () => {
  const tree = { "lib/a.js": "one\n", "lib/sub/b": "b\n", "old/c": "c\n", tool: "t\n" };
  const script = "*** Add File: new.sh\n*** Mode: 755\n";
  const patch = envelope(move("lib/", "src/"), mode("src/a.js", 755), remove("old/"), mode("tool", 755), script);
  const [direct, byGit, byDiff] = [workspace(tree), workspace(tree), workspace(tree)];
  const { value: diff } = await toUnifiedDiff(patch, { cwd: direct });
  await applyPatch(patch, { cwd: direct });
  execFileSync("git", ["apply"], { cwd: byGit, input: diff });
  expect(formatOutcome(await applyPatch(diff, { cwd: byDiff }))).toContain("Success");
  const files = (cwd) => Object.entries(treeOf(cwd)).filter(([, entry]) => !entry.dir);
  expect(treeOf(byGit)).toEqual(treeOf(direct));
  expect(files(byDiff)).toEqual(files(direct));
});

test.each([
  ["a Delete", remove("d/f"), "refused"],
  ["a Delete of the folder", remove("d/"), "refused"],
  ["an Add", add("d/g", "g"), "refused"],
  ["an edit", update("d/f", "f", "F"), "previewed"],
  ["a rewrite", remove("d/f") + add("d/f", "F"), "previewed"],
])("a dry run knows what becomes of %s in a read-only folder", async (_, section, status) => {
  const storage = new MemoryFileSystem({ "/d/f": "f\n" });
  storage.setMode("/d", 0o555);
  const outcome = await applyPatch(envelope(section), { fs: storage, dryRun: true });
  expect(outcome.status).toBe(status);
  expect(outcome.problems.map(({ code, path }) => [code, path])).toEqual(
    status === "refused" ? [["no-permission", "d"]] : [],
  );
});
