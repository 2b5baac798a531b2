import * as fc from "fast-check";
import { createPatchStream, parsePatch, printPatch } from "patchgate";
import { sentences, sloppyPatches } from "patchgate/testing";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../src/limits.js";
import { Assembler } from "../../src/patch/assemble.js";
import { patchGrammar, read } from "../../src/patch/grammar.js";
import { readEnvelope } from "../../src/patch/parse.js";
import { KINDS, kindAt, scan } from "../../src/patch/scanner.js";
import { attempt } from "../../src/problem.js";
import { derivations } from "../../src/testing/sentences.js";
import { lineTexts } from "../../src/testing/trees.js";
import { scenarios } from "../../src/testing/valid.js";
import { property } from "../support/fuzz.js";

const LINES = [
  ...["*** Begin Patch", "*** End Patch", " *** End Patch", "*** End Patch ***", "*** End Patch x", "*** End of File"],
  ...["*** Add File: a", " *** Add File: a", "\t*** Delete File: a", "*** Delete File: b ***", "*** Add File:"],
  ...["*** Update File: a", " *** Update File: a", "*** Move to: b", "*** Environment ID: e", "*** other", "***"],
  ...["a\nb\nc\nd", "@@", "@@", "@@ a", "@@a", "@@ -1,0 +2 @@", "+a", "+", "-a", " a", " ", "", "\r", "\t", "a"],
  ...["\\ No newline at end of file", "\\ Ends with CRLF", "\\ other"],
  ...[" +a", "\t+a", "** Add File: a", " Add File: a", "***Updated", '{"a": "*** Begin Patch"}'],
  ...[
    "***begin patch",
    "**** CREATE FILE : a",
    "***Add File:*** a",
    "** End of Patch",
    " ** b",
    " * b",
    " *** Mode: 7",
  ],
  ...["*** Mode: 755", "*** mode: -x", "*** Mode: 600", "\\ As written", "@@ ... @@", "@@-1 +1@@a", "@@ a@@"],
  ...["--- a", "+++ b", "diff --git a b", "index 1", "*** Move to:", " *** Begin Patch", " *** Delete File: a"],
];
const line = fc.constantFrom(...LINES);

/** Any lines in any order, mostly inside an envelope so that the parser gets far. */
const soup = fc
  .tuple(
    fc.constantFrom(
      "",
      "*** Begin Patch\n",
      "*** Begin Patch\n*** Update File: a\n",
      "*** Begin Patch\n*** Add File: a\n",
    ),
    fc.array(line, { maxLength: 7 }),
    fc.constantFrom("\n*** End Patch\n", "\n*** End Patch", "\n"),
  )
  .map(([head, lines, tail]) => head + lines.join("\n") + tail);

const mutated = fc
  .tuple(sentences(), fc.nat(), fc.nat(1), fc.array(line, { maxLength: 1 }))
  .map(([text, at, drop, put]) => {
    const lines = text.split("\n");
    return lines.toSpliced(at % lines.length, drop, ...put).join("\n");
  });

const texts = fc.oneof({ weight: 6, arbitrary: soup }, sentences(), mutated);

const withoutLines = (operations) =>
  JSON.parse(JSON.stringify(operations, (key, value) => (key === "patchLine" || key === "start" ? undefined : value)));

test("the sentence generator reaches every rule and alternative of the grammar", async () => {
  const { arbitrary, choices } = derivations();
  // These only sort lines into kinds, or look ahead.
  const rules = Object.keys(patchGrammar().rules).filter(
    (name) => !/^(line(_.*)?|spaced|landmark|sectionHeader|lapse)$/.test(name),
  );
  const unreached = new Set([...rules, ...choices.filter((name) => !name.includes("~"))]);
  let samples;
  for (let seed = 1; seed <= 200 && unreached.size > 0; seed++) {
    samples = await fc.sample(arbitrary, { seed, numRuns: 1000 });
    for (const choice of samples.flatMap((sample) => sample.choices)) unreached.delete(choice);
  }
  expect([...unreached]).toEqual([]);
  expect(samples.filter(({ text }) => parsePatch(text).ok).length).toBeGreaterThan(250);
});

