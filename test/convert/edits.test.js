import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { applyPatch, buildPatch, createSession, MemoryFileSystem, printPatch } from "patchgate";
import { expect, test } from "vitest";
import { treeOf, workspace } from "../support/workspace.js";
import { RUNS, texts } from "./texts.js";

const insert = (line, content) => ({ kind: "insert", path: "f", line, content });
const replaceLines = (startLine, endLine, content) => ({
  kind: "replace_lines",
  path: "f",
  startLine,
  endLine,
  content,
});
const deleteLines = (startLine, endLine) => ({ kind: "delete_lines", path: "f", startLine, endLine });
const replace = (oldText, newText, more) => ({ kind: "str_replace", path: "f", oldText, newText, ...more });
const append = (content, more) => ({ kind: "append", path: "f", content, ...more });
const block = (search, replacement) => `<<<<<<< SEARCH\n${search}=======\n${replacement}>>>>>>> REPLACE\n`;
const blocks = (text, path) => ({ kind: "search_replace", blocks: text, path });

async function run(tree, edits, options) {
  const cwd = workspace(tree);
  const outcome = await applyPatch(edits, { cwd, ...options });
  if (outcome.status !== "applied") expect(treeOf(cwd)).toEqual(tree);
  return { ...outcome, tree: treeOf(cwd) };
}

test.each([
  ["a\nb\n", insert(1, "x"), "x\na\nb\n"],
  ["a\nb\n", insert(3, "x"), "a\nb\nx\n"],
  ["a\nb", insert(3, "x"), "a\nb\nx"],
  ["a\nb", insert(3, "x\n"), "a\nb\nx\n"],
  ["a\na\n", insert(2, "a\n"), "a\na\na\n"],
  ["", insert(1, "x"), "x"],
  ["\uFEFFa\r\n", insert(1, "x\ny"), "\uFEFFx\r\ny\r\na\r\n"],
  ["a\nb\nc\nd\n", deleteLines(2, 3), "a\nd\n"],
  ["a\nb", deleteLines(2, 2), "a"],
  ["\uFEFFa\n", deleteLines(1, 1), "\uFEFF"],
  ["a\nb\r\nc\n", replaceLines(2, 2, "x\ny"), "a\nx\r\ny\r\nc\n"],
  ["a\nb", replaceLines(2, 2, "c"), "a\nc"],
  ["a\nb\n", replaceLines(1, 1, "\n"), "\nb\n"],
  ["a", append("b"), "ab"],
  ["a\n", append("a\n"), "a\na\n"],
  ["a\r\nb", append("\nc"), "a\r\nb\r\nc"],
  ["a\n", append("b\r\n"), "a\nb\r\n"],
  ["a\n", append(""), "a\n"],
  ["a.b (c)", replace(".b (", "$& $1"), "a$& $1c)"],
  ["a\r\nb\r\nc\r\n", replace("\nb\nc", "\nx\ny\nz"), "a\r\nx\r\ny\r\nz\r\n"],
  ["a\r\nb\r\n", replace("a\r\n", "a\n"), "a\nb\r\n"],
  ["a\nb\n", replace("b\n", "b"), "a\nb"],
  ["aaa\r\naa\n", replace("aa", "b\n", { replaceAll: true }), "b\r\na\r\nb\n\n"],
  ["a\r\nb", blocks(block("b\n", "c\nd\n"), "f"), "a\r\nc\r\nd"],
  ["ab\n  b\n  c\n", blocks(block("b\nc\n", "b\nx\n"), "f"), "ab\n  b\n  x\n"],
  ["T\n=====\n", blocks(block("T\n=====\n", "U\n=====\n"), "f"), "U\n=====\n"],
  ["a", blocks(block("", "b\n"), "f"), "a\nb\n"],
])("%j and %j give %j, directly and through the printed patch", async (before, edit, after) => {
  expect(await run({ f: before }, [edit])).toMatchObject({ status: "applied", tree: { f: after } });
  const patch = await buildPatch([edit], { cwd: workspace({ f: before }) });
  expect(await run({ f: before }, printPatch(patch.value))).toMatchObject({ status: "applied", tree: { f: after } });
});

