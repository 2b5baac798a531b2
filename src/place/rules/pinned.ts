// Where each change goes once a chunk is aligned, and whether its neighbours pin it there.
import type { ChunkLine } from "../../patch/patch.js";
import type { Lines } from "../../text/lines.js";
import { closes, depthOf, nextFilled, previousFilled } from "../search/blocks.js";
import { ALIKE, isSubstantial, likenessAt, NEARLY_THE_SAME } from "../search/spelling.js";
import {
  type Change,
  type Edit,
  type Flaw,
  isBlank,
  isMatched,
  isStale,
  type Match,
  type Row,
  type Target,
} from "../target.js";

const BLANK: ChunkLine = { kind: "added", text: "" };

export function alignedMatch(file: Lines, target: Target, rows: readonly Row[]): Match {
  const edits: Edit[] = [];
  // In a chunk that changes nothing, a line that the file lacks is likely the change, without its "+".
  const isLacking = (row: Row) =>
    !isMatched(row) && isSubstantial(row.text) && !passesFor(file, row, row.line, NEARLY_THE_SAME);
  const lacking = target.changes.length === 0 ? rows.findIndex(isLacking) : -1;
  let flaw: Flaw | undefined = lacking < 0 ? undefined : { kind: "differs", at: lacking };
  for (const change of target.changes) {
    const removed = rows.slice(change.from, change.to).filter((row) => !(row.fit === "absent" && isBlank(row)));
    const pinned =
      removed.length > 0 ? pinRemoval(file, rows, change, removed) : pinInsertion(file, target, rows, change);
    if ("kind" in pinned) flaw ??= pinned;
    else edits.push(pinned);
  }
  return { start: (rows[0] as Row).line, end: (rows.at(-1) as Row).end, rows, edits, flaw };
}

/** Whether the file has more than blank lines between two rows. */
export const skipsText = (file: Lines, above: Row, below: Row): boolean => nextFilled(file, above.end - 1) < below.line;

const passesFor = (file: Lines, { text }: { readonly text: string }, line: number, least: number): boolean =>
  line >= 0 && line < file.count && likenessAt(file, text, line) >= least;

/**
 * Mends removed list items that were written with one dash for two, where the change shows that they are not context:
 *
 *     -- [ ] wash      written rightly, so lines are being replaced here
 *     - [ ] dry        the file has "- [ ] dry", and a new version of it is added
 *     +- [x] wash
 *     +- [x] dry
 */
export function withListDashes(file: Lines, { changes }: Target, rows: readonly Row[]): Row[] {
  const mended = [...rows];
  for (const { from, to, added } of changes) {
    if (added.length < to - from || !rows.slice(from, to).some((row) => isMatched(row) && row.text.startsWith("-")))
      continue;
    for (let at = from; at < to; at++) {
      const row = rows[at] as Row;
      const versions = [added[at - from], added.at(at - to)] as ChunkLine[];
      if (
        row.fit === "differs" &&
        file.text(row.line) === `-${row.text}` &&
        versions.some((it) => passesFor(file, it, row.line, NEARLY_THE_SAME))
      )
        mended[at] = { ...row, text: `-${row.text}`, fit: "typography" };
    }
  }
  return mended;
}

/** Removed lines pin a change themselves, but only if they all match and no unseen line lies among or beside them. */
function pinRemoval(file: Lines, rows: readonly Row[], change: Change, removed: readonly Row[]): Edit | Flaw {
  const { from, to, added } = change;
  const differing = removed.find((row) => !isMatched(row));
  if (differing) return { kind: "differs", at: rows.indexOf(differing) };
  const [line, end] = [(removed[0] as Row).line, (removed.at(-1) as Row).end];
  // Unseen lines beside the removed ones may belong with them, unless those start a paragraph or end a block.
  const startsApart = line === 0 || file.isBlank(line - 1);
  const endsApart = closes(file, end - 1) && depthOf(file, end - 1) === depthOf(file, line);
  const [first, last] = [startsApart ? from + 1 : from, Math.min(endsApart ? to - 1 : to, rows.length - 1)];
  for (let at = Math.max(1, first); at <= last; at++) {
    const [above, below] = [rows[at - 1] as Row, rows[at] as Row];
    if (!isStale(above) && !isStale(below) && skipsText(file, above, below)) return { kind: "skips", at };
  }
  // A line that the file lacks, just where additions go, may be one that lost its "+".
  const below = rows[to];
  if (below && isStale(below) && !passesFor(file, below, nextFilled(file, end - 1), ALIKE))
    return { kind: "differs", at: to };
  return { change, line, removed: end - line, added };
}

