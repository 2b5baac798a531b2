import type { StructuredPatchHunk } from "diff";
import { diffLineLists } from "./line-diff.js";
import type { Splice } from "./splice.js";

const LF = 10;
const CONTEXT = 3;

/** Whole lines of `before`, and what becomes of them. */
interface Region {
  readonly start: number;
  end: number;
  readonly splices: Splice[];
}

/** Unified hunks for known edits. Only the edited regions are diffed, so a large file costs little. Lines end at LF, as in git. */
export function hunksOf(before: Buffer, splices: readonly Splice[]): StructuredPatchHunk[] {
  const hunks: StructuredPatchHunk[] = [];
  let [counted, oldLine, shift] = [0, 1, 0];
  for (const region of regionsOf(before, splices)) {
    oldLine += countFeeds(before, counted, region.start);
    counted = region.start;
    const lines = markedLines(before, region);
    for (const hunk of trimToHunks(lines, oldLine, oldLine + shift)) {
      hunks.push(hunk);
      shift += hunk.newLines - hunk.oldLines;
    }
  }
  return hunks;
}

function countFeeds(bytes: Buffer, from: number, to: number): number {
  let count = 0;
  for (let at = from; at < to; at++) if (bytes[at] === LF) count++;
  return count;
}

const linesOf = (bytes: Buffer): string[] => bytes.toString().match(/[^\n]*\n|[^\n]+/g) ?? [];
const lineStart = (bytes: Buffer, at: number): number => (at <= 0 ? 0 : bytes.lastIndexOf(LF, at - 1) + 1);
const nextLine = (bytes: Buffer, at: number): number => bytes.indexOf(LF, at) + 1 || bytes.length;

/** Widens each splice to whole lines with their context, and joins those that then touch. */
function regionsOf(before: Buffer, splices: readonly Splice[]): Region[] {
  const regions: Region[] = [];
  for (const splice of splices) {
    let [start, end] = [lineStart(before, splice.start), nextLine(before, splice.end)];
    for (let line = 0; line < CONTEXT; line++) [start, end] = [lineStart(before, start - 1), nextLine(before, end)];
    const last = regions.at(-1);
    if (last && start <= last.end) {
      last.end = end;
      last.splices.push(splice);
    } else regions.push({ start, end, splices: [splice] });
  }
  return regions;
}

/** The region's lines, each with its ending and with " ", "-" or "+" before it. */
function markedLines(before: Buffer, { start, end, splices }: Region): string[] {
  const marked: string[] = [];
  const mark = (prefix: string, lines: readonly string[]) => {
    for (const line of lines) marked.push(prefix + line);
  };
  let done = start;
  for (let index = 0; index < splices.length; ) {
    // Splices that share a line are diffed together.
    const from = lineStart(before, (splices[index] as Splice).start);
    const pieces: Buffer[] = [];
    let [at, to] = [from, from];
    for (
      let splice = splices[index];
      splice && (pieces.length === 0 || splice.start <= to);
      splice = splices[++index]
    ) {
      pieces.push(before.subarray(at, splice.start), splice.bytes);
      at = splice.end;
      const whole = lineStart(before, at) === at && (splice.bytes.at(-1) ?? before[splice.start - 1] ?? LF) === LF;
      to = whole ? at : nextLine(before, at);
    }
    const old = linesOf(before.subarray(from, to));
    mark(" ", linesOf(before.subarray(done, from)));
    let kept = 0;
    for (const change of diffLineLists(old, linesOf(Buffer.concat([...pieces, before.subarray(at, to)])))) {
      mark(" ", old.slice(kept, change.start));
      mark("-", old.slice(change.start, change.end));
      mark("+", change.added);
      kept = change.end;
    }
    mark(" ", old.slice(kept));
    done = to;
  }
  mark(" ", linesOf(before.subarray(done, end)));
  return marked;
}

function trimToHunks(lines: readonly string[], firstOld: number, firstNew: number): StructuredPatchHunk[] {
  const shown = new Uint8Array(lines.length);
  lines.forEach((line, index) => {
    if (line[0] !== " ") shown.fill(1, Math.max(0, index - CONTEXT), index + CONTEXT + 1);
  });
  const hunks: StructuredPatchHunk[] = [];
  let [oldStart, newStart] = [firstOld, firstNew];
  lines.forEach((line, index) => {
    const [inOld, inNew] = [line[0] === "+" ? 0 : 1, line[0] === "-" ? 0 : 1];
    if (shown[index] && !shown[index - 1]) hunks.push({ oldStart, newStart, oldLines: 0, newLines: 0, lines: [] });
    const hunk = shown[index] ? hunks.at(-1) : undefined;
    if (hunk) {
      hunk.lines.push(...(line.endsWith("\n") ? [line.slice(0, -1)] : [line, "\\ No newline at end of file"]));
      hunk.oldLines += inOld;
      hunk.newLines += inNew;
    }
    oldStart += inOld;
    newStart += inNew;
  });
  return hunks;
}
