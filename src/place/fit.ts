import { fitInsertion, narrowByAnchors, narrowByNumber, type Scene } from "./anchored.js";
import { resultAnywhere } from "./retries.js";
import type { Search } from "./search.js";
import { atEndWithoutLastBlank, forgiveStaleContext, withoutLastBlank } from "./stale.js";
import { type Fit, isMiss, type Miss, type Target } from "./target.js";
import { LADDER } from "./tolerance.js";

/** Where one chunk could go, whatever the others need. `ahead` is a looser fit that, unlike the best, is not behind the cursor. */
export type Fits = { readonly best: Fit; readonly ahead?: Fit } | Miss;

/** Where the chunk before ended, and whether it had the same anchors. */
export interface Cursor {
  readonly line: number;
  readonly sameAnchors: boolean;
}

export function findFits(scene: Scene, target: Target, cursor: Cursor): Fits {
  const { search, strict } = scene;
  const { anchors, startLine } = target.chunk;
  const lostAnchor = anchors.length > 0 ? scene.anchors().firstMissing(anchors) : undefined;
  if (lostAnchor !== undefined) return missOrApplied(search, { kind: "no-anchor", target, anchor: lostAnchor });
  if (target.old.length === 0) {
    const fit = fitInsertion(scene, target);
    return isMiss(fit) ? fit : { best: fit };
  }

  let best: Fit | undefined;
  let excluded: Miss | undefined;
  for (const fit of matchesByTolerance(scene, target)) {
    const narrowed = narrow(scene, fit, cursor);
    if (isMiss(narrowed)) {
      excluded ??= narrowed;
      continue;
    }
    best ??= narrowed;
    const last = narrowed.starts.at(-1) as number;
    // Sharing context with the chunk before is not being behind it.
    if (last + target.lead >= cursor.line || last + 1 === startLine)
      return best === narrowed ? { best } : { best, ahead: narrowed };
  }
  if (best) return { best };

  const miss = missOrApplied(search, excluded ?? { kind: "missing", target, cursor: cursor.line });
  if (miss.kind !== "missing" || strict) return miss;
  const forgiven = forgiveStaleContext(search, target) ?? withoutLastBlank(search, target);
  const narrowed = forgiven ? narrow(scene, forgiven, cursor) : miss;
  return isMiss(narrowed) ? narrowed : { best: narrowed };
}

/** Strictest first, and lazily: each rung costs a pass over the file. */
function* matchesByTolerance({ search, strict }: Scene, target: Target): Generator<Fit> {
  for (const rung of LADDER) {
    const starts = search.starts(target.index, "old", rung);
    if (starts.length > 0) yield { target, starts, tolerance: rung };
    if (strict) return;
    const atEnd = atEndWithoutLastBlank(search, target, rung);
    if (atEnd) yield atEnd;
  }
}

function missOrApplied(search: Search, miss: Miss): Miss {
  const start = resultAnywhere(search, miss.target);
  return start === undefined ? miss : { kind: "applied", target: miss.target, start };
}

/** Keeps the places that the chunk's End of File, line number and anchors allow. */
function narrow(scene: Scene, fit: Fit, cursor: Cursor): Fit | Miss {
  const { target, starts } = fit;
  const { anchors, endOfFile } = target.chunk;
  const atEnd = scene.search.file.count - target.old.length;
  const endsFile = endOfFile || target.lines.some((line) => line.ending === "");
  if (endsFile && starts.at(-1) === atEnd) return { ...fit, starts: [atEnd] };
  if (endOfFile) return { kind: "not-at-end", target, starts };
  const resumeAt = cursor.sameAnchors ? cursor.line : undefined;
  return narrowByNumber(scene, fit) ?? (anchors.length > 0 ? narrowByAnchors(scene, fit, resumeAt) : fit);
}
