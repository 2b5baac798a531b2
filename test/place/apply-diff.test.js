import { applyDiff as sdkApplyDiff } from "@openai/agents-core";
import { applyDiff, applyPatch, PatchError } from "patchgate";
import { expect, test } from "vitest";
import { memoryWorkspace } from "../support/fuzz.js";
import { envelope } from "../support/workspace.js";

test.each([
  ["a\nb\nc\n", "@@\n a\n-b\n+B\n"],
  ["a\nb", " a\n-b\n+B"],
  ["a\r\nb\r\n", "@@ a\n+new\n"],
  ["a\nb\n", "@@\n b\n+c\n*** End of File\n*** End Patch\n"],
  ["a\n", ""],
  ["", "+one\n+\n+two\n", "create"],
  ["", "", "create"],
])("applyDiff(%j, %j) agrees with the Agents SDK", (...args) => {
  expect(applyDiff(...args)).toBe(sdkApplyDiff(...args));
});

test.each([
  ["x\ny\nx\n", "@@\n-x\n+z\n", /lines 1 and 3/],
  ["limit = 5\n", "@@\n-limit = 3\n+z\n", /patch line 2 expects/],
  ["a\n", "@@\n-a\n+b\n*** Delete File: other\n", /file header/],
  ["a\nb\n", "@@\n+x\n", /where chunk 1 goes/],
  ["a\nb\n", "@@\n-a\n+// ... existing code ...\n", /placeholder/],
  ["a\n\ud800", "@@\n-a\n+b\n", /surrogate/],
])("applyDiff(%j, %j) throws rather than guess", (text, diff, message) => {
  expect(() => applyDiff(text, diff)).toThrow(PatchError);
  expect(() => applyDiff(text, diff)).toThrow(message);
});

test("a long run of equal context in a long run of equal lines is placed, and a near miss of it explained", () => {
  const text = `${"same\n".repeat(100_000)}last\n`;
  const context = " same\n".repeat(500);
  expect(applyDiff(text, `@@\n${context}-last\n+end\n`)).toBe(text.replace("last", "end"));
  expect(() => applyDiff(text, `@@\n${context}-lost\n+end\n`)).toThrow(/does not match/);
  expect(() => applyDiff(text, `@@\n${context}-same\n+end\n`)).toThrow(/among 99500 places/);
});

test("the author of an Update with context alone is told that it changes nothing", async () => {
  const patch = envelope("*** Update File: f\n@@\n a\n b\n");
  const { status, notes } = await applyPatch(patch, memoryWorkspace({ f: "a\nb\n" }));
  expect([status, notes[0].code]).toEqual(["applied", "unchanged"]);
});

test("anchors that stand inside their lines are all found, however large the file", () => {
  const names = Array.from({ length: 100 }, (_, index) => `step${index}`);
  const body = `  // ${"filler ".repeat(10_000)}\n  run();\n}\n`;
  const text = names.map((name) => `export async function ${name}() {\n${body}`).join("");
  const diff = names.map((name) => `@@ function ${name}\n-  run();\n+  stop();\n`).join("");
  expect(applyDiff(text, diff)).toBe(text.replaceAll("run", "stop"));
});

test("a chunk that removes a blank line which its best alignment lacks is refused, and is no crash", () => {
  const chunk = "@@\n alpha one\n-\n \n-beta two\n \n-beta two\n";
  expect(() => applyDiff("alpha one!\n\n\n\n\n\n", chunk)).toThrow(PatchError);
});
