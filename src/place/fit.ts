import { firstAtLeast } from "../text/lines.js";
import type { Anchors } from "./anchors.js";
import { opensBlock } from "./blocks.js";
import { addsWords, resultAt } from "./retries.js";
import type { Search } from "./search.js";
import { forgiveStaleContext, withoutLastBlank } from "./stale.js";
import type { Fit, Miss, Target } from "./target.js";
import { ENOUGH_EVIDENCE, isSubstantial, LADDER, type Rung } from "./tolerance.js";

export interface Scene {
  readonly search: Search;
  readonly anchors: () => Anchors;
  readonly strict: boolean;
}

/** Where one chunk could go, whatever the others need. `ahead` is a looser fit that, unlike the best, is not behind the cursor. */
export type Fits = { readonly best: Fit; readonly ahead?: Fit } | Miss;

export function findFits(scene: Scene, target: Target, cursor: number): Fits {
  const { search, strict } = scene;
  const { anchors, startLine } = target.chunk;
  const lostAnchor = anchors.find((_, index) => scene.anchors().resolve(anchors.slice(0, index + 1)).length === 0);
  if (lostAnchor !== undefined) return missOrApplied(search, { kind: "no-anchor", target, anchor: lostAnchor });
  if (target.old.length === 0) return fitInsertion(scene, target);

  let best: Fit | undefined;
  let excluded: Miss | undefined;
  for (const rung of strict ? LADDER.slice(0, 1) : LADDER) {
    const narrowed = narrow(
      scene,
      { target, starts: search.starts(target.index, "old", rung), tolerance: rung },
      cursor,
    );
    if ("kind" in narrowed) {
      if (narrowed.kind === "applied") return narrowed;
      excluded ??= narrowed;
    } else if (narrowed.starts.length > 0) {
      best ??= narrowed;
      const last = narrowed.starts.at(-1) as number;
      // Sharing context with the chunk before is not being behind it.
      if (last + target.lead >= cursor || last + 1 === startLine)
        return best === narrowed ? { best } : { best, ahead: narrowed };
    }
  }
  if (best) return { best };

  const miss = missOrApplied(search, excluded ?? { kind: "missing", target, cursor });
  if (miss.kind !== "missing" || strict) return miss;
  const forgiven = forgiveStaleContext(search, target) ?? withoutLastBlank(search, target);
  const narrowed = forgiven && narrow(scene, forgiven, cursor);
  if (!narrowed) return miss;
  return "kind" in narrowed ? narrowed : { best: narrowed };
}

function missOrApplied(search: Search, miss: Miss): Miss {
  const start = resultAt(search, miss.target, "typography");
  return start === undefined ? miss : { kind: "applied", target: miss.target, start };
}

/** Keeps the places that the chunk's End of File, line number and anchors allow. */
function narrow(scene: Scene, fit: Fit, cursor: number): Fit | Miss {
  const { target, starts } = fit;
  const { anchors, endOfFile, startLine } = target.chunk;
  if (starts.length === 0) return fit;
  const only = (start: number): Fit => ({ ...fit, starts: [start] });

  const atEnd = scene.search.file.count - target.old.length;
  const endsFile = endOfFile || target.lines.some((line) => line.ending === "");
  if (endsFile && starts.at(-1) === atEnd) return only(atEnd);
  if (endOfFile) return { kind: "not-at-end", target, starts };
  if (startLine !== undefined && starts[firstAtLeast(starts, startLine - 1)] === startLine - 1)
    return only(startLine - 1);
  return anchors.length > 0 ? narrowByAnchors(scene, fit, cursor) : fit;
}

function narrowByAnchors(scene: Scene, fit: Fit, cursor: number): Fit | Miss {
  const { search, strict } = scene;
  const { target, starts } = fit;
  const anchors = scene.anchors();
  const anchorLines = anchors.resolve(target.chunk.anchors);
  let led = anchors.firstFromEach(anchorLines, starts, 0, cursor);
  if (led.length === 0) led = anchors.firstFromEach(anchorLines, starts, 0, 0);

  const [first] = led;
  if (first !== undefined) {
    // An anchor such as "[server]" opens no block that would keep a second sending from the next section's twin.
    const anchor = anchorLines[firstAtLeast(anchorLines, first + 1) - 1] as number;
    const open = fit.tolerance !== "stale-context" && addsWords(target) && !opensBlock(search.file, anchor);
    const results = open ? search.starts(target.index, "new", fit.tolerance as Rung) : [];
    const result = results[firstAtLeast(results, Math.max(anchor, cursor))];
    return result !== undefined && result < first
      ? { kind: "applied", target, start: result }
      : { ...fit, starts: led };
  }

  // The only match outweighs a careless anchor if it holds that anchor itself, or is evidence enough alone.
  const start = starts[0] as number;
  const holdsAnchor =
    (anchorLines[firstAtLeast(anchorLines, start)] ?? Number.POSITIVE_INFINITY) < start + target.old.length;
  const distinctive = !strict && target.old.filter((line) => isSubstantial(line.text)).length >= ENOUGH_EVIDENCE;
  const applied = resultAt(search, target, "typography") !== undefined;
  return starts.length === 1 && (holdsAnchor || (distinctive && !applied))
    ? fit
    : { kind: "outside-anchor", target, starts };
}

/** A chunk of added lines alone. `place` deals with those that go to the end of the file. */
function fitInsertion(scene: Scene, target: Target): Fits {
  const { anchors, startLine = 0 } = target.chunk;
  const numbered = startLine >= 1 && startLine <= scene.search.file.count + 1 ? [startLine - 1] : [];
  const anchored =
    anchors.length > 0
      ? scene
          .anchors()
          .resolve(anchors)
          .map((line) => line + 1)
      : [];
  const starts = anchored.length === 0 || anchored.includes(startLine - 1) ? numbered : anchored;
  return starts.length > 0 ? { best: { target, starts, tolerance: "exact" } } : { kind: "bare-insertion", target };
}
