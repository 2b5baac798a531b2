import * as fc from "fast-check";
import { expect } from "vitest";
import { diffLineLists } from "../../src/text/line-diff.js";
import { lineSplices } from "../../src/text/line-splices.js";
import { Splices } from "../../src/text/splice.js";
import { property } from "../support/fuzz.js";

const bytes = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "\n"), maxLength }).map(Buffer.from);

/** A function that gives a change which fits the bytes that it is given. */
const change = fc.array(fc.tuple(fc.nat(6), fc.nat(4), bytes(4)), { maxLength: 5 }).map((steps) => (before) => {
  let end = 0;
  return new Splices(
    steps.map(([kept, removed, inserted]) => {
      const start = Math.min(before.length, end + kept);
      end = Math.min(before.length, start + removed);
      return { start, end, bytes: inserted };
    }),
  );
});

const applied = (splices, before) => Buffer.concat(splices.apply(before));

property("a change and then its inverse leave the bytes as they were", [bytes(30), change], (before, changeOf) => {
  const splices = changeOf(before);
  expect(applied(splices.invert(before), applied(splices, before))).toEqual(before);
});

property("composed changes do what they do one after another", [bytes(30), fc.array(change)], (before, changes) => {
  let after = before;
  const steps = changes.map((changeOf) => {
    const splices = changeOf(after);
    after = applied(splices, after);
    return splices;
  });
  const fromLeft = steps.reduce((all, next) => all.compose(next), Splices.NONE);
  for (const composed of [fromLeft, Splices.composeAll(steps)]) {
    expect(applied(composed, before)).toEqual(after);
    expect(applied(composed.invert(before), after)).toEqual(before);
  }
});

property("the change between two texts makes one of the other", [bytes(12), bytes(12)], (before, after) => {
  expect(applied(Splices.between(before, after), before)).toEqual(after);
});

property("a change as whole lines is the same change", [bytes(30), change], (before, changeOf) => {
  const splices = changeOf(before);
  const lines = lineSplices(before, splices);
  expect(applied(lines, before)).toEqual(applied(splices, before));
  const isEdge = (at) => at === 0 || at === before.length || before[at - 1] === 10;
  expect(lines.list.filter(({ start, end }) => !isEdge(start) || !isEdge(end))).toEqual([]);
});

property(
  "a diff of long texts without a unique line is in order, and gives the new text",
  [fc.array(fc.tuple(fc.constantFrom("a", "b", "c"), fc.nat(40)), { minLength: 300, maxLength: 1500 }), fc.nat(500)],
  (rows, tail) => {
    const before = rows.map(([line]) => line);
    const changed = rows.flatMap(([line, luck]) => [[], [line, "d"], ["d"], Array(30).fill("e")][luck] ?? line);
    const after = tail % 2 ? [...changed, ...Array(tail).fill("f")] : changed.slice(0, changed.length - tail);
    const result = [];
    let done = -1;
    for (const { start, end, added } of diffLineLists(before, after)) {
      expect(start).toBeGreaterThan(done);
      result.push(...before.slice(Math.max(0, done), start), ...added);
      done = end;
    }
    expect([...result, ...before.slice(Math.max(0, done))]).toEqual(after);
  },
  0.1,
);
