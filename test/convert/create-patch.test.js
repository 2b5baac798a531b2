import { applyPatch, createPatch, MemoryFileSystem, parsePatch } from "patchgate";
import { expect, test } from "vitest";
import { envelope } from "../support/workspace.js";

async function applied(before, patch, options = {}) {
  const fs = new MemoryFileSystem({ "/file": before });
  const outcome = await applyPatch(patch, { fs, ...options });
  expect(outcome.problems).toEqual([]);
  return Buffer.from(await fs.read("/file"));
}

const refusal = (...sides) => {
  try {
    return createPatch(...sides);
  } catch (error) {
    return error.problems.map(({ code, path }) => `${code} ${path}`);
  }
};

test("context grows only until the chunk has one place", () => {
  const before = "f\n{\nx\n}\ng\n{\nx\n}\nh\ni\nj\nk\nl\nm\n";
  expect(createPatch(before, before.replace("x", "y").replace("k", "K"), "p")).toBe(
    envelope("*** Update File: p\n@@\n f\n {\n-x\n+y\n }\n g\n@@\n j\n-k\n+K\n l\n"),
  );
});

test("a place that no nearby line tells apart gets a line number", async () => {
  const [before, after] = ["x\n".repeat(1000), `${"x\n".repeat(500)}y\n${"x\n".repeat(500)}`];
  const patch = createPatch(before, after);
  expect(patch).toContain("@@ -489,24");
  expect((await applied(before, patch)).toString()).toBe(after);
});

test("a file that only changes its name is moved, even if binary or in the way of a folder", async () => {
  const binary = Buffer.from([0x80, 0, 0xff]);
  const patch = createPatch({ a: binary }, { "a/b": "new\n", z: binary });
  expect(patch).toBe(envelope("*** Update File: a\n*** Move to: z\n*** Add File: a/b\n+new\n"));
});

test.each([
  ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["an unknown encoding", (text) => Buffer.from(text, "latin1")],
])("a file in %s keeps it", async (_name, encode) => {
  const [before, after] = [encode("é\nx\né\nx\né\n"), encode("é\nx\né\ny\né\n")];
  expect(await applied(before, createPatch(before, after))).toEqual(after);
  expect((await applied(before, createPatch(before, "é\n"))).toString()).toBe("é\n");
});

test("what a patch cannot express is refused by name", () => {
  const binary = Buffer.from([0x80]);
  expect(refusal({ b: "text" }, { a: binary, b: binary })).toEqual(["inexpressible a", "inexpressible b"]);
  expect(refusal({ "a/b": "1" }, { a: "2" })).toEqual(["inexpressible a"]);
  expect(refusal("", "\ud800")).toEqual(["encoding file"]);
  for (const sides of [
    ["text", {}],
    [null, {}],
    [new Map(), {}],
    [{ a: 1 }, {}],
  ])
    expect(refusal(...sides)).toEqual(["bad-option undefined"]);
});

test("large files take near linear time, and scattered edits stay small", async () => {
  const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
  const before = lines(100_000, (index) => `line ${index}`);
  const scattered = lines(100_000, (index) => (index % 100 === 50 ? "edited" : `line ${index}`));
  expect(parsePatch(createPatch(before, scattered)).value.operations[0].chunks).toHaveLength(1000);
  for (const [from, to] of [
    [before, scattered],
    [before, lines(100_000, (index) => `other ${index}`)],
    ["x\n".repeat(50_000), "x\n".repeat(50_001)],
  ])
    expect((await applied(from, createPatch(from, to))).toString() === to).toBe(true);
});
