import { diffArrays } from "diff";
import { firstAtLeast } from "./lines.js";

/** The old lines from `start` up to `end` give way to `added`. */
export interface Replacement {
  readonly start: number;
  readonly end: number;
  readonly added: readonly string[];
}

/** Myers' algorithm costs this many passes at worst. Past it, lines that occur once on each side divide the work. */
const MAX_EDITS_DIFFED = 200;

/** What turns `before` into `after`, in order and in near linear time. Shortest unless very many lines differ. */
export function diffLineLists(before: readonly string[], after: readonly string[]): Replacement[] {
  const direct = shortestDiff(before, after, 0);
  if (direct) return direct;

  const replacements: Replacement[] = [];
  let [start, newStart] = [0, 0];
  for (const [end, newEnd] of [...landmarks(before, after), [before.length, after.length] as const]) {
    if (start < end || newStart < newEnd) {
      const added = after.slice(newStart, newEnd);
      const found =
        shortestDiff(before.slice(start, end), added, start) ?? withoutLandmarks(before, { start, end, added });
      for (const replacement of found) replacements.push(replacement);
    }
    [start, newStart] = [end + 1, newEnd + 1];
  }
  return replacements;
}

/** For text such as a table with a word changed in many rows. */
const withoutLandmarks = (before: readonly string[], whole: Replacement): Replacement[] =>
  whole.added.length === whole.end - whole.start ? lineByLine(before, whole) : windowByWindow(before, whole);

/** Diffs a window of each side, and goes on from the last lines that they share. It stops where most lines differ. */
function windowByWindow(before: readonly string[], { start, end, added }: Replacement): Replacement[] {
  const ranges: { start: number; end: number; newStart: number; newEnd: number }[] = [];
  let [at, newAt] = [start, 0];
  const replace = (from: number, to: number, count: number) => {
    const newStart = newAt + from - at;
    [at, newAt] = [to, newStart + count];
    const touching = ranges.at(-1)?.end === from ? ranges.pop() : undefined;
    ranges.push({ start: from, newStart, ...touching, end: at, newEnd: newAt });
  };
  while (at < end || newAt < added.length) {
    const old = before.slice(at, Math.min(end, at + MAX_EDITS_DIFFED));
    const found = shortestDiff(old, added.slice(newAt, newAt + MAX_EDITS_DIFFED), at);
    // What a window's end cuts off looks like a change, so only its first half counts.
    const half = Math.min(end, at + MAX_EDITS_DIFFED / 2);
    if (!found) replace(at, end, added.length - newAt);
    for (const it of found ?? []) if (it.start <= half) replace(it.start, it.end, it.added.length);
    if (at < half) [at, newAt] = [half, newAt + half - at];
  }
  return ranges.map(({ start, end, newStart, newEnd }) => ({ start, end, added: added.slice(newStart, newEnd) }));
}

function lineByLine(before: readonly string[], { start, added }: Replacement): Replacement[] {
  const replacements: Replacement[] = [];
  for (let at = 0; at < added.length; at++) {
    const from = at;
    while (at < added.length && added[at] !== before[start + at]) at++;
    if (at > from) replacements.push({ start: start + from, end: start + at, added: added.slice(from, at) });
  }
  return replacements;
}

function shortestDiff(before: readonly string[], after: readonly string[], offset: number): Replacement[] | undefined {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  const [old, now] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  let at = offset + head;
  if (old.length + now.length === 0) return [];
  if (old.length === 0 || now.length === 0) return [{ start: at, end: at + old.length, added: now }];

  const parts = diffArrays(old, now, { maxEditLength: MAX_EDITS_DIFFED });
  if (!parts) return undefined;
  const replacements: Replacement[] = [];
  for (const part of parts) {
    const end = part.added ? at : at + part.count;
    if (part.added || part.removed) {
      const open = replacements.at(-1)?.end === at ? replacements.pop() : undefined;
      const added = [...(open?.added ?? []), ...(part.added ? part.value : [])];
      replacements.push({ start: open?.start ?? at, end, added });
    }
    at = end;
  }
  return replacements;
}

/** Lines as text, or as ids. */
type LineList<Line> = { entries(): Iterable<[number, Line]> };

/** The longest series of lines that occur once on each side and in the same order, as pairs of indexes. */
export function landmarks<Line>(before: LineList<Line>, after: LineList<Line>): (readonly [number, number])[] {
  const [inBefore, inAfter] = [soleIndexes(before), soleIndexes(after)];
  type Link = { readonly pair: readonly [number, number]; readonly previous: Link | undefined };
  // For each length, the series of that length which ends earliest in `after`.
  const series: Link[] = [];
  const ends: number[] = [];
  for (const [line, index] of inBefore) {
    const newIndex = inAfter.get(line) ?? -1;
    if (index < 0 || newIndex < 0) continue;
    const length = firstAtLeast(ends, newIndex);
    ends[length] = newIndex;
    series[length] = { pair: [index, newIndex], previous: series[length - 1] };
  }
  const pairs: (readonly [number, number])[] = [];
  for (let link = series.at(-1); link; link = link.previous) pairs.push(link.pair);
  return pairs.reverse();
}

/** Each line's index, or -1 if it is repeated. */
function soleIndexes<Line>(lines: LineList<Line>): Map<Line, number> {
  const indexes = new Map<Line, number>();
  for (const [index, line] of lines.entries()) indexes.set(line, indexes.has(line) ? -1 : index);
  return indexes;
}