property(
  "any string or bytes parse or give a located problem",
  [fc.oneof({ weight: 20, arbitrary: soup }, mutated, fc.string({ unit: "binary" }), fc.uint8Array())],
  async (input) => {
    const result = parsePatch(input);
    if (result.ok || result.problems[0].code === "encoding") return;
    const [{ line, column, message, help }] = result.problems;
    expect(line >= 1 && line <= Buffer.from(input).toString().split("\n").length && column >= 1).toBe(true);
    expect(`${message} ${help}`).not.toMatch(/undefined|Expected /);
  },
  20,
);

const kinds = patchGrammar()
  .createSemantics()
  .addOperation("kind", { line: (alternative) => alternative.ctorName });

test("each kind of line is the kind of its own sample", () => {
  expect(KINDS.map(({ sample }) => kindAt(sample, 0).name)).toEqual(KINDS.map(({ name }) => name));
});

property(
  "the scanner gives each line the kind that the grammar gives it",
  [texts],
  async (text) => {
    for (const line of text.split("\n").map((it) => `${it}\n`)) {
      const rule = kinds(patchGrammar().match(line, "line")).kind();
      expect(kindAt(line, 0).name.replace(/<.*/, ""), line).toBe(rule.replace("line_", ""));
      const scanned = [];
      scan(line, (...visit) => scanned.push(visit));
      expect(scanned, line).toEqual([[kindAt(line, 0), 0, line.length]]);
    }
  },
  0.5,
);

/** The grammar on the whole text at once, with no outline and no pieces. */
function parseDirectly(text) {
  const reading = read(text);
  if (typeof reading === "number") return undefined;
  const assembler = new Assembler(DEFAULT_LIMITS);
  for (const [index, line] of text.split(/(?<=\n)/).entries()) {
    const kind = kindAt(line, 0);
    assembler.take({ text: line, number: index + 1, outline: kind.id, kinds: [kind] }, reading[index]);
  }
  assembler.closeSection();
  return assembler.operations;
}

property(
  "reading outlines piece by piece agrees with the grammar on the whole text",
  [texts.map((text) => text.replace(/(?<!\n)$/, "\n"))],
  async (text) =>
    expect(attempt(() => readEnvelope(text, DEFAULT_LIMITS)).value?.operations).toEqual(
      attempt(() => parseDirectly(text)).value,
    ),
  2,
);

property(
  "a stream split anywhere agrees with the whole",
  [
    fc.oneof(
      texts,
      sloppyPatches().map(({ patch }) => patch),
    ),
    fc.array(fc.nat(40)),
  ],
  async (text, sizes) => {
    const stream = createPatchStream();
    const seen = [];
    let at = 0;
    for (const size of [...sizes, text.length]) {
      seen.push(...(stream.push(text.slice(at, at + size)).value ?? []));
      at += size;
    }
    const whole = parsePatch(text);
    expect(stream.end()).toEqual(whole);
    if (whole.ok) expect(seen).toEqual(whole.value.operations.slice(0, seen.length));
  },
);

property(
  "what was parsed prints and parses to the same patch",
  [texts],
  async (text) => {
    const { ok, value } = parsePatch(text);
    if (ok)
      expect(withoutLines(parsePatch(printPatch(value)).value?.operations)).toEqual(withoutLines(value.operations));
  },
  2,
);

property("print then parse is the identity", [scenarios({})], async ({ operations }) => {
  const patch = withoutLines(operations.map(({ text, ...operation }) => operation));
  expect(withoutLines(parsePatch(printPatch({ operations: patch })).value.operations)).toEqual(patch);
});

const anyContent = fc
  .array(fc.oneof(lineTexts(), fc.constantFrom("\n", "\r", "\r\n", " ")))
  .map((parts) => parts.join(""));

property("an added file keeps any content through print and parse", [anyContent], async (content) => {
  const operations = [{ kind: "add", path: "a", content }];
  expect(parsePatch(printPatch({ operations })).value).toEqual({ operations });
});
