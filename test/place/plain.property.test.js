import * as fc from "fast-check";
import { expect, test } from "vitest";
import { certaintyOf } from "../../src/place/certainty.js";
import { place } from "../../src/place/place.js";
import { placePlainly } from "../../src/place/plain.js";
import { splicesFor } from "../../src/place/splices.js";
import { landingOf } from "../../src/place/update.js";
import { Lines } from "../../src/text/lines.js";
import { property } from "../support/fuzz.js";

/** Few and alike, so that twins, near twins and results that are there already are common. */
const text = fc.constantFrom(
  "",
  "abcd",
  "abcde",
  "abcdef",
  "abcd ",
  " abcd",
  "b",
  "}",
  "caf\u00e9",
  "f() {",
  "   x",
  "   y",
);
const line = fc.tuple(text, fc.constantFrom("\n", "\n", "\n", "\r\n", "\r"));
const spec = fc.record({
  gap: fc.integer({ min: -2, max: 5 }),
  kinds: fc.array(fc.constantFrom("context", "context", "removed", "added"), { minLength: 1, maxLength: 6 }),
  added: text,
  blankAfter: fc.boolean(),
});

function chunksIn(file, specs) {
  let at = 0;
  return specs.map(({ gap, kinds, added, blankAfter }) => {
    at = Math.max(0, at + gap);
    const lines = kinds.map((kind) => ({ kind, text: kind === "added" || at >= file.count ? added : file.text(at++) }));
    return { anchors: [], lines, ...(blankAfter && { blankAfter }) };
  });
}

const resultOf = (file, placed) => ({ splices: splicesFor(file, placed), landings: placed.map(landingOf) });

property(
  "a plain Update lands where the rules would put it",
  [fc.array(line, { minLength: 8, maxLength: 24 }), text, fc.array(spec, { minLength: 1, maxLength: 3 }), fc.boolean()],
  (lines, last, specs, strict) => {
    const file = new Lines(Buffer.from(lines.flat().join("") + last));
    const chunks = chunksIn(file, specs);
    const plain = placePlainly(file, chunks);
    if (!plain) return;
    const { placements, misses } = place(file, chunks, { strict, mayQuote: true });
    expect([misses, certaintyOf(placements)]).toEqual([[], "exact"]);
    expect(resultOf(file, plain)).toEqual(resultOf(file, placements));
  },
  10,
);

test("a line that is not UTF-8 is no exact match for U+FFFD", () => {
  const lines = ["abcdefgh", "caf\ufffd"].map((text) => ({ kind: "removed", text }));
  const file = new Lines(Buffer.from("abcdefgh\ncaf\xe9\n", "latin1"));
  expect(placePlainly(file, [{ anchors: [], lines }])).toBeUndefined();
});

test.each([
  ["is placed", "x\nabcd\nc\n", 1],
  ["is left to the rules beside a twin with other line endings", "abcd\r\nc\rabcd\nc\n", undefined],
  ["is left to the rules beside a twin that ends the file", "abcd\nc\nabcd\nc", undefined],
])("a chunk without a header %s", (_, content, start) => {
  const lines = ["abcd", "c"].map((text) => ({ kind: "removed", text }));
  expect(placePlainly(new Lines(Buffer.from(content)), [{ anchors: [], lines }])?.[0].place.start).toBe(start);
});
