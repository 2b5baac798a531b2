import { isUtf8 } from "node:buffer";
import type { Chunk, ChunkLine } from "../patch/patch.js";
import { fieldsOf, kindAt } from "../patch/scanner.js";
import { BOM, utf8BomLength } from "../text/encoding.js";
import { Lines, wholeLines } from "../text/lines.js";
import { chunkLine, sharedEnding } from "./chunk-lines.js";

export interface Hunk {
  /** With their prefixes, and git's notes among them. */
  readonly lines: readonly string[];
  /** How many lines of the diff it takes, after its header. */
  readonly length: number;
  /** The line of its first old line, or of its first new one if it has no other. Absent if the header has no numbers. */
  readonly start: number | undefined;
  /** Whether the header counts its lines rightly, as a tool does and a model seldom does. */
  readonly counted: boolean;
  /** The name after its line numbers, or in their place. */
  readonly name: string;
  readonly asWritten: boolean;
}

const COUNTS = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const NEXT_PART = /^(@@|diff |Index: |```)/;

const kindOf = (line: string) => kindAt(`${line}\n`, 0);

export const namesFile = (lines: readonly string[], index: number): boolean =>
  /^---\s/.test(lines[index] ?? "") && /^\+\+\+\s/.test(lines[index + 1] ?? "");

/** The hunk whose header is at `index`. Undefined if neither its counts nor the next line show where it ends. */
export function readHunk(diff: readonly string[], index: number): Hunk | undefined {
  const header = diff[index] as string;
  const [byCounts, byNextPart] = [endByCounts(diff, index), endByNextPart(diff, index)];
  const end = Math.max(byCounts ?? 0, byNextPart ?? 0);
  if (end === 0) return undefined;
  const all = diff.slice(index + 1, end);
  const lines = all.filter((line) => line[0] !== "\\" || kindOf(line).name !== "asWritten");
  const { oldStart, oldCount, scope, anchor } = fieldsOf(kindOf(header), `${header}\n`);
  return {
    lines,
    length: all.length,
    start: oldStart === undefined ? undefined : Number(oldStart) + (oldCount === "0" ? 1 : 0),
    counted: end === byCounts,
    name: (scope ?? anchor ?? "").trim().replace(/\s*@@$/, ""),
    asWritten: lines.length < all.length,
  };
}

function endByCounts(diff: readonly string[], index: number): number | undefined {
  const [counted, oldCount = 1, newCount = 1] = COUNTS.exec(diff[index] as string) ?? [];
  if (!counted) return undefined;
  let [old, now, end] = [Number(oldCount), Number(newCount), index + 1];
  for (; old > 0 || now > 0 || diff[end]?.startsWith("\\"); end++) {
    // Editors and mailers strip the space from a blank context line.
    const prefix = diff[end] === "" ? " " : diff[end]?.[0];
    if (prefix === " " || prefix === "-") old--;
    if (prefix === " " || prefix === "+") now--;
    if (old < 0 || now < 0 || !prefix || !" -+\\".includes(prefix)) return undefined;
  }
  return end;
}

/** Whatever the counts say, a hunk is whole if another hunk, another file, a fence or End Patch follows its lines. */
function endByNextPart(diff: readonly string[], index: number): number | undefined {
  const startsFile = (at: number) => namesFile(diff, at) && diff[at + 2]?.startsWith("@@");
  let end = index + 1;
  while (end < diff.length && /^([-+ \\]|$)/.test(diff[end] as string) && !startsFile(end)) end++;
  const next = diff[end] ?? "";
  if (!(NEXT_PART.test(next) || startsFile(end) || kindOf(next).name === "endPatch")) return undefined;
  while (diff[end - 1] === "") end--;
  return end > index + 1 ? end : undefined;
}

interface HunkLine {
  readonly kind: ChunkLine["kind"];
  readonly whole: string;
}

/** A hunk's lines with their endings. A diff's lines end only at LF, so one may hold several of ours. */
export function linesOf({ lines }: Hunk): HunkLine[] {
  return lines.flatMap((line, index) => {
    if (line.startsWith("\\")) return [];
    const kind = line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "context";
    const text = line.slice(1) + (lines[index + 1]?.startsWith("\\") ? "" : "\n");
    return wholeLines(text).map((whole) => ({ kind, whole }));
  });
}

/** One file's hunks as chunks. `file` shows what they may not: a BOM, and the lone CRs that shift our line numbers. */
export function chunksOf(hunks: readonly Hunk[], file: Buffer | undefined): Chunk[] {
  const numbers = file?.includes("\r") ? lineNumbers(new Lines(file)) : [];
  let uncounted = 0;
  return hunks.map((hunk) => {
    const lines = linesOf(hunk);
    const old = lines.filter(({ kind }) => kind !== "added");
    const startLine = hunk.start === undefined ? undefined : (numbers[hunk.start - 1] ?? hunk.start + uncounted);
    uncounted += old.length - hunk.lines.filter((line) => !/^[+\\]/.test(line)).length;
    // Without old lines nothing shows how the file ends its lines, so every added line says how it does.
    const usual = sharedEnding(old.map(({ whole }) => whole));
    const written = startLine === 1 ? withBomMoved(lines, file) : lines;
    const chunk = { anchors: [], lines: written.map(({ kind, whole }) => chunkLine(kind, whole, usual)) };
    if (startLine === undefined) return hunk.name ? { ...chunk, anchors: [hunk.name] } : chunk;
    if (hunk.counted) return { ...chunk, startLine };
    // Numbers that were not counted are a guess, which cannot place a bare insertion.
    return { ...chunk, startLine: old.length > 0 ? startLine : 0, ...(hunk.name ? { scope: hunk.name } : {}) };
  });
}

/** For each line as a diff counts them, its number as a patch does. */
function lineNumbers(file: Lines): number[] {
  const numbers = [1];
  for (let line = 0; line < file.count; line++) if (file.ending(line).endsWith("\n")) numbers.push(line + 2);
  return numbers;
}

/** The matcher keeps a BOM in front, so a first line that takes it further down has to be written anew. */
function withBomMoved(lines: readonly HunkLine[], file: Buffer | undefined): readonly HunkLine[] {
  const found = lines.findIndex(({ kind }) => kind !== "added");
  const at = found < 0 ? lines.length : found;
  const hidden = found < 0 && file && utf8BomLength(file) > 0 && isUtf8(file);
  const whole = hidden ? wholeLines(file.toString())[0] : lines[at]?.whole;
  if (at === 0 || lines[at]?.kind === "removed" || !whole?.startsWith(BOM)) return lines;
  return lines.toSpliced(at, 1, { kind: "removed", whole }, { kind: "added", whole });
}
