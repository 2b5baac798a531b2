// Where it is worth aligning a chunk that the file does not hold whole.
import { firstAtLeast, type Lines } from "../../text/lines.js";
import type { Seed, Wanted } from "./align.js";
import { ALIKE, isSubstantial, likeness, wordsAt, wordsOf } from "./spelling.js";

/** The file lines from `from` up to `to`. */
export interface Range {
  readonly from: number;
  readonly to: number;
}

/** A common line votes only this often near each place of interest, so that repetitive files cost no more. */
export const MAX_VOTES = 16;
/** How many of those votes come from above the place. */
export const VOTES_ABOVE = 2;
const MAX_SEEDS = 8;

/** The starts that most of the chunk's lines agree on. Rare lines count for more, and each range gets a seed of its own. */
export function votedSeeds({ pass, lines: wanted, ids }: Wanted, ranges: readonly Range[]): Seed[] {
  const votes = new Map<number, { seed: Seed; weight: number; score: number }>();
  ids.forEach((id, at) => {
    const lines = pass.linesWithId(id);
    const weight = (isSubstantial(wanted[at]?.text ?? "") ? 1 : 0.1) * (1 + 1 / lines.length);
    const voters = ranges.flatMap(({ from }) => {
      const first = Math.max(0, Math.min(firstAtLeast(lines, from) - VOTES_ABOVE, lines.length - MAX_VOTES));
      return lines.slice(first, first + MAX_VOTES);
    });
    for (const line of new Set(voters)) {
      const vote = votes.get(line - at);
      const score = (vote?.score ?? 0) + weight;
      if (vote && vote.weight >= weight) vote.score = score;
      else votes.set(line - at, { seed: { at, line }, weight, score });
    }
  });
  const sorted = [...votes.values()].sort((a, b) => b.score - a.score);
  const ranked = sorted.filter(({ score }) => score >= (sorted[0]?.score ?? 0) / 8).map(({ seed }) => seed);
  const inRanges = ranges.flatMap(({ from, to }) => ranked.filter(({ line }) => line >= from && line < to).slice(0, 2));
  return [...ranked.slice(0, MAX_SEEDS), ...inRanges];
}

const MAX_WORDS_SOUGHT = 4;

/** The lines of the range that are like `text` or hold it, the best first. They are found by its longest words. */
export function lookalikes(file: Lines, text: string, { from, to }: Range, least = ALIKE): number[] {
  const words = wordsOf(text);
  const offset = file.start(Math.min(from, file.count));
  const bytes = file.bytes.subarray(offset, file.start(Math.min(to, file.count)));
  const scores = new Map<number, number>();
  for (const word of [...new Set(words)].sort((a, b) => b.length - a.length).slice(0, MAX_WORDS_SOUGHT)) {
    for (let hits = 0, at = bytes.indexOf(word); at >= 0 && hits < 4 * MAX_VOTES; hits++) {
      const line = firstAtLeast(file.starts, offset + at + 1) - 1;
      const end = file.start(line + 1) - offset;
      const holdsText = bytes.subarray(file.start(line) - offset, end).includes(text.trim());
      scores.set(line, Math.max(holdsText ? ALIKE : 0, likeness(words, wordsAt(file, line))));
      at = bytes.indexOf(word, end);
    }
  }
  const alike = [...scores].filter(([, score]) => score >= least);
  return alike.sort((a, b) => b[1] - a[1]).map(([line]) => line);
}
