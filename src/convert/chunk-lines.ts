import type { ChunkLine } from "../patch/patch.js";
import { type Ending, endingOf } from "../text/lines.js";

/** The ending that all these lines share, if they do. A last line without one does not count. */
export function sharedEnding(lines: readonly string[]): Ending | undefined {
  const first = endingOf(lines[0] ?? "");
  return first !== "" && lines.every((line) => (endingOf(line) || first) === first) ? first : undefined;
}

/** A whole line as a line of a chunk. It has a note only where the file, whose lines end in `usual`, would mislead. */
export function chunkLine(kind: ChunkLine["kind"], line: string, usual: Ending | undefined): ChunkLine {
  const ending = endingOf(line);
  const text = line.slice(0, line.length - ending.length);
  const noted = kind === "added" ? ending !== usual : kind === "removed" && ending === "";
  return noted ? { kind, text, ending } : { kind, text };
}
