import type { Chunk } from "../patch/patch.js";
import { firstAtLeast, lastUpTo } from "../text/lines.js";
import type { Scene } from "./anchored.js";
import { Anchors } from "./anchors.js";
import type { Audience } from "./explain.js";
import { type Fits, findFits } from "./fit.js";
import { doubtAbout, matchesPassedOver, type Step } from "./repeats.js";
import { resultDespiteMatch } from "./retries.js";
import type { Search } from "./search.js";
import { type Fit, isMiss, type Miss, type Placement, type Target, targetOf } from "./target.js";

/**
 * Places every chunk, or says why not. Pure. The rules, in docs/patch-language.md:
 * place the chunks as early as possible, then as late as possible, and accept only what both agree on.
 */
export function place(
  search: Search,
  chunks: readonly Chunk[],
  audience: Audience,
): { placements: Placement[]; misses: Miss[] } {
  const scene = sceneOf(search, chunks, audience);
  const { count } = search.file;
  const steps: Step[] = [];
  const appended: Placement[] = [];
  const misses: Miss[] = [];
  chunks.forEach((chunk, index) => {
    const target = targetOf(chunk, index);
    const { anchors, startLine, endOfFile } = chunk;
    if (!target.changes && anchors.length === 0 && target.old.every((line) => line.text.trim() === "")) return;
    const comesFirst =
      anchors.length === 0 && (startLine === undefined || count === 0) && steps.length + misses.length === 0;
    if (target.old.length === 0 && (endOfFile || comesFirst)) {
      appended.push({ target, start: count, tolerance: "exact", reordered: false, passedOver: 0 });
      return;
    }
    const previous = steps.at(-1);
    const fits = findFits(scene, target, {
      line: previous ? previous.early + previous.target.old.length : 0,
      sameAnchors: anchors.length > 0 && previous?.target.chunk.anchors.at(-1) === anchors.at(-1),
    });
    const step = isMiss(fits) ? fits : earliest(fits, steps, scene.strict);
    if (isMiss(step)) misses.push(step);
    else steps.push(step);
  });

  placeLate(steps);
  const disordered = steps.some((step) => step.gap === undefined);
  const placements: Placement[] = [];
  steps.forEach((step, index) => {
    const neighbours = { previous: steps[index - 1], next: steps[index + 1], disordered };
    const { target, early: start, tolerance, gap } = step;
    const doubt = doubtAbout(scene, step, neighbours);
    if (doubt) misses.push(doubt);
    else
      placements.push({
        target,
        start,
        tolerance,
        reordered: gap === undefined,
        passedOver: matchesPassedOver(scene, step, neighbours),
      });
  });

  const all = placements.concat(appended);
  return { placements: all, misses: misses.concat(sentTwice(search, all), overlaps(placements)) };
}

function sceneOf(search: Search, chunks: readonly Chunk[], { strict, mayQuote }: Audience): Scene {
  let index: Anchors | undefined;
  function anchors(): Anchors {
    // Whether the start of a line is there would let a model spell out a secret, one character at a time.
    const wholeLinesOnly = strict || !mayQuote;
    index ??= new Anchors(
      search.foldedFile,
      chunks.flatMap((chunk) => chunk.anchors.concat(chunk.scope ?? [])),
      wholeLinesOnly,
    );
    return index;
  }
  return { search, strict, anchors };
}

function sentTwice(search: Search, placements: readonly Placement[]): Miss[] {
  const misses: Miss[] = [];
  placements.forEach((placement, index) => {
    const start = resultDespiteMatch(search, placement);
    // Lines that the next chunk is about to change are no result of this one.
    const next = placements[index + 1];
    const changesNext =
      next?.target.lines[0]?.kind === "removed" && next.start === placement.start + placement.target.old.length;
    if (start !== undefined && !changesNext) misses.push({ kind: "applied", target: placement.target, start });
  });
  return misses;
}

/** How close after the start of `previous` a chunk may start if the two share context, but no changed line. */
function sharingGap(previous: Target, next: Target): number {
  const length = previous.old.length;
  return previous.changes ? Math.max(length - previous.trail, next.changes ? length - next.lead : 0) : 0;
}

function earliest(fits: Exclude<Fits, Miss>, steps: readonly Step[], strict: boolean): Step | Miss {
  const previous = steps.at(-1);
  const { target, starts } = fits.best;
  const first = starts[0] as number;
  const stepAt = (
    { starts, tolerance, target, anchorLines, matches }: Fit,
    early: number,
    gap: number | undefined,
  ): Step => {
    return { target, starts, tolerance, anchorLines, matches, early, late: early, gap };
  };
  if (!previous) return stepAt(fits.best, first, 0);

  const following = (fit: Fit): Step | Miss | undefined => {
    const gaps = [previous.target.old.length, sharingGap(previous.target, target)] as const;
    const [apart, sharing] = gaps.map((gap) => fit.starts[firstAtLeast(fit.starts, previous.early + gap)]);
    if (sharing === undefined) return undefined;
    if (apart === undefined) return stepAt(fit, sharing, gaps[1]);
    // A match that shares context with the chunk before is as likely to be meant as the next one clear of it.
    const rival = sharing !== apart && target.changes && sharing + target.lead >= previous.early + gaps[0];
    return rival ? { kind: "ambiguous", target, starts: [sharing, apart] } : stepAt(fit, apart, gaps[0]);
  };
  const inOrder = following(fits.best);
  if (inOrder) return inOrder;

  const looser = fits.ahead && following(fits.ahead);
  if (looser) {
    // Order speaks for one place and spelling for another, unless the other is no candidate.
    const taken = steps.some(
      (step) => step.early < first + target.old.length && first < step.early + step.target.old.length,
    );
    const settled = starts.length > 1 || taken || !previous.target.changes;
    return settled ? looser : { kind: "ambiguous", target, starts: fits.ahead?.starts ?? starts };
  }
  if (starts.length > 1) return { kind: "ambiguous", target, starts };
  return strict ? { kind: "out-of-order", target, start: first } : stepAt(fits.best, first, undefined);
}

function placeLate(steps: readonly Step[]): void {
  let latest = Number.POSITIVE_INFINITY;
  for (const step of steps.toReversed()) {
    step.late = lastUpTo(step.starts, latest) as number;
    latest = step.gap === undefined ? Number.POSITIVE_INFINITY : step.late - step.gap;
  }
}

/** Chunks that went out of order can meet on a changed line. */
function overlaps(placements: readonly Placement[]): Miss[] {
  const changing = placements
    .filter(({ target }) => target.changes)
    .sort((a, b) => a.start + a.target.lead - (b.start + b.target.lead) || a.start - b.start);
  return changing.flatMap(({ target, start }, index): Miss[] => {
    const before = changing[index - 1];
    if (!before || start >= before.start + sharingGap(before.target, target)) return [];
    const [other, later] = before.target.index < target.index ? [before.target, target] : [target, before.target];
    return [{ kind: "overlap", target: later, other, start }];
  });
}
