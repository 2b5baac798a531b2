import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { grammar } from "ohm-js";
import { applyPatch, parsePatch, printPatch } from "patchgate";
import { customTool, functionTool } from "patchgate/openai";
import { expect, test } from "vitest";
import { cli, PROJECT, treeOf, workspace } from "../support/workspace.js";

const LARK = customTool.format.definition;
const DEFINITIONS = new Map([...LARK.matchAll(/^(\w+): (.*)$/gm)].map(([, name, body]) => [name, body]));
const ohm = grammar(fs.readFileSync(join(PROJECT, "grammar/patch.ohm"), "utf8"));

const literal = (text) => text.replace(/[*+\\]/g, "\\$&").replaceAll("\n", "\\n");

/** No rule is recursive, so each is a regular expression. */
function patternOf(name) {
  const body = DEFINITIONS.get(name);
  if (body.startsWith("/")) return `(${body.slice(1, -1)})`;
  if (body.startsWith('"')) return `(${literal(JSON.parse(body))})`;
  return `(${body.replace(/\w+| /g, (token) => (token === " " ? "" : patternOf(token)))})`;
}

const SENTENCE = new RegExp(`^${patternOf("start")}$`);
const AWKWARD = [
  "*** End Patch",
  "*** Begin Patch",
  "*** Add File: x",
  "*** Move to: x",
  "*** End of File",
  "@@",
  " ***",
];

test("every sentence of the Lark grammar parses", () => {
  const awkward = `(${AWKWARD.map(literal).join("|")}|[ \\t]?|\\r|[^\\n]{0,4})`;
  const sentences = fc.stringMatching(new RegExp(SENTENCE.source.replaceAll("[^\\n]*", awkward)), { size: "xsmall" });
  const holds = (text) => {
    expect(text).toMatch(SENTENCE);
    expect(ohm.match(text.endsWith("\n") ? text : `${text}\n`).succeeded()).toBe(true);
    expect(parsePatch(text)).toMatchObject({ ok: true });
  };
  return fc.assert(fc.property(sentences, holds), { numRuns: 500 });
});

test("the Lark grammar accepts whatever printPatch writes", () => {
  const text = fc.oneof(fc.string(), fc.constantFrom(...AWKWARD));
  const path = text.map((it) => `p${it}`.trim());
  const ending = fc.constantFrom("", "\n", "\r", "\r\n");
  const some = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
  const record = (required, optional) =>
    fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) });
  const line = record({ kind: fc.constantFrom("context", "removed", "added"), text }, { ending });
  const chunk = record(
    { anchors: fc.array(text, { maxLength: 2 }), lines: some(line) },
    { startLine: fc.integer({ min: 1 }), endOfFile: fc.constant(true) },
  );
  const operation = fc.oneof(
    record({ kind: fc.constant("add"), path, content: fc.string({ unit: fc.oneof(text, ending) }) }),
    record({ kind: fc.constant("delete"), path }),
    record({ kind: fc.constant("update"), path, chunks: some(chunk) }, { moveTo: path }),
    record({ kind: fc.constant("update"), path, chunks: fc.constant([]), moveTo: path }),
  );
  const holds = (operations) => void expect(printPatch({ operations })).toMatch(SENTENCE);
  return fc.assert(fc.property(some(operation), holds), { numRuns: 500 });
});

test("the example in the instructions is canonical, and applies", async () => {
  const [example] = /^\*\*\* Begin Patch.*^\*\*\* End Patch\n/ms.exec(customTool.description);
  expect(example).toMatch(SENTENCE);
  const app = (word) => `def greet(name):\n    name = name.strip()\n    print("${word}", name)\n    return name\n`;
  const cwd = workspace({ "src/app.py": app("Hi"), "old.txt": "", "before.txt": "x\n" });
  expect(await applyPatch(example, { cwd, strict: true })).toMatchObject({ status: "applied" });
  expect(treeOf(cwd)).toMatchObject({ "src/app.py": app("Hello"), "after.txt": "x\n" });
});

test("`patchgate tool` prints what the adapters send", () => {
  const printed = (...form) => cli(PROJECT, ["tool", ...form]);
  const { name, description, parameters } = functionTool;
  expect(JSON.parse(printed().stdout)).toEqual({ name, description, parameters });
  expect(printed("grammar").stdout).toBe(LARK);
  expect(printed("instructions").stdout).toBe(description);
  expect(printed("other")).toMatchObject({ status: 2, stderr: expect.stringContaining("grammar") });
});
