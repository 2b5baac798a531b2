import type { Excerpt } from "./excerpts.js";
import type { Splice } from "./splice.js";

const LF = 10;
/** How much of an excerpt, on each side of a splice, vouches for its place. */
const SIDE_BYTES = 4096;

/** Finds a splice's place in a long file of repeated lines, where a diff has nothing to hold on to. */
export class IntactExcerpts {
  private readonly starts = new Map<Excerpt, number | undefined>();

  /** `size` is that of the file that the excerpts were taken from. */
  constructor(
    private readonly size: number,
    private readonly now: Buffer,
  ) {}

  /** Where a splice of the excerpt starts in the file, if no byte of the excerpt has changed and the place is certain. */
  offsetOf(excerpt: Excerpt, splice: Splice): number | undefined {
    const top = this.starts.getOrInsertComputed(excerpt, () => this.startOf(excerpt));
    if (top === undefined) return undefined;
    const [start, end, bottom] = [top + splice.start, top + splice.end, top + excerpt.bytes.length];
    const [from, to] = [Math.max(top, start - SIDE_BYTES), Math.min(bottom, end + SIDE_BYTES)];
    const isSole = (first: number, last: number) =>
      last > first &&
      this.placesNear(this.now.subarray(first, last), first, 2 * SIDE_BYTES).every((at) => at === first);

    // When "x" has become "x x", nothing tells on which side of the first the splice belongs.
    const isOwn = isSole(start, end);
    const above = (excerpt.start === 0 && top === 0) || (start > top && (isOwn || isSole(from, start)));
    const below =
      (excerpt.end === this.size && bottom === this.now.length) || (end < bottom && (isOwn || isSole(end, to)));
    return above && below ? start : undefined;
  }

  /** It must be about as far from the start or the end as it was. Farther off, it could be a twin that it was too short to show. */
  private startOf({ start, bytes }: Excerpt): number | undefined {
    const expected = [start, start + this.now.length - this.size];
    const [at, rival] = new Set(expected.flatMap((offset) => this.placesNear(bytes, offset, bytes.length >> 1)));
    return at !== undefined && rival === undefined && (this.now[at - 1] ?? LF) === LF ? at : undefined;
  }

  /** The first and the last place within `slack` of `offset` at which the file has these bytes. */
  private placesNear(bytes: Buffer, offset: number, slack: number): number[] {
    const from = Math.max(0, offset - slack);
    const part = this.now.subarray(from, Math.max(0, offset + slack + bytes.length));
    return [part.indexOf(bytes), part.lastIndexOf(bytes)].flatMap((at) => (at < 0 ? [] : from + at));
  }
}
