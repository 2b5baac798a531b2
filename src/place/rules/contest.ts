// One question for every chunk: is one place clearly the best?
import { firstAtLeast, type Lines } from "../../text/lines.js";
import { loosePass, nearRows, rowsFrom, sample, wantedOf } from "../search/candidates.js";
import type { Pass } from "../search/search.js";
import { isSubstantial, likenessAt, NEARLY_THE_SAME } from "../search/spelling.js";
import { isMatched, isStale, type Match, type Row, type Target, wholeMatch } from "../target.js";
import { DOUBT, MARGIN } from "./doubt.js";
import { namedLines } from "./header.js";
import { alignedMatch, skipsText, withListDashes } from "./pinned.js";
import type { Candidate, Situation } from "./situation.js";
import { weighText } from "./text.js";
import { weigh } from "./weigh.js";

/** How far below a mark a near match is sought by its words. */
export const NEAR_LINES = 300;
export const MAX_MARKS = 8;

/** The best place for a chunk, and then its rivals: all that come within MARGIN of it. */
export function contenders(situation: Situation, target: Target): Candidate[] {
  const starts = sample(situation.search.at("exact").starts(target), () => marksOf(situation, target));
  const exact = starts.map((start) =>
    weigh(situation, target, wholeMatch(target, start), undefined, starts.length > 1),
  );
  // An exact match, in order and where its header says, is not second-guessed. So an exact patch needs just one pass.
  if (exact.some(({ doubt, flaw }) => doubt <= DOUBT.apart && !flaw)) return closest(exact);

  const pass = loosePass(situation.search, target);
  const marks = marksOf(situation, target);
  const matches = looseMatches(situation, target, pass, starts, marks);
  // Where the new lines stand, the chunk may have been applied already. That is weighed like any other place.
  const results = resultMatches(situation, target, pass, marks).filter(
    (result) => !matches.some((match) => stillStands(situation.file, target, match, result)),
  );
  const isSpent = (match: Match) => results.some((result) => (match.flaw ? overlap : coincide)(match, result));
  const candidates = [...matches.filter((match) => !isSpent(match)), ...results];
  const [best, ...rivals] = closest(candidates);
  if (!best) return [];
  const objections = rivals.length > 0 ? [] : candidates.filter((it) => objects(situation, target, it, best));
  return [best, ...rivals, ...objections.slice(0, 1)];
}

/** Whether a place accounts for just what the best one lacks. It is then a rival, however it fares otherwise. */
function objects({ file, previous }: Situation, { old, changes }: Target, other: Candidate, best: Candidate): boolean {
  const { rows } = other;
  if (!rows || other.isResult || overlap(other, best)) return false;
  // That a deletion's context stands together proves little, if it stands around other lines too.
  if (best.isResult) {
    const isDeletion = changes.every(({ added }) => added.length === 0);
    return isDeletion && rows.every((row, at) => old[at]?.kind === "removed" || isMatched(row));
  }
  // Only an anchor or a pointer can put a stale place before an exact one. Order and nearness are too little.
  const isNamed = best.anchor !== undefined || previous[0]?.target.changes.length === 0;
  if (best.tolerance === "stale-context" && other.tolerance === "exact" && !other.flaw) return !isNamed;
  // "def purge_trash(db):" is a slip for "def purge_trash(db, force):" before it is one for "def purge_drafts(db):".
  const alikeAt = ({ text, line, fit }: Row) => (fit === "absent" ? 0 : likenessAt(file, text, line));
  return (
    other.doubt < best.doubt + DOUBT.staleLine + DOUBT.unlikeLine &&
    rows.some((row, at) => {
      const own = best.rows?.[at];
      return (
        own && !isMatched(own) && isSubstantial(row.text) && alikeAt(row) > Math.max(NEARLY_THE_SAME, alikeAt(own))
      );
    })
  );
}

