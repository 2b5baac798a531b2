// What anchors and line numbers make of a chunk's matches.
import { firstAtLeast, type Lines, lastUpTo } from "../text/lines.js";
import type { Anchors } from "./anchors.js";
import { depthOf, nextFilled, opensBlock } from "./blocks.js";
import { resultAnywhere, resultBetween } from "./retries.js";
import type { Search } from "./search.js";
import { type Fit, isEvidenceEnough, type Miss, type Target } from "./target.js";

export interface Scene {
  readonly search: Search;
  readonly anchors: () => Anchors;
  readonly strict: boolean;
}

/** `resumeAt` is the end of the chunk before, if that has the same anchors: the search may go on from there. */
export function narrowByAnchors(scene: Scene, fit: Fit, resumeAt: number | undefined): Fit | Miss {
  const { search, strict } = scene;
  const { target, starts } = fit;
  const anchors = scene.anchors();
  for (const anchorLines of anchors.readings(target.chunk.anchors)) {
    const led = strict ? anchors.within(anchorLines, starts) : anchors.firstFromEach(anchorLines, starts, resumeAt);
    const first = led[Math.min(led.length - 1, firstAtLeast(led, resumeAt ?? 0))];
    if (first === undefined) continue;
    // Sent twice, a chunk would go on to the next twin under its anchor.
    const anchor = lastUpTo(anchorLines, first) as number;
    const result = resultBetween(search, target, Math.max(anchor, resumeAt ?? 0), first);
    return result === undefined
      ? { ...fit, starts: led, anchorLines, matches: starts }
      : { kind: "applied", target, start: result };
  }

  const anchorLines = anchors.readings(target.chunk.anchors).at(-1) ?? [];
  const [anchor = 0] = anchorLines;
  const result = resultBetween(search, target, anchor, anchors.scopeEnd(anchor) ?? search.file.count);
  if (result !== undefined) return { kind: "applied", target, start: result };

  // The only match outweighs a careless anchor if it holds that anchor, names a later block itself, or is evidence enough alone.
  const start = starts[0] as number;
  const holdsAnchor = (lastUpTo(anchorLines, start + target.old.length - 1) ?? -1) >= start;
  const { file } = search;
  const namesBlock =
    start > anchor && target.lead > 0 && depthOf(file, start) <= depthOf(file, anchor) && opensBlock(file, start);
  const distinctive = !strict && (namesBlock || isEvidenceEnough(target));
  const outweighs = holdsAnchor || (distinctive && resultAnywhere(search, target) === undefined);
  return starts.length === 1 && outweighs ? fit : { kind: "outside-anchor", target, starts };
}

/** A line number, and the name that may follow it, choose among equal matches unless they disagree. */
export function narrowByNumber(scene: Scene, fit: Fit): Fit | Miss | undefined {
  const { starts, target } = fit;
  const { startLine, scope } = target.chunk;
  if (startLine === undefined) return undefined;
  const numbered = lastUpTo(starts, startLine - 1) === startLine - 1;
  const result = numbered ? undefined : resultBetween(scene.search, target, startLine - 1, startLine);
  if (result !== undefined) return { kind: "applied", target, start: result };
  const anchors = scope !== undefined && starts.length > 1 ? scene.anchors() : undefined;
  const named = anchors?.within(anchors.readings([scope as string]).at(-1) ?? [], starts) ?? [];
  if (!numbered) return named.length > 0 ? { ...fit, starts: named } : undefined;
  return named.length === 0 || named.includes(startLine - 1) ? { ...fit, starts: [startLine - 1] } : undefined;
}

/** A chunk of added lines alone. `place` deals with those that go to the end of the file. */
export function fitInsertion(scene: Scene, target: Target): Fit | Miss {
  const { file } = scene.search;
  const { anchors, startLine = 0 } = target.chunk;
  const [anchorLines = []] = anchors.length > 0 ? scene.anchors().readings(anchors) : [];
  const numbered =
    startLine >= 1 && startLine <= file.count + 1 && (anchors.length === 0 || anchorLines.includes(startLine - 2));
  if (numbered) return { target, starts: [startLine - 1], tolerance: "exact" };
  const [only] = anchorLines;
  if (only === undefined || (anchorLines.length === 1 && splitsOpening(file, only, target)))
    return { kind: "bare-insertion", target };
  return { target, starts: scene.anchors().linesAfter(anchorLines), tolerance: "exact" };
}

/** Whether lines put straight after the anchor would come between a signature and its body, and so cannot be meant there. */
function splitsOpening(file: Lines, anchor: number, { lines }: Target): boolean {
  if (!opensBlock(file, anchor)) return false;
  const next = nextFilled(file, anchor);
  if (depthOf(file, next) <= depthOf(file, anchor)) return !/[,;}]\s*$/.test(file.text(anchor));
  if (/^\s*(?:\w+ )+\w+\(\s*$/.test(file.text(anchor))) return !lines.some(({ text }) => /,\s*(?:$|#|\/\/)/.test(text));
  const first = lines.find(({ text }) => text.trim() !== "")?.text ?? "";
  return /^\s*\w/.test(first) && first.search(/\S/) <= depthOf(file, anchor);
}
