// Changes of whole lines. Here only LF ends a line, as in git.
import { diffLineLists } from "./line-diff.js";
import { type Splice, Splices } from "./splice.js";

const LF = 10;
/** A diff makes a string of each line, so a longer run is taken as replaced whole. */
const MAX_LINES_DIFFED = 500_000;

/** The start of the line that holds the byte at `at`. */
export const lineStart = (bytes: Buffer, at: number): number => (at <= 0 ? 0 : bytes.lastIndexOf(LF, at - 1) + 1);

/** The start of the line after the one that holds the byte at `at`. */
export const nextLine = (bytes: Buffer, at: number): number => bytes.indexOf(LF, at) + 1 || bytes.length;

/** A last line without an ending counts too. */
export function countLines(bytes: Buffer): number {
  let count = 0;
  for (let at = 0; at < bytes.length; at = nextLine(bytes, at)) count++;
  return count;
}

/** The same change as splices of whole lines, without the lines that it leaves as they were. Only changed regions are diffed. */
export function lineSplices(before: Buffer, { list }: Splices): Splices {
  const splices: Splice[] = [];
  let region: { start: number; end: number; read: number; parts: Buffer[] } | undefined;
  const close = () => {
    if (!region) return;
    const { start, end, read, parts } = region;
    const after = Buffer.concat([...parts, before.subarray(read, end)]);
    for (const splice of diffLines(before.subarray(start, end), after).shifted(start).list) splices.push(splice);
  };
  for (const { start, end, bytes } of list) {
    // Splices that share a line, or touch, are diffed together.
    if (!region || start > region.end) {
      close();
      const from = lineStart(before, start);
      region = { start: from, end: from, read: from, parts: [] };
    }
    region.parts.push(before.subarray(region.read, start), bytes);
    region.read = end;
    const endsLine = (region.parts.findLast((part) => part.length > 0)?.at(-1) ?? LF) === LF;
    if (end >= region.end) region.end = endsLine && (before[end - 1] ?? LF) === LF ? end : nextLine(before, end);
  }
  close();
  return new Splices(splices);
}

function diffLines(before: Buffer, after: Buffer): Splices {
  if (before.length === 0 || after.length === 0) return Splices.between(before, after);
  const count = Math.max(countLines(before), countLines(after));
  if (count === 1 || count > MAX_LINES_DIFFED)
    return before.equals(after) ? Splices.NONE : new Splices([{ start: 0, end: before.length, bytes: after }]);
  const [old, now] = [linesOf(before), linesOf(after)];
  let [line, offset] = [0, 0];
  const offsetOf = (wanted: number) => {
    for (; line < wanted; line++) offset += old[line]?.length ?? 0;
    return offset;
  };
  return new Splices(
    diffLineLists(old, now).map(({ start, end, added }) => ({
      start: offsetOf(start),
      end: offsetOf(end),
      bytes: Buffer.from(added.join(""), "latin1"),
    })),
  );
}

/** One character for each byte, so that lengths are offsets. */
const linesOf = (bytes: Buffer): string[] => bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
