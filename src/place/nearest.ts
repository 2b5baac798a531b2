import { firstAtLeast, type Lines } from "../text/lines.js";
import type { Search } from "./search.js";
import type { Target } from "./target.js";

/** A common line votes only this often, near the cursor, so that hints stay linear on repetitive files. */
const MOST_VOTES_OF_A_LINE = 50;

/** The start at which most of the chunk's old lines match, rare lines counting for more. */
export function mostAgreeingStart(search: Search, target: Target, cursor: number): number | undefined {
  const votes = new Map<number, number>();
  search.looseIds(target.index).wanted.forEach((id, at) => {
    if (!/[\p{L}\p{N}]/u.test(target.old[at]?.text ?? "")) return;
    const lines = search.linesWithId(id);
    const from = Math.max(0, Math.min(firstAtLeast(lines, cursor), lines.length - MOST_VOTES_OF_A_LINE));
    for (const line of lines.slice(from, from + MOST_VOTES_OF_A_LINE)) {
      votes.set(line - at, (votes.get(line - at) ?? 0) + 1 + 1 / lines.length);
    }
  });
  let best: number | undefined;
  let most = 0;
  for (const [start, count] of votes) {
    const score = count + (start >= cursor ? 1e-6 : 0);
    if (score > most) [best, most] = [start, score];
  }
  return best;
}

/** How alike a trimmed text and a file's line are, from 0 to 1, by what they share at their two ends. */
export function likeness(text: Buffer, file: Lines, line: number): number {
  const { bytes } = file;
  const [start, end] = [file.textStart(line), file.textEnd(line)];
  const shorter = Math.min(text.length, end - start);
  let shared = 0;
  while (shared < shorter && bytes[start + shared] === text[shared]) shared++;
  for (let tail = 1; shared < shorter && bytes[end - tail] === text[text.length - tail]; tail++) shared++;
  return shared === 0 ? 0 : (2 * shared) / (text.length + end - start);
}

/** The file line most like `text`, if any is fairly so. One pass. */
export function mostAlikeLine(file: Lines, text: string): number | undefined {
  const wanted = Buffer.from(text.trim());
  let best: number | undefined;
  let most = 0.4;
  for (let line = 0; line < file.count; line++) {
    const score = likeness(wanted, file, line);
    if (score > most) [best, most] = [line, score];
  }
  return best;
}

/** The line that holds `text` as a part, if just one place does. */
export function lineHolding({ bytes, starts }: Lines, text: string | undefined): number | undefined {
  const at = text ? bytes.indexOf(text) : -1;
  return at >= 0 && at === bytes.lastIndexOf(text as string)
    ? Math.max(0, firstAtLeast(starts, at + 1) - 1)
    : undefined;
}