test("any series of edits gives what the same string operations give", () => {
  const content = fc.constantFrom("a\n", "a\na\n", "b\n", "\n", "*** End Patch\n");
  const steps = fc.array(fc.tuple(fc.nat(3), fc.nat(50), content), { minLength: 1, maxLength: 6 });
  return fc.assert(
    fc.property(texts, steps, async (text, steps) => {
      const before = `${text.replace(/[\r\uFEFF]/g, "")}\n`;
      let after = before;
      const edits = steps.map(([choice, number, content]) => {
        const lines = after.match(/[^\n]*\n/g);
        const at = number % lines.length;
        const [edit, result] = [
          [append(content), after + content],
          [insert(at + 1, content), lines.toSpliced(at, 0, content).join("")],
          [replaceLines(at + 1, at + 1, content), lines.with(at, content).join("")],
          [replace("\n", content, { replaceAll: true }), after.replaceAll("\n", content)],
        ][choice];
        after = result;
        return { ...edit, asWritten: true };
      });
      const memory = new MemoryFileSystem({ "/f": before });
      expect((await applyPatch(edits, { fs: memory })).problems).toEqual([]);
      expect(memory.snapshot()).toEqual({ "/f": after });
    }),
    { numRuns: RUNS * 3 },
  );
});

test("later edits see earlier ones under any spelling, in one transaction", async () => {
  const tree = { gone: "1", link: { symlink: "d" } };
  const edits = [
    { kind: "create", path: "d/f", content: "one" },
    append("\ntwo\n", { path: "./d/../d/f" }),
    blocks(
      `Here:\n\n**\`link/f\`**\n\`\`\`js\n${block("two\n", "2\n")}\`\`\`\n${block("one\n", "1\n")}new\n${block("", "n\n")}`,
    ),
    { ...insert(3, "3"), path: "d\\f" },
    { kind: "remove", path: "gone" },
    { kind: "create", path: "gone", content: "back", ifExists: null },
  ];
  expect((await run(tree, edits)).tree).toEqual({ ...tree, "d/f": "1\n2\n3\n", gone: "back", new: "n\n" });
  expect((await run(tree, [...edits, deleteLines(1, 1)])).problems).toMatchObject([{ code: "file-not-found" }]);
  const linked = await run({ f: "1\n", g: { hardlink: "f" } }, [append("2\n"), append("3\n", { path: "g" })], {
    yes: true,
  });
  expect(linked.tree).toEqual({ f: "1\n2\n3\n", g: "1\n2\n3\n" });
});

test("ifExists and createParents decide, and an overwrite still asks", async () => {
  const create = (more) => [{ kind: "create", path: "f", content: "new", ...more }];
  expect((await run({ f: "old" }, create())).problems).toMatchObject([{ code: "file-exists" }]);
  expect((await run({ f: "old" }, create({ ifExists: "append" }))).tree).toEqual({ f: "oldnew" });
  for (const edits of [create({ ifExists: "overwrite" }), [append("x"), ...create({ kind: "overwrite" })]]) {
    expect(await run({ f: "old" }, edits)).toMatchObject({ status: "ask", findings: [{ rule: "overwrite" }] });
    expect((await run({ f: "old" }, edits, { yes: true })).tree).toEqual({ f: "new" });
  }
  expect((await run({}, create({ kind: "append", path: "d/e/f" }))).tree).toEqual({ "d/e/f": "new" });
  const orphan = await run({}, create({ path: "d/f", createParents: false }));
  expect(orphan.problems).toMatchObject([{ code: "file-not-found", message: "edit 1: the folder d does not exist" }]);
  expect((await run({}, create({ path: ".git/config" }), { yes: true })).status).toBe("rejected");
});

