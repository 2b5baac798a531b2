import type { StructuredPatchHunk } from "diff";
import { countLines, lineSplices, lineStart, nextLine } from "./line-splices.js";
import type { Splices } from "./splice.js";
import { plural } from "./words.js";

const LF = 10;
const CONTEXT = 3;

export interface Hunks {
  /** Each of a hunk's `lines` is a run of lines, so that millions of them are not millions of strings. */
  readonly hunks: StructuredPatchHunk[];
  readonly added: number;
  readonly removed: number;
}

/** Unified hunks for a known change. Past `maxRemovedBytes`, the rest of a run of removed lines is only counted. */
export function hunksOf(before: Buffer, splices: Splices, maxRemovedBytes = Number.POSITIVE_INFINITY): Hunks {
  const hunks: StructuredPatchHunk[] = [];
  let [done, oldLine, added, removed] = [0, 1, 0, 0];
  const addContext = (hunk: StructuredPatchHunk, end: number) => {
    const bytes = before.subarray(done, end);
    const count = countLines(bytes);
    hunk.lines.push(...marked(" ", bytes));
    hunk.oldLines += count;
    hunk.newLines += count;
    [done, oldLine] = [end, oldLine + count];
  };

  let hunk: StructuredPatchHunk | undefined;
  for (const { start, end, bytes } of lineSplices(before, splices).list) {
    const first = linesAbove(before, start);
    if (!hunk || first > linesBelow(before, done)) {
      if (hunk) addContext(hunk, linesBelow(before, done));
      [done, oldLine] = [first, oldLine + countLines(before.subarray(done, first))];
      hunk = { oldStart: oldLine, newStart: oldLine + added - removed, oldLines: 0, newLines: 0, lines: [] };
      hunks.push(hunk);
    }
    addContext(hunk, start);
    const shownEnd = end - start > maxRemovedBytes ? lineStart(before, start + maxRemovedBytes) : end;
    const hidden = countLines(before.subarray(shownEnd, end));
    const [oldCount, newCount] = [countLines(before.subarray(start, shownEnd)) + hidden, countLines(bytes)];
    hunk.lines.push(...marked("-", before.subarray(start, shownEnd)));
    if (hidden > 0) hunk.lines.push(`\\ and ${plural(hidden, "more removed line")}`);
    hunk.lines.push(...marked("+", bytes));
    hunk.oldLines += oldCount;
    hunk.newLines += newCount;
    [done, oldLine, added, removed] = [end, oldLine + oldCount, added + newCount, removed + oldCount];
  }
  if (hunk) addContext(hunk, linesBelow(before, done));
  return { hunks, added, removed };
}

function linesAbove(bytes: Buffer, from: number): number {
  let at = from;
  for (let line = 0; line < CONTEXT; line++) at = lineStart(bytes, at - 1);
  return at;
}

function linesBelow(bytes: Buffer, from: number): number {
  let at = from;
  for (let line = 0; line < CONTEXT; line++) at = nextLine(bytes, at);
  return at;
}

/** Whole lines with `prefix` before each, as one string without the last line break. */
function marked(prefix: string, lines: Buffer): string[] {
  if (lines.length === 0) return [];
  const code = prefix.charCodeAt(0);
  const text = Buffer.allocUnsafe(lines.length + countLines(lines));
  for (let from = 0, to = 0; from < lines.length; from++) {
    if (from === 0 || lines[from - 1] === LF) text[to++] = code;
    text[to++] = lines[from] as number;
  }
  if (text.at(-1) === LF) return [text.toString("utf8", 0, text.length - 1)];
  return [text.toString(), "\\ No newline at end of file"];
}
