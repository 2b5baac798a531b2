// A patch that is sent twice must not be applied twice.
import { firstAtLeast } from "../text/lines.js";
import type { Search } from "./search.js";
import type { Placement, Target } from "./target.js";
import { LADDER, type Rung } from "./tolerance.js";

const saysSomething = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);

const newLength = (target: Target): number => target.lines.filter((line) => line.kind !== "removed").length;

export const addsWords = (target: Target): boolean =>
  target.lines.some((line) => line.kind === "added" && saysSomething(line.text));

/** The one place where the chunk's result stands, if that result is distinctive enough to mean anything. */
export function resultAt(search: Search, target: Target, rung: Rung): number | undefined {
  const distinctive = addsWords(target) || (target.changes && target.lead > 0 && target.trail > 0);
  const starts = distinctive ? search.starts(target.index, "new", rung) : [];
  return starts.length === 1 ? starts[0] : undefined;
}

/** Where the result already stands, for a chunk whose old lines were found all the same. */
export function alreadyApplied(search: Search, { target, start, tolerance }: Placement): number | undefined {
  if (!target.changes || tolerance === "stale-context") return undefined;
  const end = start + target.old.length;
  const length = newLength(target);
  const covering = (rung: Rung): number | undefined => {
    const starts = search.starts(target.index, "new", rung);
    const first = starts[firstAtLeast(starts, end - length)];
    return first !== undefined && first <= start ? first : undefined;
  };

  // An insertion leaves its context in place. A second bracket or blank line, though, may well be meant.
  const inserted = length > target.old.length && addsWords(target) ? covering(tolerance) : undefined;
  const stricter = LADDER[LADDER.indexOf(tolerance) - 1];
  if (inserted !== undefined || !stricter) return inserted;

  // The result fits better than the old lines do: here, after a change of spacing, or at a lookalike's twin.
  const elsewhere = resultAt(search, target, stricter);
  return (
    covering(stricter) ?? (elsewhere !== undefined && (elsewhere < start || elsewhere >= end) ? elsewhere : undefined)
  );
}
