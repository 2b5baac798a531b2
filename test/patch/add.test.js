import { parsePatch } from "patchgate";
import { expect, test } from "vitest";
import { add, envelope } from "../support/workspace.js";

test.each(["\r", "\u2028", "\u2029"])('in an Add, a "+" after %j is content', (separator) => {
  const { value } = parsePatch(envelope(add("a", `one${separator}+two`, "+three")));
  expect(value.operations[0].content).toBe(`one${separator}+two\n+three\n`);
});

test("a plus after a Unicode line separator stays in an added line", () => {
  const text = "*** Begin Patch\n*** Add File: a\n+a\u2028+b\n++c\n+\n*** End Patch\n";
  expect(parsePatch(text).value.operations).toMatchObject([{ content: "a\u2028+b\n+c\n\n" }]);
});
