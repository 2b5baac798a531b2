// A patch that is sent twice must not be applied twice.
import type { ChunkLine } from "../../patch/patch.js";
import type { Lines } from "../../text/lines.js";
import type { Match, Target } from "../target.js";
import type { Claims } from "./order.js";

/** A second bracket or blank line may well be meant, so only words count as a result. Unicode's classes are slow to compile. */
const addsWords = ({ changes }: Target): boolean =>
  changes.some(({ added }) => added.some(({ text }) => /[a-z\d]/i.test(text) || /[\p{L}\p{N}]/u.test(text)));

/**
 * The line at which the chunk's result already stands at the chunk's own place, if it does and no other chunk changes it.
 * Either the new lines won that place, or the chunk only lengthens its old lines, so that those still match too.
 */
export function appliedAt(file: Lines, target: Target, match: Match, claims?: Claims): number | undefined {
  if (match.isResult) return claims?.rivalOf(target, match) ? undefined : match.start;
  const [first, last] = [match.edits[0], match.edits.at(-1)];
  const growth = match.edits.reduce((sum, { removed, added }) => sum + added.length - removed, 0);
  if (!first || !last || growth <= 0 || !addsWords(target)) return undefined;

  const result: Pick<ChunkLine, "text">[] = [];
  let line = Math.min(match.start, first.line);
  const from = line;
  const keep = (upTo: number) => {
    for (; line < upTo; line++) result.push({ text: file.text(line) });
  };
  for (const edit of match.edits) {
    keep(edit.line);
    for (const added of edit.added) result.push(added);
    line += edit.removed;
  }
  keep(match.end);
  const standsAt = (start: number) =>
    start >= 0 &&
    start + result.length <= file.count &&
    result.every(({ text }, at) => file.text(start + at).trimEnd() === text.trimEnd()) &&
    !claims?.rivalOf(target, { start, end: start + result.length, edits: [], isResult: true });
  return [from, from - growth].find(standsAt);
}
