// For each place that a chunk fits, a first line that would send it there. Each is tried before it is offered.
import type { Chunk } from "../../patch/patch.js";
import type { Lines } from "../../text/lines.js";
import { clip } from "../../text/words.js";
import { contenders } from "../rules/contest.js";
import { insertionPlaces } from "../rules/insertion.js";
import type { Candidate, Situation } from "../rules/situation.js";
import { Anchors } from "../search/anchors.js";
import { closes, depthOf, previousFilled } from "../search/blocks.js";
import { isSubstantial } from "../search/spelling.js";
import type { Target } from "../target.js";

const MAX_LINES_ABOVE = 300;
const MAX_LANDMARKS = 6;

export function describeRivals(situation: Situation, target: Target, rivals: readonly Candidate[]): string[] {
  const { file, search, blocks, strict } = situation;
  const landmarks = rivals.map(({ start }) =>
    target.old.length === 0 ? [] : landmarksOf(situation, start).map((line) => file.text(line)),
  );
  const anchors = new Anchors(search, blocks, landmarks.flat(), strict);
  const { anchors: _, startLine: __, scope: ___, ...bare } = target.chunk;
  const selects = (rival: Candidate, chunk: Chunk): boolean => {
    const retry = [
      { ...situation, anchors: () => anchors },
      { ...target, chunk },
    ] as const;
    const found = target.old.length > 0 ? contenders(...retry) : insertionPlaces(...retry);
    return found.length === 1 && !found[0]?.flaw && found[0]?.start === rival.start;
  };
  return rivals.map((rival, index) => {
    const number = rival.start + 1;
    if (rival.isResult) return `line ${number} already has the chunk's new lines`;
    const anchor = landmarks[index]?.find((text) => selects(rival, { ...bare, anchors: [text] }));
    if (anchor !== undefined) return `for line ${number} | @@ ${anchor}`;
    const above = previousFilled(file, rival.start);
    const where = above < 0 ? "" : ` (below: ${clip(file.text(above).trim())})`;
    if (selects(rival, { ...bare, anchors: [], startLine: number }))
      return `for line ${number}${where} | @@ -${target.old.length > 0 ? number : `${number - 1},0`} +${number} @@`;
    return `line ${number}${where} is only like the chunk: to change it, copy its lines`;
  });
}

/** The lines that might serve as a place's anchor: the blocks and headings that it lies in, and the line above it. */
function landmarksOf({ file, blocks }: Situation, start: number): number[] {
  const lines: number[] = [];
  const above = previousFilled(file, start);
  let depth =
    start < file.count && !file.isBlank(start)
      ? depthOf(file, start) + Number(closes(file, start))
      : Number.POSITIVE_INFINITY;
  for (let line = above; line >= Math.max(0, start - MAX_LINES_ABOVE); line = previousFilled(file, line)) {
    if (depthOf(file, line) >= depth && !blocks.isHeading(line)) continue;
    if (!closes(file, line) && file.text(line).trim() !== "{") depth = depthOf(file, line);
    lines.push(line);
  }
  return [...lines.slice(0, MAX_LANDMARKS), above].filter((line) => line >= 0 && isQuotable(file, line));
}

/** An anchor must reach the parser as it is offered: whole, and not as line numbers or a marker. */
function isQuotable(file: Lines, line: number): boolean {
  const text = file.text(line);
  return (
    isSubstantial(text) &&
    clip(text) === text &&
    !/[^\p{L}\p{N}\p{P}\p{S} \t]|\ufffd|@@|\*\*\*|^\s*(?:-\d|\.\.\.)/u.test(text)
  );
}
