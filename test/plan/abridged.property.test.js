import * as fc from "fast-check";
import { expect, test } from "vitest";
import { updateBytes } from "../../src/place/update.js";
import { Abridger } from "../../src/plan/abridged.js";
import { attempt } from "../../src/problem.js";
import { Splices } from "../../src/text/splice.js";
import { WorkingText } from "../../src/text/working-text.js";
import { property } from "../support/fuzz.js";

const OPTIONS = { path: "f", strict: false, mayQuote: true };

/** A text that has had enough changes to be in blocks. */
function inBlocks(bytes) {
  const text = new WorkingText(bytes);
  for (let n = 0; n < 40; n++) text.change(new Splices([{ start: 0, end: 0, bytes: Buffer.alloc(0) }]));
  return text;
}

const SHAPES = [
  (n) => [`const v${n} = load("caf\u00e9", ${n % 1500});`],
  (n) => [`function f${n}(a) {`, `  const x = load(${n % 700});`, "  if (!a) {", "    return null;", "  }", "}", ""],
  (n) => [`def g${n}(db):`, `    rows = find(db, ${n})`, ...Array(n % 3).fill("    commit(db)"), ""],
  (n) => (n % 900 === 0 ? [`class C${n} {`] : [`  item${n % 2500}: ${n % 7},`, ...(n % 4 === 0 ? [""] : [])]),
];
/** Ways to get a line nearly right. */
const SLIPS = [
  (line) => line,
  (line) => line.trim(),
  (line) => `${line} `,
  (line) => `  ${line}`,
  (line) => line.replaceAll(", ", ",").replaceAll('"', '\\"'),
  (line) => line.replaceAll("\u00e9", "?"),
  (line) => line.normalize("NFD"),
  (line) => line.replace(/[a-z]+/, "other"),
];
const slip = fc.nat(SLIPS.length - 1);
const chunk = fc.record({
  at: fc.oneof({ arbitrary: fc.nat(), weight: 6 }, { arbitrary: fc.integer({ min: -8, max: 400 }), weight: 1 }),
  above: fc.nat(3),
  removes: fc.nat(2),
  below: fc.nat(3),
  adds: fc.constantFrom([], ["fresh();"], ["  fresh();", "}"], ["}"], ["import x"]),
  slip,
  odd: fc.tuple(fc.nat(12), slip),
  skips: fc.nat(20),
  header: fc.constantFrom("", "", "", "anchor", "far anchor", "number", "wrong number", "scope", "end"),
  // A near copy of the chunk's old or new lines, somewhere else.
  twin: fc.option(fc.tuple(fc.oneof(fc.nat(), fc.nat(400)), slip, fc.nat(8), fc.boolean()), { freq: 2 }),
});

function chunkIn(lines, { at, above, removes, below, adds, slip, odd, skips, header }) {
  const length = above + removes + below;
  const start = header === "end" ? lines.length - length : (at + lines.length) % lines.length;
  const old = lines.slice(start, start + length).map((text, index) => ({
    kind: index >= above && index < above + removes ? "removed" : "context",
    text: SLIPS[index === odd[0] ? odd[1] : slip](text),
  }));
  const added = adds.map((text) => ({ kind: "added", text }));
  const named = lines.slice(0, Math.max(1, start - (header === "far anchor" ? 500 : 0)));
  const name = (named.findLast((line) => /^\w/.test(line)) ?? lines[0]).slice(0, at % 2 ? 14 : 80);
  const all = old.toSpliced(above + removes, 0, ...added);
  return {
    anchors: header.endsWith("anchor") ? [name] : [],
    lines: all.length > 1 ? all.toSpliced(skips, 1) : [...all, { kind: "added", text: "last();" }],
    ...(header === "scope" && { scope: name }),
    ...(/number|scope/.test(header) && {
      startLine: header === "number" ? start + 1 : 1 + (Math.abs(at * 7) % 13_000),
    }),
    ...(header === "end" && { endOfFile: true }),
  };
}

const files = SHAPES.map((shape) =>
  Array.from({ length: 12_000 }, (_, n) => shape(n))
    .flat()
    .slice(0, 12_000),
);

