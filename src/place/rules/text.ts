// What a chunk's own lines say for and against a place.
import type { Lines } from "../../text/lines.js";
import type { Wanted } from "../search/align.js";
import { depthOf, nextFilled } from "../search/blocks.js";
import { ALIKE, isSubstantial, likenessAt, startOf } from "../search/spelling.js";
import { type Flaw, isBlank, isMatched, type Row, SPELLINGS, type Tolerance } from "../target.js";
import { DOUBT, SUPPORT } from "./doubt.js";
import { skipsText } from "./pinned.js";

/** A line that the file has no more often than this tells a place. */
const MAX_RARE = 3;

export interface TextEvidence {
  readonly tolerance: Tolerance;
  readonly doubt: number;
  /** The part of the doubt that comes from lines which are stale or skipped. `support` must cover it. */
  readonly stale: number;
  readonly support: number;
  readonly flaw?: Flaw | undefined;
}

/** What one row, or the gap above it, adds to the evidence. */
interface Finding {
  /** The spelling that it needs, or nothing if it is stale. */
  readonly spelling?: (typeof SPELLINGS)[number];
  readonly stale?: number;
  readonly doubt?: number;
  readonly support?: number;
  readonly flaw?: Flaw | false;
}

export function weighText(file: Lines, wanted: Wanted, rows: readonly Row[], strict: boolean): TextEvidence {
  const isFirm = (row: Row) => isMatched(row) && !isBlank(row);
  const firm = { first: rows.findIndex(isFirm), last: rows.findLastIndex(isFirm) };
  let [loosest, stale, doubt, support, isWhole] = [0, 0, 0, 0, true];
  let flaw: Flaw | undefined;
  rows.forEach((row, at) => {
    const gap = weighGap(file, wanted, rows, at);
    for (const finding of [
      gap ?? {},
      isMatched(row) ? weighMatched(wanted, row, at) : weighStale(file, wanted, rows, at, firm),
    ]) {
      loosest = Math.max(loosest, SPELLINGS.indexOf(finding.spelling ?? "exact"));
      stale += finding.stale ?? 0;
      doubt += finding.doubt ?? 0;
      support += finding.support ?? 0;
      flaw ??= finding.flaw || undefined;
    }
    isWhole &&= !gap && isMatched(row);
    if (strict && (gap || row.fit !== "exact")) flaw ??= { kind: gap ? "skips" : "differs", at };
  });
  const spelling = SPELLINGS[loosest] ?? "exact";
  return {
    tolerance: isWhole ? spelling : "stale-context",
    doubt: doubtAbout(spelling) + stale + doubt,
    stale,
    support,
    flaw,
  };
}

function doubtAbout(spelling: (typeof SPELLINGS)[number]): number {
  if (spelling === "exact" || spelling === "trailing-space") return 0;
  return spelling === "indentation" ? DOUBT.indentation : DOUBT.spelling;
}

const copiesOf = ({ pass, ids }: Wanted, at: number): number => pass.linesWithId(ids[at] as number).length;

function weighMatched(wanted: Wanted, row: Row, at: number): Finding {
  const copies = isSubstantial(row.text) ? copiesOf(wanted, at) : Number.POSITIVE_INFINITY;
  const support = copies <= 1 ? SUPPORT.unique : copies <= MAX_RARE ? SUPPORT.rare : SUPPORT.common;
  return { spelling: row.fit as Finding["spelling"] & string, support: isBlank(row) ? 0 : support };
}

function weighStale(
  file: Lines,
  wanted: Wanted,
  rows: readonly Row[],
  at: number,
  firm: { first: number; last: number },
): Finding {
  const row = rows[at] as Row;
  if (isBlank(row)) return { doubt: DOUBT.blankLine };
  if (!isSubstantial(row.text) && wanted.lines[at]?.kind === "context") return { stale: DOUBT.staleLine };
  const alike = row.fit === "absent" ? 0 : likenessAt(file, row.text, row.line);
  // "def purge_trash(db):" is no slip for "def purge_drafts(db):" in a file that has both.
  const copies = copiesOf(wanted, at);
  const standsElsewhere = copies > 0 && copies <= MAX_RARE && wanted.pass.idOfLine[row.line] !== wanted.ids[at];
  // Below the first matched line, one that takes the place of no other may be an addition without its "+".
  const replacesOne =
    alike >= ALIKE || (at < firm.last && [rows[at - 1], row, rows[at + 1]].some((it) => it?.fit === "differs"));
  return {
    spelling: alike >= ALIKE && row.text.search(/\S/) !== depthOf(file, row.line) ? "indentation" : "exact",
    stale: DOUBT.staleLine + DOUBT.unlikeLine * (1 - alike),
    doubt: standsElsewhere && wanted.lines[at]?.kind === "context" ? DOUBT.standsElsewhere : 0,
    flaw: (standsElsewhere || (at > firm.first && !replacesOne)) && { kind: "differs", at },
  };
}

/** Undefined if the chunk skips no file lines above this row. */
function weighGap(file: Lines, { pass, ids }: Wanted, rows: readonly Row[], at: number): Finding | undefined {
  const [above, below] = [rows[at - 1], rows[at] as Row];
  if (!above || above.end === below.line) return undefined;
  if (!skipsText(file, above, below)) return { doubt: DOUBT.blankLine };

  // The place that was meant may lie in the gap, if that has one of the chunk's own lines or leads into another block.
  const areFilled = [above, below].every((row) => isMatched(row) && !isBlank(row));
  const outside = areFilled ? Math.min(depthOf(file, above.line), depthOf(file, below.line) - 1) : -1;
  let hidesRival = false;
  for (let line = nextFilled(file, above.end - 1); line < below.line && !hidesRival; line = nextFilled(file, line)) {
    const id = pass.idOfLine[line] as number;
    hidesRival = depthOf(file, line) <= outside || (id > 0 && isSubstantial(startOf(file, line)) && ids.includes(id));
  }
  return { stale: DOUBT.skippedLines + below.line - above.end, flaw: hidesRival && { kind: "skips", at } };
}
