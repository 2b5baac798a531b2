// Adds up the evidence about one place: from the chunk's text, from its header, and from the other chunks.
import type { Flaw, Match, Target } from "../target.js";
import { DOUBT } from "./doubt.js";
import { weighHeader } from "./header.js";
import { leadDoubt } from "./lead.js";
import { leastDistance } from "./order.js";
import type { Candidate, Situation } from "./situation.js";
import type { TextEvidence } from "./text.js";

/** An exact match whose lines have not been counted. It proves nothing against its header. */
const EXACT: TextEvidence = { tolerance: "exact", doubt: 0, stale: 0, support: 0 };

/** `hasRivals` is false for a chunk's only exact match, which needs nothing to tell it from another. */
export function weigh(situation: Situation, target: Target, match: Match, text = EXACT, hasRivals = true): Candidate {
  const { file, claims, strict, lostPointer } = situation;
  const { start, end, edits, rows, isResult } = match;
  const header = weighHeader(situation, target, match);
  const order = weighOrder(situation, target, match, hasRivals);
  const other = claims.rivalOf(target, match);
  // An empty line after a chunk may be context or spacing. It never chooses a place, but it can cast doubt on one.
  const lacksBlank = hasRivals && target.chunk.blankAfter && end < file.count && !file.isBlank(end);
  const doubt =
    text.doubt +
    header.doubt +
    (header.overridesOrder ? 0 : order.doubt) +
    (other ? DOUBT.taken : 0) +
    (lacksBlank ? DOUBT.noBlankAfter : 0);

  // Where the chunk contradicts the file, enough of it must match to show that this is the place all the same.
  const unproven =
    text.stale + (header.isOutsideAnchor ? DOUBT.outsideAnchor : 0) + (lostPointer ? DOUBT.lostPointer : 0);
  const flawOf = (): Flaw | undefined => {
    if (target.chunk.endOfFile && end !== file.count) return { kind: "not-at-end" };
    if (header.isOutsideAnchor && (strict || unproven > text.support)) return { kind: "outside-anchor" };
    if (unproven > text.support) return { kind: "unproven" };
    if (strict && order.isBehind && !header.overridesOrder) return { kind: "out-of-order" };
    return other && { kind: "overlap", other };
  };
  const flaw = match.flaw ?? text.flaw ?? flawOf();
  return {
    start,
    end,
    edits,
    rows,
    isResult,
    flaw,
    doubt,
    tolerance: text.tolerance,
    reordered: order.isBehind,
    anchor: header.anchor,
  };
}

function weighOrder(situation: Situation, target: Target, match: Match, hasRivals: boolean) {
  const { previous, room, strict } = situation;
  const { anchors, endOfFile, startLine } = target.chunk;
  const takesLead = !strict && !endOfFile && !startLine && anchors.length === 0;
  const crowdsNext = match.start > room.latest ? room.disorder : 0;
  let best = { doubt: previous.length > 0 ? Number.POSITIVE_INFINITY : crowdsNext, isBehind: false };
  for (const before of previous) {
    const isBehind =
      match.start < Math.min(before.match.end, before.match.start + leastDistance(before.target, target));
    const shares = match.start < before.match.end ? DOUBT.sharesContext : 0;
    const isLed = takesLead && (hasRivals || before.target.changes.length === 0);
    const lead = isLed ? leadDoubt(situation, before, target, match) : 0;
    const doubt = before.doubt + (isBehind ? room.disorder : shares + crowdsNext) + lead;
    if (doubt < best.doubt) best = { doubt, isBehind };
  }
  return best;
}
