// A patch that is sent twice must not be applied twice. Each function gives the line at which a chunk's result stands.
import { firstAtLeast, type Lines } from "../text/lines.js";
import type { Search } from "./search.js";
import type { Placement, Target } from "./target.js";
import { foldTypography, isSubstantial, LADDER, type Rung } from "./tolerance.js";

/** A second bracket or blank line may well be meant, so only words count as a result. */
const addsWords = (target: Target): boolean =>
  target.lines.some((line) => line.kind === "added" && /[\p{L}\p{N}]/u.test(line.text));

const newSide = (target: Target) => target.lines.filter((line) => line.kind !== "removed");

/** The one place in the file that reads like the result. */
export function lookalike(search: Search, target: Target, rung: Rung = "typography"): number | undefined {
  const starts = target.changes ? search.starts(target.index, "new", rung) : [];
  return starts.length === 1 ? starts[0] : undefined;
}

/** The lookalike, if it says enough not to be one by chance. */
export function resultAnywhere(search: Search, target: Target): number | undefined {
  const evidence = newSide(target).filter((line) => isSubstantial(line.text)).length;
  const distinctive = evidence >= 2 && (addsWords(target) || (target.lead > 0 && target.trail > 0));
  return distinctive ? lookalike(search, target) : undefined;
}

/** The first result from line `from` up to `to`: where an anchor or pointer leads. */
export function resultBetween(search: Search, target: Target, from: number, to: number): number | undefined {
  const starts = addsWords(target) ? search.starts(target.index, "new", "indentation") : [];
  const start = starts[firstAtLeast(starts, from)];
  return start !== undefined && start < to ? start : undefined;
}

/** For a chunk whose old lines were found all the same. */
export function resultDespiteMatch(search: Search, placement: Placement): number | undefined {
  const { target, start, tolerance } = placement;
  const inserted = target.changes ? insertedAlready(search.file, placement) : undefined;
  const stricter = LADDER[LADDER.indexOf(tolerance as Rung) - 1];
  if (inserted !== undefined || !stricter || !target.changes) return inserted;

  // The result fits better than the old lines do: here, after a change of spacing, or at a twin of another depth.
  const end = start + target.old.length;
  const starts = search.starts(target.index, "new", stricter);
  const here = starts[firstAtLeast(starts, end - newSide(target).length)];
  if (here !== undefined && here <= start) return here;
  const weakly = tolerance !== "trailing-space" && addsWords(target) ? lookalike(search, target, stricter) : undefined;
  return weakly !== undefined && (weakly < start || weakly >= end) ? weakly : undefined;
}

/** An insertion leaves its context in place, so that still matches. */
function insertedAlready(file: Lines, { target, start, tolerance }: Placement): number | undefined {
  const surplus = target.lines.reduce((sum, { kind }) => sum + (kind === "added" ? 1 : kind === "removed" ? -1 : 0), 0);
  if (surplus <= 0 || !addsWords(target)) return undefined;
  const lines = newSide(target);
  const plain = (text: string) => (tolerance === "exact" ? text : foldTypography(text).trim());
  const standsAt = (from: number) =>
    from >= 0 &&
    from + lines.length <= file.count &&
    lines.every((line, at) => plain(file.text(from + at)) === plain(line.text));
  return [start, start - surplus].find(standsAt);
}
