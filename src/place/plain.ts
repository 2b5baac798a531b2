// Most Updates leave the rules nothing to weigh: each chunk's old lines stand once in the file, below the chunk before.
// Such an Update is placed here, where `place` would put it, without the indexes that `place` builds. A property test
// holds the two equal.
import type { Chunk } from "../patch/patch.js";
import type { Lines } from "../text/lines.js";
import type { Placed } from "./place.js";
import { appliedAt } from "./rules/retry.js";
import { type Target, targetOf, wholeMatch } from "./target.js";

/** Each chunk costs a pass over the lines. For more, one search for all is faster. */
const MAX_CHUNKS = 16;
/** A file with more lines that look like the one sought is repetitive, which the full search is made for. */
const MAX_LOOKALIKES = 16;
const WORD_BYTES = 4;

const hasHeader = ({ anchors, scope, startLine, endOfFile }: Chunk): boolean =>
  anchors.length > 0 || scope !== undefined || startLine !== undefined || endOfFile === true;

/** Undefined unless the Update is that plain. */
export function placePlainly(file: Lines, chunks: readonly Chunk[]): Placed[] | undefined {
  if (chunks.length > MAX_CHUNKS || chunks.some(hasHeader)) return undefined;
  const placed: Placed[] = [];
  let from = 0;
  for (const chunk of chunks) {
    const target = targetOf(chunk, placed.length);
    const start = target.changes.length > 0 ? onlyStart(file, target) : -1;
    if (start < from) return undefined;
    const match = wholeMatch(target, start);
    if (appliedAt(file, target, match) !== undefined) return undefined;
    const { end, edits } = match;
    placed.push({
      target,
      edits,
      reindented: false,
      place: { start, end, edits, tolerance: "exact", doubt: 0, reordered: false },
    });
    from = end;
  }
  return placed;
}

/** The one line at which the old lines stand, or -1. They are sought by the longest of them. */
function onlyStart(file: Lines, { old, chunk }: Target): number {
  let at = 0;
  let longest = "";
  let lines = "";
  for (let index = 0; index < old.length; index++) {
    const text = old[index]?.text ?? "";
    lines += `${text}\n`;
    if (text.length > longest.length) {
      at = index;
      longest = text;
    }
  }
  if (longest.length < WORD_BYTES || chunk.lines.some(({ ending }) => ending === "")) return -1;
  // Lines are compared as text here, where bytes that are not UTF-8 would pass for U+FFFD, and an ending for a CR.
  if (lines.includes("\ufffd") || lines.includes("\r")) return -1;
  const sought = Buffer.from(longest);
  let only = -1;
  for (let line = nextLike(file, sought, at), tried = 0; line >= 0; line = nextLike(file, sought, line + 1)) {
    const start = line - at;
    if (start + old.length > file.count) break;
    if (++tried > MAX_LOOKALIKES) return -1;
    const found = file.bytes.toString("utf8", file.start(start), file.start(start + old.length));
    if (found !== lines && found.replace(/\r\n?|(?<![\r\n])$/g, "\n") !== lines) continue;
    if (only >= 0) return -1;
    only = start;
  }
  return only;
}

/** The first line from `from` on that starts with these bytes, and is longer by no more than a line ending. */
function nextLike({ starts, bytes, view, count }: Lines, sought: Buffer, from: number): number {
  const { length } = sought;
  // Lines differ most in the middle, where neither indentation nor punctuation is.
  const middle = (length - WORD_BYTES) >> 1;
  const word = sought.readInt32LE(middle);
  const lastStart = bytes.length - length;
  for (let line = from; line < count; line++) {
    const start = starts[line] as number;
    if (start > lastStart) break;
    if (view.getInt32(start + middle, true) !== word) continue;
    const spare = (starts[line + 1] as number) - start - length;
    if (spare < 0 || spare > 2) continue;
    let left = length;
    while (left > 0 && bytes[start + left - 1] === sought[left - 1]) left--;
    if (left === 0) return line;
  }
  return -1;
}