test("a file keeps its encoding", async () => {
  const encoded = (text, encoding) => ({ f: { base64: Buffer.from(text, encoding).toString("base64") } });
  const wide = await run(encoded("\uFEFFé\r\n", "utf16le"), [insert(1, "ü"), blocks(block("ü\n", "ö\n"), "f")]);
  expect(wide.tree).toEqual(encoded("\uFEFFö\r\né\r\n", "utf16le"));
  const latin1 = encoded("é\na\né\n", "latin1");
  expect((await run(latin1, [replace("a", "b"), append("c\n")])).tree).toEqual(encoded("é\nb\né\nc\n", "latin1"));
  for (const edit of [append("ü"), deleteLines(1, 1)])
    expect((await run(latin1, [edit])).problems).toMatchObject([{ code: "encoding" }]);
  const named = await run(latin1, [replace("a\né", "ü")], { encoding: "windows-1252" });
  expect(named.tree).toEqual(encoded("é\nü\n", "latin1"));
});

test("racing appends lose nothing, even equal ones to a file that is not there yet", async () => {
  const cwd = workspace();
  const writers = Array.from({ length: 12 }, (_, index) =>
    index % 2 ? applyPatch([append("x\n")], { cwd }) : createSession({ cwd }).apply([append("x\n")]),
  );
  expect((await Promise.all(writers)).flatMap((outcome) => outcome.problems)).toEqual([]);
  expect(fs.readFileSync(join(cwd, "f"), "utf8")).toBe("x\n".repeat(12));
});

test.each([
  [replace("a", "b"), "chunk-ambiguous", "edit 1: the text to replace is in f at lines 1 and 3"],
  [replace("bb", "c"), "chunk-ambiguous", "at lines 2 and 2"],
  [replace("a  bbb", "c"), "chunk-not-found", "with other spacing"],
  [replace("", "c"), "syntax", '"oldText" cannot be empty'],
  [replace("a", "b", { replace_all: true }), "syntax", '"replace_all" is not a field of str_replace'],
  [insert(5, "x"), "chunk-not-found", "f has 3 lines, so line 5 is out of range"],
  [deleteLines(3, 4), "chunk-not-found", "line 4 is out of range"],
  [deleteLines(2, 1), "syntax", "endLine 1 is before startLine 2"],
  ...[0, 1.5, "1", null].map((line) => [insert(line, "x"), "syntax", '"line" must be a whole number']),
  [append("\ud800"), "syntax", "surrogate"],
  [{ kind: "append", path: "f" }, "syntax", '"content" is missing'],
  ...[null, "text", { kind: "constructor" }].map((edit) => [edit, "syntax", 'a known "kind"']),
  [append("x", { path: "." }), "not-a-file", "a folder"],
  [append("x", { path: "f/g" }), "not-a-folder", "f is not a folder"],
  [blocks(block("a\n", "b\n"), "f"), "chunk-ambiguous", "edit 1, block 1: the SEARCH text fits f at lines 1 and 3"],
  [blocks(block("a\n", "b\n")), "syntax", "no path"],
  [blocks(`f\n${block("bbb\n", "b\n")}Now the other file:\n${block("b\n", "c\n")}`), "syntax", "not a path"],
  [blocks(block("a\n=======\n", "b\n"), "f"), "syntax", "exactly one"],
  [blocks(`${block("bbb\n", "b\n")}<<<<<<< SEARCH\na\n=======\n`, "f"), "cut-off", "block 2"],
  [blocks(block("bbb\n", "b\n") + block("a\n", "").slice(1).replace("SEARCH", "FIND"), "f"), "syntax", "marker"],
])("%j is refused as %s", async (edit, code, words) => {
  const { problems } = await run({ f: "a\nbbb\na\n" }, [edit]);
  expect(problems).toMatchObject([{ code, message: expect.stringContaining(words) }]);
});

