// Whether a chunk that has found its earliest place may keep it.
import { firstAtLeast, type Lines, lastUpTo } from "../text/lines.js";
import type { Scene } from "./anchored.js";
import { closingLine } from "./blocks.js";
import { likeness } from "./nearest.js";
import { resultBetween } from "./retries.js";
import { type Fit, isEvidenceEnough, type Miss } from "./target.js";

/** A chunk in the order of the patch, with the earliest and latest place that its neighbours leave it. */
export interface Step extends Fit {
  readonly early: number;
  late: number;
  /** The least distance from the start of the chunk before. Undefined when this one went back to its only match. */
  readonly gap: number | undefined;
}

export interface Neighbours {
  readonly previous: Step | undefined;
  readonly next: Step | undefined;
  /** Whether any chunk of the Update is out of order. */
  readonly disordered: boolean;
}

/** How alike two lines must be for one to pass for a slip of the other. */
const MISREMEMBERED = 0.7;

/** Listing places costs as much as there are of them, for each chunk that is refused. */
const MOST_PLACES_SORTED_OUT = 1000;

export function doubtAbout(scene: Scene, step: Step, neighbours: Neighbours): Miss | undefined {
  const { target, starts, early, late } = step;
  const { previous, next, disordered } = neighbours;
  if (!target.changes) return undefined;
  // Once one chunk is out of order, order is evidence only for a chunk with an ordered neighbour on each side.
  const orderHolds = !disordered || (previous !== undefined && next?.gap !== undefined);
  if (starts.length === 1 || (early === late && orderHolds)) return previous && strayFrom(scene, previous, step);

  const index = firstAtLeast(starts, early);
  if (previous && !scene.strict && !blankPointsElsewhere(scene.search.file, step)) {
    const second = early === late ? undefined : starts[index + 1];
    const isSole = (closing: number) => early <= closing && (second === undefined || second > closing);
    if (blockEnds(scene.search.file, previous, second ?? early).some(isSole)) return undefined;
  }
  const free = orderHolds && starts.length < MOST_PLACES_SORTED_OUT;
  return { kind: "ambiguous", target, starts: free ? starts.slice(index, firstAtLeast(starts, late) + 1) : starts };
}

/** Read as context, the empty line after the chunk would rule out its first match and fit a later one. */
function blankPointsElsewhere(file: Lines, { target, starts, early, late }: Step): boolean {
  const blankFollows = (start: number) =>
    start + target.old.length < file.count && file.isBlank(start + target.old.length);
  if (!target.chunk.blankAfter || blankFollows(early)) return false;
  const from = firstAtLeast(starts, early);
  return starts.slice(from, from + MOST_PLACES_SORTED_OUT).some((start) => start <= late && blankFollows(start));
}

/** The last line of the block that a chunk opens, and of the one that its anchor does. */
function blockEnds(file: Lines, { early, target, anchorLines = [] }: Step, limit: number): number[] {
  const anchor = lastUpTo(anchorLines, early);
  const own = closingLine(file, early, early + target.old.length, limit);
  return anchor === undefined ? [own] : [own, closingLine(file, anchor, anchor + 1, limit)];
}

/** A chunk of context alone points at a block. The next chunk may go elsewhere only if nothing in that block is like it. */
function strayFrom({ search }: Scene, pointer: Step, step: Step): Miss | undefined {
  const { target, early } = step;
  const { anchors, startLine, endOfFile } = target.chunk;
  if (pointer.target.changes || anchors.length > 0 || startLine !== undefined || endOfFile) return undefined;
  const { file } = search;
  const end = pointer.early + pointer.target.old.length;
  const closing = closingLine(file, pointer.early, end, early < pointer.early ? file.count : early);
  if (early >= pointer.early && early <= closing) return undefined;

  const result = resultBetween(search, target, pointer.early, closing + 1);
  if (result !== undefined) return { kind: "applied", target, start: result };
  const loose = search.starts(target.index, "old", "typography");
  const inside = loose[firstAtLeast(loose, pointer.early)];
  if (inside !== undefined && inside <= closing)
    return { kind: "ambiguous", target, starts: [inside, early].sort((a, b) => a - b) };
  if (early >= pointer.early || isEvidenceEnough(target)) return undefined;
  // Going back above the pointer is an afterthought, unless its block has a line that the chunk may have misremembered.
  const changed = Buffer.from(target.old[Math.min(target.lead, target.old.length - 1)]?.text.trim() ?? "");
  for (let line = end; line <= closing && line < file.count; line++) {
    if (likeness(changed, file, line) >= MISREMEMBERED) return { kind: "out-of-order", target, start: early };
  }
  return undefined;
}

/** How many matches the chunk's anchor, or the pointer before it, left open, where the first was taken by rule. */
export function matchesPassedOver({ anchors }: Scene, step: Step, { previous, next }: Neighbours): number {
  const { early, late, anchorLines, matches } = step;
  if (!step.target.changes) return 0;
  if (!anchorLines || !matches)
    return early !== late && previous && !previous.target.changes && previous.early !== previous.late
      ? previous.starts.length - 1
      : 0;
  const end = anchors().scopeEnd(lastUpTo(anchorLines, early) as number) ?? early;
  const limit = next?.gap === undefined ? end : Math.min(end, next.early - next.gap);
  return Math.max(0, firstAtLeast(matches, limit + 1) - firstAtLeast(matches, early) - 1);
}