/** The nearest old line on one side of an insertion that is not blank context, and how many blanks come before it. */
function neighbour(target: Target, rows: readonly Row[], first: number, step: 1 | -1) {
  let at = first;
  while (rows[at] && target.old[at]?.kind === "context" && isBlank(rows[at] as Row)) at += step;
  return { at, row: rows[at], blanks: Math.abs(at - first) };
}

/** An insertion is pinned by a matched neighbour, as long as the one on its other side does not contradict that. */
function pinInsertion(file: Lines, target: Target, rows: readonly Row[], change: Change): Edit | Flaw {
  const above = neighbour(target, rows, change.from - 1, -1);
  const below = neighbour(target, rows, change.to, 1);
  const holds = (row: Row | undefined): row is Row =>
    row !== undefined && (isMatched(row) || (row.fit === "differs" && passesFor(file, row, row.line, NEARLY_THE_SAME)));

  // The run of blank file lines in which the insertion lies, from `top` up to `bottom`.
  let top: number;
  if (holds(above.row)) top = above.row.end;
  else if (holds(below.row)) top = previousFilled(file, below.row.line) + 1;
  else if (file.count === 0) top = 0;
  else return { kind: "differs", at: Math.max(0, above.row ? above.at : Math.min(below.at, rows.length - 1)) };
  const bottom =
    holds(below.row) && below.row.line < nextFilled(file, top - 1) ? below.row.line : nextFilled(file, top - 1);
  if (holds(below.row) && below.row.line !== bottom) return { kind: "skips", at: below.at };

  const spare = bottom - top - above.blanks - below.blanks;
  for (const [{ row, at, blanks }, line] of [
    [above, top - 1],
    [below, bottom],
  ] as const) {
    // Straight beside the added lines, a line that the file lacks may be an addition without its "+".
    const isApart = blanks > 0 && spare >= 0;
    if (row && !holds(row) && !isApart && !passesFor(file, row, line, ALIKE)) return { kind: "differs", at };
  }

  const edit = (line: number, added = change.added): Edit => ({ change, line, removed: 0, added });
  if (spare >= 0) {
    if (spare === 0 || !below.row) return edit(top + above.blanks);
    if (!above.row) return edit(bottom - below.blanks);
    // The chunk skipped blank lines. They belong on the side where it shows none.
    const [first, last] = [change.added[0], change.added.at(-1)];
    if (above.blanks > 0 || (last && isBlank(last))) return edit(bottom - below.blanks);
    return below.blanks > 0 || (first && isBlank(first)) ? edit(top) : { kind: "skips", at: below.at };
  }

  // Blank context that the file lacks is wanted there, unless it is only the chunk's edge.
  const kept = above.row ? Math.min(above.blanks, bottom - top) : Math.max(0, bottom - top - below.blanks);
  const lacking = (row: Row | undefined, count: number): ChunkLine[] => Array(row ? Math.max(0, count) : 0).fill(BLANK);
  const before = lacking(above.row, above.blanks - kept);
  const after = lacking(below.row, below.blanks - (bottom - top - kept));
  // That edge says that a block ends here. If the file goes on at a greater depth, the lines would cut it in two.
  const depth = change.added.find((line) => !isBlank(line))?.text.search(/\S/) ?? Number.POSITIVE_INFINITY;
  if (!(above.row && below.row) && bottom < file.count && depthOf(file, bottom) > depth)
    return { kind: "differs", at: above.row ? rows.length - 1 : 0 };
  return edit(top + kept, [...before, ...change.added, ...after]);
}
