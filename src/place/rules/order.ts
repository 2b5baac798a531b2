// What the chunks before and after one chunk say about its place.
import { lastUpTo } from "../../text/lines.js";
import type { Match, Target } from "../target.js";
import { DOUBT } from "./doubt.js";

/** What the order of the whole patch leaves to one chunk. */
export interface Room {
  /** The last line at which it can start with all later chunks still in order. */
  readonly latest: number;
  /** The doubt about a place that is out of order. */
  readonly disorder: number;
}

/** Places the chunks as late as possible, last to first. `startsOf` gives the lines at which a chunk fits whole. */
export function roomsOf(targets: readonly Target[], startsOf: (target: Target) => readonly number[]): Room[] {
  const latest = targets.map(() => Number.POSITIVE_INFINITY);
  /** The chunks that cannot come before the next one. */
  const breaks = new Set<number>();
  let next: { target: Target; start: number } | undefined;
  for (const target of targets.toReversed()) {
    const starts = startsOf(target);
    if (starts.length === 0) continue;
    const limit = next ? next.start - leastDistance(target, next.target) : Number.POSITIVE_INFINITY;
    const start = lastUpTo(starts, limit);
    if (start !== undefined) latest[target.index] = limit;
    else breaks.add(target.index);
    next = { target, start: start ?? (starts.at(-1) as number) };
  }
  return targets.map((target, index) => {
    // In a patch that breaks its order, order chooses among twins only between two neighbours that keep to it.
    const isFlanked = index > 0 && index < targets.length - 1 && !breaks.has(index) && !breaks.has(index - 1);
    // A single break may be no break at all, but a misremembered chunk that happens to fit further up.
    const mayBeSlip = breaks.size === 1 && startsOf(target).length < 2;
    const holds = breaks.size === 0 || isFlanked || mayBeSlip;
    return { latest: latest[index] as number, disorder: holds ? DOUBT.outOfOrder : 0 };
  });
}

/** How soon after the start of one chunk the next can start. They may share context, but nothing that either changes. */
export function leastDistance(first: Target, second: Target): number {
  const [last, next] = [first.changes.at(-1), second.changes[0]];
  return last ? Math.max(1, last.to, next ? first.old.length - next.from : 0) : 0;
}

/** The lines that chunks change. An insertion claims the facing sides of the lines that it quotes around it. */
export class Claims {
  private readonly owners = new Map<number, Target>();

  add(target: Target, match: Match): void {
    for (const side of sidesOf(match)) this.owners.set(side, target);
  }

  /** Another chunk that changes what this match would, or any of its lines if it is a result. */
  rivalOf(target: Target, match: Match): Target | undefined {
    const side = sidesOf(match).find((it) => (this.owners.get(it) ?? target) !== target);
    return side === undefined ? undefined : this.owners.get(side);
  }
}

/** Line n has the sides 2n, its top, and 2n + 1. */
function sidesOf({ start, end, edits, isResult }: Match): number[] {
  const sides: number[] = [];
  for (const { line, removed } of isResult ? [{ line: start, removed: end - start }] : edits) {
    const [from, to] = removed > 0 ? [2 * line, 2 * (line + removed)] : [2 * line - 1, 2 * line + 1];
    for (let side = Math.max(from, 2 * start); side < Math.min(to, 2 * end); side++) sides.push(side);
  }
  return sides;
}
