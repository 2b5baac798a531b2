// Lines have identities here, so the true result is known however often their texts repeat.
import { diffArrays } from "diff";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { certainPartners } from "../../src/text/certain-partners.js";
import { excerptsAround } from "../../src/text/excerpts.js";
import { rebase } from "../../src/text/rebase.js";
import { Splices } from "../../src/text/splice.js";
import { property } from "../support/fuzz.js";

const bytesOf = (lines) => Buffer.from(lines.map(({ text }) => `${text}\n`).join(""));

/** Null stands for a line that is like no other. */
const scenarios = (text) => {
  const edit = fc.record({ at: fc.nat(59), removes: fc.nat(2), adds: fc.array(text, { maxLength: 2 }) });
  const reach = fc.constantFrom(0, 20, 10_000);
  const file = fc.array(text, { maxLength: 60, size: "max" });
  return fc.record({ file, patch: edit, later: fc.array(edit, { maxLength: 3 }), reach });
};

function play({ file, patch, later, reach }) {
  let count = 0;
  const lines = (texts) => texts.map((text) => ({ text: text ?? `line ${count++}`, isRare: text === null }));
  const before = lines(file);
  const at = patch.at % (before.length + 1);
  // The lines that a patch changes differ from those that it leaves, so it has one reading as a diff.
  const [removed, added] = [before.slice(at, at + patch.removes), lines(patch.adds)];
  fc.pre(removed.length + added.length > 0 && !added.some(({ text }) => removed.some((it) => it.text === text)));
  const left = before.toSpliced(at, removed.length, ...added);
  const now = later.reduce(
    (it, edit) => it.toSpliced(edit.at % (it.length + 1), edit.removes, ...lines(edit.adds)),
    left,
  );

  const start = bytesOf(before.slice(0, at)).length;
  const change = new Splices([{ start, end: start + bytesOf(removed).length, bytes: bytesOf(added) }]);
  const base = { size: bytesOf(left).length, excerpts: excerptsAround(bytesOf(before), change, reach, 1e6) };
  const { splices, conflicts } = rebase(change.invert(bytesOf(before)), base, bytesOf(now));

  const [top, bottom] = [{}, {}];
  const [framed, run] = [[top, ...now, bottom], [top, ...left, bottom].slice(at, at + added.length + 2)];
  const stands = (part) => part.every((line, index) => framed[framed.indexOf(part[0]) + index] === line);
  const isApart = stands(run);
  const isIntact = isApart || (added.length > 0 && stands(added));
  const place = isApart ? framed.indexOf(run[0]) : now.indexOf(added[0]);
  return {
    result: conflicts.length > 0 ? undefined : Buffer.concat(splices.apply(bytesOf(now))).toString(),
    truth: isIntact ? bytesOf(now.toSpliced(place, added.length, ...removed)).toString() : undefined,
    ...{ isApart, left, now, added, isUnchanged: splices.isEmpty, isWhole: reach === 10_000 },
  };
}

property(
  "among distinct lines, a change is carried over exactly, and refused only where a later edit meets it",
  [scenarios(fc.constant(null))],
  (scenario) => {
    const { result, truth, isApart, isWhole, isUnchanged, added, now } = play(scenario);
    if (isApart && isWhole) expect(result).toBe(truth);
    // Somebody has removed the added lines already.
    if (result !== undefined && isUnchanged) expect(added.filter((line) => now.includes(line))).toEqual([]);
    else expect([truth, undefined]).toContain(result);
  },
  5,
);

property(
  "among repeated lines, the result is the true one or a refusal, and no later line is lost",
  [scenarios(fc.oneof(fc.constantFrom(null, "", "}"), fc.nat(15).map(String)))],
  (scenario) => {
    const { result, truth, left, now, isUnchanged } = play(scenario);
    fc.pre(result !== undefined && !isUnchanged);
    const theirs = now.filter((line) => line.isRare && !left.includes(line));
    expect(theirs.filter(({ text }) => !result.includes(`${text}\n`))).toEqual([]);
    // Edits that a shorter edit would explain leave no trace of themselves in the text.
    const parts = diffArrays(left, now, { comparator: (a, b) => a.text === b.text });
    const common = parts.reduce((sum, it) => sum + (it.added || it.removed ? 0 : it.count), 0);
    if (left.filter((line) => now.includes(line)).length === common) expect(result).toBe(truth);
  },
  5,
);

const edit = (at, removes, ...adds) => ({ at, removes, adds });
test.each([
  [
    "a new first line, where the patch removed one",
    [null, null, null, null, null, null],
    edit(0, 1),
    [edit(0, 0, null)],
    0,
  ],
  ["a repeat of the line beside a removal", ["0", "0", null, "0", null, "0", null], edit(1, 1), [edit(1, 0, "0")], 0],
  [
    "the patch's line, removed and written elsewhere",
    [null, "0", "0", null, null],
    edit(3, 1, "4"),
    [edit(0, 1, "4", "0"), edit(4, 1)],
    1e4,
  ],
  ["the loss of one of two equal lines", [null, "6"], edit(0, 0, "6"), [edit(0, 2)], 0],
])("no change is carried over %s", (_, file, patch, later, reach) => {
  const { result, isUnchanged } = play({ file, patch, later, reach });
  expect(result === undefined || isUnchanged).toBe(true);
});

function longestMatchings(a, b, i = 0, j = 0) {
  if (i === a.length) return [[]];
  const choices = [-1, ...[...b.keys()].filter((at) => at >= j && b[at] === a[i])];
  const all = choices.flatMap((at) => longestMatchings(a, b, i + 1, Math.max(j, at + 1)).map((rest) => [at, ...rest]));
  const length = (matching) => matching.filter((it) => it >= 0).length;
  const longest = Math.max(...all.map(length));
  return all.filter((it) => length(it) === longest);
}

const items = fc.array(fc.nat(3), { maxLength: 8 });
property(
  "a line has a certain partner exactly when every longest common subsequence agrees on it",
  [items, items],
  (a, b) => {
    const [first, ...others] = longestMatchings(a, b);
    const agreed = first.map((partner, index) => (others.every((it) => it[index] === partner) ? partner : -1));
    expect([...certainPartners(Int32Array.from(a), Int32Array.from(b))]).toEqual(agreed);
  },
);
