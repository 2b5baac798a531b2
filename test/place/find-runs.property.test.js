import * as fc from "fast-check";
import { expect } from "vitest";
import { findRuns } from "../../src/place/search/find-runs.js";
import { Lines, splitLines } from "../../src/text/lines.js";
import { property } from "../support/fuzz.js";

const patterns = fc.array(fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 5 }));

property(
  "the one-pass search finds what trying every place finds",
  [patterns, fc.array(fc.nat(3), { size: "medium" })],
  (all, ids) => {
    const naive = all.map((pattern) =>
      [...ids.keys()].filter((start) => pattern.every((id, at) => ids[start + at] === id)),
    );
    expect(findRuns(all, { lines: [...ids.keys()].filter((line) => ids[line]), ids: ids.filter(Boolean) })).toEqual(
      naive,
    );
  },
);

const texts = fc.string({ unit: fc.constantFrom(..."aé\u008a\u008d\t\0\v\f\x0e\x0f\n\n\r\r"), size: "medium" });

property("the index of bytes finds the lines that splitting the text finds", [texts], (text) => {
  const lines = new Lines(Buffer.from(text));
  const indexed = Array.from({ length: lines.count }, (_, line) => ({
    text: lines.text(line),
    ending: lines.ending(line),
  }));
  expect(indexed).toEqual(splitLines(text));
});
