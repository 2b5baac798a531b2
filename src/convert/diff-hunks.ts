import { isUtf8 } from "node:buffer";
import type { StructuredPatchHunk } from "diff";
import type { Chunk, ChunkLine } from "../patch/patch.js";
import { BOM, utf8BomLength } from "../text/encoding.js";
import { Lines, wholeLines } from "../text/lines.js";
import { chunkLine, sharedEnding } from "./chunk-lines.js";

interface HunkLine {
  readonly kind: ChunkLine["kind"];
  readonly whole: string;
}

/** A hunk's lines with their endings. A diff's lines end only at LF, so one may hold several of ours. */
export function linesOf({ lines }: StructuredPatchHunk): HunkLine[] {
  return lines.flatMap((line, index) => {
    if (line.startsWith("\\")) return [];
    const kind = line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "context";
    const text = line.slice(1) + (lines[index + 1]?.startsWith("\\") ? "" : "\n");
    return wholeLines(text).map((whole) => ({ kind, whole }));
  });
}

/** One file's hunks as chunks. `file` shows what they may not: a BOM, and the lone CRs that shift our line numbers. */
export function chunksOf(hunks: readonly StructuredPatchHunk[], file: Buffer | undefined): Chunk[] {
  const numbers = file?.includes("\r") ? lineNumbers(new Lines(file)) : [];
  let uncounted = 0;
  return hunks.map((hunk) => {
    const lines = linesOf(hunk);
    const old = lines.filter(({ kind }) => kind !== "added");
    const startLine = numbers[hunk.oldStart - 1] ?? hunk.oldStart + uncounted;
    uncounted += old.length - hunk.oldLines;
    // Without old lines nothing shows how the file ends its lines, so every added line says how it does.
    const usual = sharedEnding(old.map(({ whole }) => whole));
    const written = startLine === 1 ? withBomMoved(lines, file) : lines;
    return { anchors: [], startLine, lines: written.map(({ kind, whole }) => chunkLine(kind, whole, usual)) };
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