property(
  "chunks that are placed in an abridged text land as they would in all of it",
  [
    fc.constantFrom(...SHAPES.keys()),
    fc.array(fc.array(chunk, { minLength: 1, maxLength: 2 }), { minLength: 12, maxLength: 12 }),
    fc.constantFrom("\n", "\r\n"),
    fc.constantFrom("", "\n", "\uFEFF"),
  ],
  (shape, specs, ending, edge) => {
    const lines = [...files[shape]];
    for (const spec of specs.flat().filter(({ twin }) => twin)) {
      const [at, slip, odd, isResult] = spec.twin;
      const side = chunkIn(lines, spec).lines.filter(({ kind }) => kind !== (isResult ? "removed" : "added"));
      const copy = side.map(({ text }, index) => SLIPS[index === odd ? SLIPS.length - 1 : slip](text));
      lines.splice(at % lines.length, copy.length, ...copy);
    }
    const sections = specs.map((section) => section.map((spec) => chunkIn(lines, spec)));
    const bytes = Buffer.from(edge === "\n" ? lines.join(ending) + ending : edge + lines.join(ending));
    const abridger = new Abridger(inBlocks(bytes), () => sections.flat());
    for (const chunks of sections) {
      const placed = abridger.place(chunks, OPTIONS);
      if (!placed) continue;
      const whole = attempt(() => updateBytes(bytes, chunks, OPTIONS));
      expect(whole).toMatchObject({ ok: true, value: { splices: placed.splices.list, landings: placed.landings } });
    }
  },
  0.1,
);

const lineOf = (text) => ({ kind: { " ": "context", "-": "removed", "+": "added" }[text[0]], text: text.slice(1) });
const chunkOf = (lines, header) => ({ anchors: [], lines: lines.map(lineOf), ...header });

test.each([
  ["common lines", [chunkOf([" }", " ", "-function f900(a) { ", "+function h(a) {"])]],
  ["an anchor", [chunkOf(["-const x = load(200); ", "+const y = 0;"], { anchors: ["function f900("] })]],
  ["End of File", [chunkOf(["+last();"], { endOfFile: true })]],
  ["no context", [chunkOf(["+last();"])]],
  ["chunks far apart", [400, 9000].map((n) => chunkOf([`-function f${n}(a) {`, `+function h${n}(a) {`]))],
])("a section with %s needs no pass over the whole text", (_, chunks) => {
  const lines = Array.from({ length: 10_000 }, (_, n) => SHAPES[1](n)).flat();
  const bytes = Buffer.from(lines.join("\n"));
  const { landings } = updateBytes(bytes, chunks, OPTIONS);
  expect(new Abridger(inBlocks(bytes), () => chunks).place(chunks, OPTIONS)).toMatchObject({ landings });
});

const everyFewLines = (text, from) => Array.from({ length: 80 }, (_, n) => [from + n * 150, text]);

test.each([
  ["a line like it near the top", ["-connect(database, timeout)", "+open()"], [[280, "connect(database, timeouts)"]]],
  [
    "a place that only a common line leads to",
    [" prepare()", "-connect(database, timeout)", "+open()"],
    [...everyFewLines("prepare()", 1000), [1151, "connect(database, timeouts)"], [19_999, "  prepare()"]],
  ],
  ["its new line, which is common", ["-connect(database, timeout)", "+open()"], everyFewLines("open()", 1000)],
])("a loose match is not placed past %s", (_, written, others) => {
  const lines = Array.from({ length: 40_000 }, (_, n) => `v${n} = 1`);
  for (const [at, text] of [...others, [20_000, "  connect(database, timeout)"]]) lines[at] = text;
  const [bytes, chunks] = [Buffer.from(lines.join("\n")), [chunkOf(written)]];
  expect(attempt(() => updateBytes(bytes, chunks, OPTIONS)).ok).toBe(false);
  expect(new Abridger(inBlocks(bytes), () => chunks).place(chunks, OPTIONS)).toBeUndefined();
});
