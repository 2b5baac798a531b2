// Carries a change over to a file that has been edited since: a three-way merge by lines, which refuses rather than guesses.
// Of the file as it was, only excerpts around the change need be known.
import { certainPartners, NO_PARTNER } from "./certain-partners.js";
import type { Excerpt } from "./excerpts.js";
import { IntactExcerpts } from "./intact-excerpts.js";
import { landmarks } from "./line-diff.js";
import { countLines, lineSplices, nextLine } from "./line-splices.js";
import { firstAtLeast } from "./lines.js";
import { type Splice, Splices } from "./splice.js";

/** The file that a change was made for. */
export interface Base {
  readonly size: number;
  /** In order. Each splice of the change lies inside one. */
  readonly excerpts: readonly Excerpt[];
}

/** A part of the change that meets a later edit. */
export interface Conflict {
  /** The lines that it expected. Empty where it only adds lines. */
  readonly expected: Buffer;
  /** The lines that are there now, and the 1-based number of the first. Absent if the place cannot be told. */
  readonly found?: { readonly line: number; readonly bytes: Buffer };
}

export interface Rebased {
  /** For the file as it is now, without the parts that are made already. Of no use if there are conflicts. */
  readonly splices: Splices;
  /** The first few. */
  readonly conflicts: readonly Conflict[];
}

/** A splice of whole lines. `first` and `end` count the base's known lines. */
interface Hunk {
  readonly excerpt: Excerpt;
  readonly splice: Splice;
  readonly first: number;
  readonly end: number;
}

type Bounds = [number, number, number, number];

// Equal lines have equal ids. These ids stand for no line.
const [NEW_LINE, GAP, TOP, BOTTOM] = [-1, -2, -3, -4];
const LF = 10;
const MAX_CONFLICTS = 3;

export function rebase(change: Splices, base: Base, now: Buffer): Rebased {
  const [first] = base.excerpts;
  const isMade = first?.bytes.length === base.size && Buffer.concat(change.apply(first.bytes)).equals(now);
  if (isMade) return { splices: Splices.NONE, conflicts: [] };

  const merge = new Merge(change, base, now);
  const splices: Splice[] = [];
  const conflicts: Conflict[] = [];
  for (const hunk of merge.hunks) {
    const placed = merge.place(hunk);
    if (placed && placed.start >= (splices.at(-1)?.end ?? 0)) splices.push(placed);
    else if (!merge.isMade(hunk)) conflicts.push(merge.conflictAt(hunk));
    if (conflicts.length === MAX_CONFLICTS) break;
  }
  return { splices: new Splices(splices), conflicts };
}

class Merge {
  readonly hunks: Hunk[] = [];
  /** The places in `oldIds` that stand for unknown lines. */
  private readonly gaps: number[] = [];
  private readonly oldIds: Int32Array;
  private readonly newIds: Int32Array;
  /** Where each of `newIds` starts in the file. */
  private readonly offsets: Int32Array;
  /** Lines that occur once on each side, and in the same order. TOP and BOTTOM are two of them. */
  private readonly landmarks: { readonly old: number[]; readonly now: number[] };
  /** By the landmarks at the ends of a stretch, the partners of its lines. Undefined for one with a gap in it. */
  private readonly stretches = new Map<string, Int32Array | undefined>();
  private readonly intact: IntactExcerpts;

  constructor(
    change: Splices,
    base: Base,
    private readonly now: Buffer,
  ) {
    this.intact = new IntactExcerpts(base.size, now);
    const ids = new Map<string, number>();
    const oldIds = [TOP];
    let [known, next] = [0, 0];
    for (const excerpt of base.excerpts) {
      const { bytes } = excerpt;
      if (excerpt.start > known) this.gaps.push(oldIds.push(GAP) - 1);
      known = excerpt.end;
      const [firstLine, starts] = [oldIds.length, [] as number[]];
      for (let at = 0; at < bytes.length; at = nextLine(bytes, at)) {
        const text = bytes.toString("latin1", at, nextLine(bytes, at));
        oldIds.push(ids.getOrInsert(text, ids.size));
        starts.push(at);
      }
      const from = next;
      while ((change.list[next]?.end ?? Number.POSITIVE_INFINITY) <= excerpt.end) next++;
      const inside = new Splices(change.list.slice(from, next)).shifted(-excerpt.start);
      const lineAt = (offset: number) => firstLine + firstAtLeast(starts, offset);
      for (const splice of lineSplices(bytes, inside).list)
        this.hunks.push({ excerpt, splice, first: lineAt(splice.start), end: lineAt(splice.end) });
    }
    if (base.size > known) this.gaps.push(oldIds.push(GAP) - 1);
    this.oldIds = Int32Array.from([...oldIds, BOTTOM]);

    const count = countLines(now) + 2;
    this.newIds = new Int32Array(count).fill(TOP, 0, 1).fill(BOTTOM, -1);
    this.offsets = new Int32Array(count).fill(now.length, -1);
    for (let line = 1, at = 0; at < now.length; line++) {
      this.offsets[line] = at;
      const end = nextLine(now, at);
      this.newIds[line] = ids.get(now.toString("latin1", at, end)) ?? NEW_LINE;
      at = end;
    }
    const pairs = landmarks(this.oldIds, this.newIds);
    this.landmarks = { old: pairs.map(([line]) => line), now: pairs.map(([, line]) => line) };
  }

