import { applyPatch, MemoryFileSystem } from "patchgate";
import { expect, test } from "vitest";

test.each([
  ["a\r\n", "b\n", "CRLF line endings"],
  ["\ufeffa\r\n", "b\n", "BOM and CRLF line endings"],
  [Buffer.from("\ufeffa\n", "utf16le"), "b\n", "UTF-16LE encoding"],
  ["\ufeffa\r\n", "\ufeffb\r\n", undefined],
  ["a\r\n", "b", undefined],
  ["a\n", "b\n", undefined],
])("a rewrite of %j as %j notes the loss of: %s", async (before, content, lost) => {
  const write = { kind: "overwrite", path: "f", content };
  for (const edits of [[write], [{ kind: "remove", path: "f" }, write]]) {
    const { status, notes } = await applyPatch(edits, { fs: new MemoryFileSystem({ "/f": before }), yes: true });
    expect(status).toBe("applied");
    expect(notes.map(({ message }) => message)).toEqual(lost ? [expect.stringContaining(`has its ${lost},`)] : []);
  }
});
