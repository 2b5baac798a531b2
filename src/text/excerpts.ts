import { lineStart, nextLine } from "./line-splices.js";
import { growthOf, type Splice, Splices } from "./splice.js";

/** Whole lines of a file, and where they stand in it. */
export type Excerpt = Splice;

/** What a diff shows on each side of a change. */
const MIN_LINES = 3;

/** The lines that `change` leaves within `reach` bytes of its splices. The rest of `before` is not read. */
export function excerptsAround(before: Buffer, change: Splices, reach: number, maxBytes: number): Excerpt[] {
  const regions: { start: number; end: number; splices: Splice[] }[] = [];
  for (const splice of change.list) {
    let region = regions.at(-1);
    let start = region?.end ?? 0;
    if (splice.start - reach > start) start = linesAbove(before, splice.start, reach);
    if (!region || start > region.end) {
      region = { start, end: start, splices: [] };
      regions.push(region);
    }
    // Many splices in one long line must not each search for its end.
    if (region.end < Math.min(before.length, splice.end + reach)) region.end = linesBelow(before, splice.end, reach);
    region.splices.push(splice);
  }
  if (regions.reduce((sum, { start, end }) => sum + end - start, change.growth) > maxBytes) return [];
  let shift = 0;
  return regions.map(({ start, end, splices }) => {
    const bytes = Buffer.concat(new Splices(splices).shifted(-start).apply(before.subarray(start, end)));
    const excerpt = { start: start + shift, end: start + shift + bytes.length, bytes };
    for (const splice of splices) shift += growthOf(splice);
    return excerpt;
  });
}

function linesAbove(bytes: Buffer, from: number, reach: number): number {
  let at = lineStart(bytes, from);
  for (let line = 0; line < MIN_LINES; line++) at = lineStart(bytes, at - 1);
  return Math.min(at, lineStart(bytes, from - reach));
}

function linesBelow(bytes: Buffer, from: number, reach: number): number {
  let at = nextLine(bytes, from);
  for (let line = 0; line < MIN_LINES; line++) at = nextLine(bytes, at);
  return Math.max(at, nextLine(bytes, Math.min(bytes.length, from + reach)));
}
