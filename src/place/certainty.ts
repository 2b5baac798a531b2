// Tells a caller who passed only part of a file whether the rest of it could have changed the result.
import type { Placement } from "./place.js";
import { DOUBT } from "./rules/doubt.js";
import { namedLines } from "./rules/header.js";
import { nextFilled } from "./search/blocks.js";

/**
 * "exact": no near match was weighed, so only another exact match of the old lines could be a rival.
 * "anchored": besides that, a rival would have to lie under the anchor, whose block ends within this text.
 */
export type Certainty = "exact" | "anchored" | undefined;

export function certaintyOf(placements: readonly Placement[]): Certainty {
  if (!placements.every(({ place }) => place.tolerance === "exact" && place.doubt <= DOUBT.apart)) return undefined;
  const [only, other] = placements;
  if (!only || other || only.place.doubt > 0 || only.target.chunk.anchors.length === 0) return "exact";
  const { situation, target } = only;
  const endsHere = (line: number) =>
    nextFilled(situation.file, situation.blocks.end(line) + target.old.length) < situation.file.count;
  return namedLines(situation, target).every(endsHere) ? "anchored" : "exact";
}