export function closest(candidates: Candidate[]): Candidate[] {
  if (candidates.length < 2) return candidates;
  const [best] = candidates.sort((a, b) => a.doubt - b.doubt || a.start - b.start);
  const close = candidates.filter(({ doubt }) => doubt < (best as Candidate).doubt + MARGIN);
  return close.filter((it, index) => !close.slice(0, index).some((better) => isSamePlace(better, it)));
}

/** Two sound alignments are one place if they make the same edits. Others are if they agree on most lines. */
function isSamePlace(a: Candidate, b: Candidate): boolean {
  if (a.isResult || b.isResult) return false;
  if (!a.flaw && !b.flaw && a.edits.length > 0) return a.edits.every(({ line }, at) => b.edits[at]?.line === line);
  const agreeing = a.rows?.filter(({ line }, at) => b.rows?.[at]?.line === line).length ?? 0;
  return 2 * agreeing > (a.rows?.length ?? 0);
}

/** The lines that the patch leads to: the end of the chunk before, the anchors from there on, and the line number. */
export function marksOf(situation: Situation, target: Target): number[] {
  const [named, { startLine }] = [namedLines(situation, target), target.chunk];
  const cursors = situation.previous.length > 0 ? situation.previous.map(({ match }) => match.end) : [0];
  const ahead = firstAtLeast(named, cursors[0] as number);
  return [
    ...(startLine ? [startLine - 1] : []),
    ...named.slice(Math.max(0, ahead - 1), ahead + MAX_MARKS / 2),
    ...cursors,
  ];
}

function looseMatches(
  situation: Situation,
  target: Target,
  pass: Pass,
  exact: readonly number[],
  marks: readonly number[],
) {
  const { search, file, strict } = situation;
  const wanted = wantedOf(pass, target, "old");
  const whole = new Set([...exact, ...sample(pass.starts(target), () => marks)]);
  const ranges = marks.slice(0, MAX_MARKS).map((from) => ({ from, to: from + NEAR_LINES }));
  const alignments = [
    ...[...whole].map((start) => rowsFrom(search, wanted, start)),
    ...nearRows(search, wanted, pass.starts(target), ranges).map((rows) => withListDashes(file, target, rows)),
  ];
  return alignments.map((rows) =>
    weigh(situation, target, alignedMatch(file, target, rows), weighText(file, wanted, rows, strict)),
  );
}

function resultMatches(situation: Situation, target: Target, pass: Pass, marks: readonly number[]): Candidate[] {
  const { search, file } = situation;
  const wanted = wantedOf(pass, target, "new");
  return (target.changes.length > 0 ? sample(pass.starts(target, "new"), () => marks) : []).map((start) => {
    const rows = rowsFrom(search, wanted, start);
    const match: Match = { start, end: start + rows.length, edits: [], rows, isResult: true };
    const text = weighText(file, wanted, rows, false);
    return weigh(situation, target, match, { ...text, doubt: text.doubt + DOUBT.result });
  });
}

const overlap = (a: Match, b: Match): boolean => a.start < b.end && b.start < a.end;
const holds = (outer: Match, inner: Match): boolean => outer.start <= inner.start && inner.end <= outer.end;
const coincide = (a: Match, b: Match): boolean => holds(a, b) || holds(b, a);

/** Whether the old lines stand at the same place as the new ones: all of them, or some that the chunk removes. */
function stillStands(file: Lines, { old }: Target, match: Candidate, result: Match): boolean {
  const { rows = [], tolerance } = match;
  const leaps = (row: Row, above?: Row) => above && !isStale(above) && !isStale(row) && skipsText(file, above, row);
  if (!coincide(match, result) || rows.some((row, at) => leaps(row, rows[at - 1]))) return false;
  const isBeside = (line: number) => line < result.start || line >= result.end;
  return (
    tolerance !== "stale-context" ||
    rows.some(
      (row, at) => old[at]?.kind === "removed" && isMatched(row) && isSubstantial(row.text) && isBeside(row.line),
    )
  );
}
