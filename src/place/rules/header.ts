// What a chunk's anchors, line number and End of File say about a place.
import { firstAtLeast, lastUpTo } from "../../text/lines.js";
import { type Blocks, depthOf } from "../search/blocks.js";
import { isMatched, type Match, type Target } from "../target.js";
import { DOUBT } from "./doubt.js";
import type { Situation } from "./situation.js";

/** A place is in a line's block, or below that and before the next definition, or neither. */
export function zoneOf(blocks: Blocks, opener: number, { start, end }: Match): "inside" | "below" | "outside" {
  if (end <= opener) return "outside";
  if (start <= opener + 1 || start < blocks.end(opener)) return "inside";
  return start <= blocks.reach(opener) ? "below" : "outside";
}

/** The lines that the chunk's innermost anchor names, or else the name after its line numbers. */
export function namedLines({ anchors }: Situation, { chunk }: Target): readonly number[] {
  const stack = chunk.anchors.length > 0 || chunk.scope === undefined ? chunk.anchors : [chunk.scope];
  return stack.length === 0 ? [] : (anchors().resolve(stack).at(-1) ?? []);
}

export interface HeaderEvidence {
  readonly doubt: number;
  /** The named line that the place lies under. */
  readonly anchor?: number | undefined;
  readonly isOutsideAnchor: boolean;
  /** Whether the header says by itself where in the file this is, whatever the order of the chunks. */
  readonly overridesOrder: boolean;
}

export function weighHeader(situation: Situation, target: Target, match: Match): HeaderEvidence {
  const { anchors, startLine, endOfFile, lines } = target.chunk;
  // A model that does not know the number writes 1, so that is no evidence for a place which is only like the chunk.
  const isNumbered = startLine === match.start + 1 && (startLine > 1 || (match.rows?.every(isMatched) ?? true));
  let doubt = startLine && !isNumbered ? DOUBT.wrongNumber : 0;
  // A note that a line has no newline says End of File too.
  if (match.end !== situation.file.count && (endOfFile || lines.some(({ ending }) => ending === "")))
    doubt += DOUBT.notAtEnd;

  const named = namedLines(situation, target);
  const under = anchorAbove(situation, target, named, match);
  // A line that opens no block is only a landmark: a place further down is less likely, but does not contradict it.
  const above = lastUpTo(named, match.start);
  const isOutsideAnchor = anchors.length > 0 && !under && (above === undefined || situation.blocks.opens(above));
  if (anchors.length > 0) doubt += !under ? DOUBT.outsideAnchor : situation.strict ? 0 : under.doubt;
  else if (named.length > 0 && !under) doubt += DOUBT.wrongName;
  // An anchor that is only above the chunk before, and is not that chunk's own, sends this one back.
  const goesBack = situation.previous.some(
    ({ match: it }) => (named.at(-1) ?? 0) < it.start && it.anchor !== under?.line,
  );
  return {
    doubt,
    anchor: under?.line,
    isOutsideAnchor,
    overridesOrder: isNumbered || (under !== undefined && goesBack && !situation.strict),
  };
}

/** Only the nearest few named lines above a place can be the one that it lies under. */
const MAX_ANCHORS_ABOVE = 4;

function anchorAbove({ file, blocks }: Situation, { chunk }: Target, lines: readonly number[], match: Match) {
  // Models often drop an anchor's indentation, so having none is no reason to pass over an earlier, indented twin.
  const depth = chunk.anchors.at(-1)?.search(/\S/) ?? 0;
  const depthCounts = lines.length > 1 && (depth > 0 || depthOf(file, lines[0] as number) === 0);
  const upTo = firstAtLeast(lines, match.end);
  let best: { line: number; doubt: number } | undefined;
  for (const line of lines.slice(Math.max(0, upTo - MAX_ANCHORS_ABOVE), upTo)) {
    const zone = zoneOf(blocks, line, match);
    const otherDepth = depthCounts && depthOf(file, line) !== depth;
    const doubt = (zone === "below" ? DOUBT.belowBlock : 0) + (otherDepth ? DOUBT.anchorAtOtherDepth : 0);
    if (zone !== "outside" && doubt <= (best?.doubt ?? doubt)) best = { line, doubt };
  }
  return best;
}