  /** The hunk's splice in the file as it is now, unless a later edit meets it. */
  place(hunk: Hunk): Splice | undefined {
    const { start, end, bytes } = hunk.splice;
    const at = this.isPinned(hunk) ? this.offsetByLines(hunk) : this.intact.offsetOf(hunk.excerpt, hunk.splice);
    if (at === undefined) return undefined;
    // A last line without a line break would be joined to what has been added after it.
    const joins = bytes.length > 0 && bytes.at(-1) !== LF && at + end - start < this.now.length;
    return joins ? undefined : { start: at, end: at + end - start, bytes };
  }

  /** Whether somebody has made this very change already. */
  isMade(hunk: Hunk): boolean {
    if (!this.isPinned(hunk)) return false;
    const partner = this.partnersAround(hunk);
    const [above, below] = [partner(hunk.first - 1), partner(hunk.end)];
    return above !== NO_PARTNER && below !== NO_PARTNER && this.lines(above + 1, below).equals(hunk.splice.bytes);
  }

  conflictAt(hunk: Hunk): Conflict {
    const expected = hunk.excerpt.bytes.subarray(hunk.splice.start, hunk.splice.end);
    const partner = this.partnersAround(hunk);
    const nearest = (from: number, step: number): number => {
      let line = from;
      while (this.oldIds[line] !== GAP && partner(line) === NO_PARTNER) line += step;
      return partner(line);
    };
    const [above, below] = [nearest(hunk.first - 1, -1), nearest(hunk.end, 1)];
    if (above === NO_PARTNER || below === NO_PARTNER) return { expected };
    return { expected, found: { line: above + 1, bytes: this.lines(above + 1, below) } };
  }

  /** A line that is alone in its excerpt may have a twin in a gap. So the excerpt's far ends must be found too. */
  private isPinned({ first, end }: Hunk): boolean {
    const index = firstAtLeast(this.gaps, first);
    const [above, below] = [this.gaps[index - 1], this.gaps[index]];
    return (
      (above === undefined || this.hasLandmark(above, (above + first + 1) >> 1)) &&
      (below === undefined || this.hasLandmark((end + below) >> 1, below))
    );
  }

  private hasLandmark(from: number, to: number): boolean {
    const { old } = this.landmarks;
    return (old[firstAtLeast(old, from)] as number) < to;
  }

  private offsetByLines(hunk: Hunk): number | undefined {
    const { first, end, splice } = hunk;
    const partner = this.partnersAround(hunk);
    const head = partner(first);
    if (head === NO_PARTNER) return undefined;
    const follows = (line: number) => partner(line) === head + line - first;
    for (let line = first; line < end; line++) if (!follows(line)) return undefined;
    const at = this.offsets[head] as number;
    const [keptAbove, keptBelow] = [follows(first - 1), follows(end)];
    if (keptAbove && keptBelow) return at;

    // An edit touches the hunk. A "}" may be there by chance, so the hunk needs a line that is found nowhere else.
    if (!this.hasLandmark(first, end)) return undefined;
    // And if that edit put the hunk's new lines beside its old ones, they would come twice.
    const { length } = splice.bytes;
    const standsAt = (offset: number) =>
      length > 0 && offset >= 0 && this.now.subarray(offset, offset + length).equals(splice.bytes);
    const repeats = (!keptAbove && standsAt(at - length)) || (!keptBelow && standsAt(at + splice.end - splice.start));
    return repeats ? undefined : at;
  }

  /**
   * For each line near a hunk, the line of the file that it certainly is. Landmarks in or beside the hunk are not taken
   * on trust: such a line may have been removed here, and written again elsewhere.
   */
  private partnersAround({ first, end }: Hunk): (line: number) => number {
    const { old, now } = this.landmarks;
    const upper = Math.max(0, firstAtLeast(old, first - 1) - 1);
    const lower = Math.min(old.length - 1, firstAtLeast(old, end + 1));
    const [oldTop, oldBottom, top, bottom] = [old[upper], old[lower], now[upper], now[lower]] as Bounds;
    const partners = this.stretches.getOrInsertComputed(`${upper} ${lower}`, () => {
      const [before, after] = [this.oldIds.subarray(oldTop + 1, oldBottom), this.newIds.subarray(top + 1, bottom)];
      return before.includes(GAP) ? undefined : certainPartners(before, after);
    });
    return (line) => {
      if (line === oldTop || line === oldBottom) return line === oldTop ? top : bottom;
      const partner = partners?.[line - oldTop - 1] ?? NO_PARTNER;
      return partner === NO_PARTNER ? partner : top + 1 + partner;
    };
  }

  private lines(from: number, to: number): Buffer {
    return this.now.subarray(this.offsets[from], this.offsets[to]);
  }
}