test("the limits hold for edits", async () => {
  const codeOf = async (edits, limits) => (await run({ f: "aaaa" }, edits, { policy: { limits } })).problems[0].code;
  expect(await codeOf([], {})).toBe("empty-patch");
  expect(await codeOf([append("1"), append("2")], { operations: 1 })).toBe("too-large");
  expect(await codeOf([append("1".repeat(50))], { patchBytes: 40 })).toBe("too-large");
  expect(await codeOf([append("1")], { fileBytes: 3 })).toBe("too-large");
  expect(await codeOf([replace("a", "bbb", { replaceAll: true })], { fileBytes: 10 })).toBe("too-large");
});

test("no outcome tells anything of a file that needs approval", async () => {
  const secret = { ".env": "A=1\nKEY=hunter2\nA=1\n" };
  const outcomeOf = async (edit) => {
    const { tree: _, ...outcome } = await run(secret, [{ ...edit, path: ".env" }]);
    expect(JSON.stringify(outcome)).not.toContain("hunter2");
    return JSON.parse(JSON.stringify(outcome).replaceAll(outcome.planId, "ID"));
  };
  const fitting = await outcomeOf(insert(2, "B=2"));
  expect(fitting.status).toBe("ask");
  for (const edit of [replace("B", ""), replace("A", ""), insert(9, "x"), blocks(block("KEY=hunter\n", ""))])
    expect(await outcomeOf(edit)).toEqual(fitting);
});

test.each(["Now create b.py", "Next:"])("the prose %j above a block does not become a file's name", async (prose) => {
  expect((await run({}, [blocks(`${prose}\n${block("", "x\n")}`)])).status).toBe("refused");
});

test.each([
  ["on the fence", `a.py\n${block("", "a\n")}\`\`\`b_c.py\n${block("", "b\n")}\`\`\`\n`],
  ["after a language", `a.py\n\`\`\`py\n${block("", "a\n")}\`\`\`\n\`\`\`py b_c.py\n${block("", "b\n")}\`\`\`\n`],
  ["with Markdown's escapes", `a.py\n${block("", "a\n")}b\\_c.py\n${block("", "b\n")}`],
])("a block's name may be %s", async (_, text) => {
  expect((await run({}, [blocks(text)])).tree).toEqual({ "a.py": "a\n", "b_c.py": "b\n" });
});

test.each([(edit) => [edit], (edit) => edit, (edit) => ({ edits: [edit] })])("edits may come as JSON", async (wrap) => {
  const content = "*** Begin Patch\n*** Delete File: g\n*** End Patch\n";
  const { tree } = await run({ g: "g" }, JSON.stringify(wrap({ kind: "create", path: "f", content }), null, 2));
  expect(tree).toEqual({ f: content, g: "g" });
});

test.each([
  [{ command: "insert", insert_line: 0, insert_text: "x\n" }, "x\na\nb\n"],
  [{ command: "insert", insert_line: 2, new_str: "x" }, "a\nb\nx\n"],
  [{ command: "str_replace", old_str: "a\n" }, "b\n"],
  [{ command: "create", file_text: "x" }, "x"],
  [{ command: "view" }, "a\nb\n"],
])("the text editor command %j gives %j", async (command, after) => {
  expect((await run({ f: "a\nb\n" }, [{ ...command, path: "f" }], { yes: true })).tree).toEqual({ f: after });
});

test.each([
  ["\nb\n", "B\n", "a\nB\nc\nd\n"],
  ["a\n...\nd\n", "A\n...\nD\n", "A\nb\nc\nD\n"],
])("the SEARCH text %j is read as Aider reads it", async (search, replacement, after) => {
  expect((await run({ f: "a\nb\nc\nd\n" }, [blocks(`f\n${block(search, replacement)}`)])).tree).toEqual({ f: after });
});
