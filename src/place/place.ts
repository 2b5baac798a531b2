import type { Chunk } from "../patch/patch.js";
import { firstAtLeast, type Lines } from "../text/lines.js";
import { Anchors } from "./anchors.js";
import { closingLine } from "./blocks.js";
import { type Fits, findFits, type Scene } from "./fit.js";
import { alreadyApplied } from "./retries.js";
import type { Search } from "./search.js";
import { type Fit, isMiss, type Miss, type Placement, type Target, targetOf } from "./target.js";

/** A chunk in the order of the patch, with the earliest and latest place that its neighbours leave it. */
interface Step extends Fit {
  readonly early: number;
  late: number;
  /** The least distance from the start of the chunk before. Undefined when this one went back to its only match. */
  readonly gap: number | undefined;
}

/**
 * Places every chunk, or says why not. Pure. The rules, in docs/patch-language.md:
 * place the chunks as early as possible, then as late as possible, and accept only what both agree on.
 */
export function place(
  search: Search,
  chunks: readonly Chunk[],
  strict: boolean,
): { placements: Placement[]; misses: Miss[] } {
  const { file } = search;
  let anchors: Anchors | undefined;
  const findAnchors = () => {
    anchors ??= new Anchors(
      search.foldedFile,
      chunks.flatMap((chunk) => chunk.anchors),
      strict,
    );
    return anchors;
  };
  const scene: Scene = { search, strict, anchors: findAnchors };

  const steps: Step[] = [];
  const appended: Placement[] = [];
  const misses: Miss[] = [];
  chunks.forEach((chunk, index) => {
    const target = targetOf(chunk, index);
    if (!target.changes && chunk.anchors.length === 0 && target.old.every((line) => line.text.trim() === "")) return;
    const unplaced = chunk.anchors.length === 0 && chunk.startLine === undefined;
    if (target.old.length === 0 && (chunk.endOfFile || (unplaced && steps.length + misses.length === 0))) {
      appended.push({ target, start: file.count, tolerance: "exact", reordered: false });
      return;
    }
    const previous = steps.at(-1);
    const fits = findFits(scene, target, previous ? previous.early + previous.target.old.length : 0);
    const step = isMiss(fits) ? fits : earliest(fits, steps, strict);
    if (isMiss(step)) misses.push(step);
    else steps.push(step);
  });

  placeLate(steps);
  const disordered = steps.some((step) => step.gap === undefined);
  const placements: Placement[] = [];
  steps.forEach((step, index) => {
    const doubt = step.target.changes && rivals(file, step, steps[index - 1], steps[index + 1], { disordered, strict });
    if (doubt) misses.push({ kind: "ambiguous", target: step.target, starts: doubt });
    else
      placements.push({
        target: step.target,
        start: step.early,
        tolerance: step.tolerance,
        reordered: step.gap === undefined,
      });
  });

  const all = placements.concat(appended);
  for (const placement of all) {
    const start = alreadyApplied(search, placement);
    if (start !== undefined) misses.push({ kind: "applied", target: placement.target, start });
  }
  return { placements: all, misses: misses.concat(overlaps(placements)) };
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
  const stepAt = ({ starts, tolerance, target }: Fit, early: number, gap: number | undefined): Step => {
    return { target, starts, tolerance, early, late: early, gap };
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
    step.late = step.starts[firstAtLeast(step.starts, latest + 1) - 1] as number;
    latest = step.gap === undefined ? Number.POSITIVE_INFINITY : step.late - step.gap;
  }
}

/** The places between which a changing chunk is still free, if it is. */
function rivals(
  file: Lines,
  step: Step,
  previous: Step | undefined,
  next: Step | undefined,
  { disordered, strict }: { disordered: boolean; strict: boolean },
): readonly number[] | undefined {
  const { starts, early, late } = step;
  if (starts.length === 1) return undefined;
  // Once one chunk is out of order, order is evidence only for a chunk with an ordered neighbour on each side.
  const orderHolds = !disordered || (previous !== undefined && next?.gap !== undefined);
  if (early === late && orderHolds) return undefined;

  const index = firstAtLeast(starts, early);
  if (previous && !strict) {
    const second = early === late ? undefined : starts[index + 1];
    const closing = closingLine(file, previous.early, previous.early + previous.target.old.length, second ?? early);
    if (early <= closing && (second === undefined || second > closing)) return undefined;
  }
  return orderHolds && starts.length < 1000 ? starts.slice(index, firstAtLeast(starts, late) + 1) : starts;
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
