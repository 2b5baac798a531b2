/** Replaces the bytes from `start` up to `end`. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly bytes: Buffer;
}

/**
 * A change to a run of bytes, as a value. With `apply`'s parts joined, these laws hold for any `x`:
 *
 *   a.invert(x).apply(a.apply(x))  =  x
 *   a.compose(b).apply(x)          =  b.apply(a.apply(x))
 *   Splices.between(x, y).apply(x) =  y
 */
export class Splices {
  static readonly NONE = new Splices([]);

  /** `list` is in order and does not overlap. Its offsets all count in the bytes before the change. */
  constructor(readonly list: readonly Splice[]) {}

  /** At most one splice, which leaves out the bytes that the two share at both ends. */
  static between(before: Buffer, after: Buffer): Splices {
    if (before.equals(after)) return Splices.NONE;
    const shorter = Math.min(before.length, after.length);
    let [start, tail] = [0, 0];
    while (start < shorter && before[start] === after[start]) start++;
    while (tail < shorter - start && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
    return new Splices([{ start, end: before.length - tail, bytes: after.subarray(start, after.length - tail) }]);
  }

  /** Changes made one after another, as one. Halving keeps this O(n log n). */
  static composeAll(changes: readonly Splices[]): Splices {
    if (changes.length <= 1) return changes[0] ?? Splices.NONE;
    const half = changes.length >> 1;
    return Splices.composeAll(changes.slice(0, half)).compose(Splices.composeAll(changes.slice(half)));
  }

  get isEmpty(): boolean {
    return this.list.length === 0;
  }

  /** How many bytes longer the result is. */
  get growth(): number {
    return this.list.reduce((sum, splice) => sum + growthOf(splice), 0);
  }

  /** The result in parts, most of which are views of `before`: nothing is copied. */
  apply(before: Buffer): Buffer[] {
    return splicedParts(before, this.list);
  }

  /** The change that takes the result back to `before`. */
  invert(before: Buffer): Splices {
    let shift = 0;
    return new Splices(
      this.list.map((splice) => {
        const start = splice.start + shift;
        shift += growthOf(splice);
        return { start, end: start + splice.bytes.length, bytes: before.subarray(splice.start, splice.end) };
      }),
    );
  }

  /** This change and then `next`, whose offsets count in this one's result. */
  compose(next: Splices): Splices {
    if (this.isEmpty || next.isEmpty) return this.isEmpty ? next : this;
    const composed: Splice[] = [];
    let inserted: Buffer[] = [];
    let keptUpTo = 0;
    const keep = (from: number, to: number) => {
      const bytes = inserted.length === 1 ? (inserted[0] as Buffer) : Buffer.concat(inserted);
      if (from > keptUpTo || bytes.length > 0) composed.push({ start: keptUpTo, end: from, bytes });
      [inserted, keptUpTo] = [[], to];
    };

    // A cursor in this change's result: at the original's byte `at`, or `used` bytes into what splice `index` put there.
    let [at, index, used] = [0, 0, 0];
    const advance = (length: number, survives: boolean) => {
      for (let left = length, step = 0; left > 0; left -= step) {
        const splice = this.list[index];
        if (!splice || at < splice.start) {
          step = splice ? Math.min(left, splice.start - at) : left;
          if (survives) keep(at, at + step);
          at += step;
        } else {
          step = Math.min(left, splice.bytes.length - used);
          if (survives) inserted.push(splice.bytes.subarray(used, used + step));
          used += step;
          if (used === splice.bytes.length) [at, index, used] = [splice.end, index + 1, 0];
        }
      }
    };

    let done = 0;
    for (const { start, end, bytes } of next.list) {
      advance(start - done, true);
      advance(end - start, false);
      inserted.push(bytes);
      done = end;
    }
    advance(Number.MAX_SAFE_INTEGER, true);
    return new Splices(composed);
  }

  /** The same change, where its bytes begin at `offset` of something longer. */
  shifted(offset: number): Splices {
    if (offset === 0) return this;
    return new Splices(this.list.map(({ start, end, bytes }) => ({ start: start + offset, end: end + offset, bytes })));
  }

  /** The same change with bytes of its own, so that keeping it does not keep the file that they were views of. */
  detached(): Splices {
    return new Splices(this.list.map((splice) => ({ ...splice, bytes: Buffer.from(splice.bytes) })));
  }
}

export const sizeOf = (parts: readonly Uint8Array[]): number => parts.reduce((sum, part) => sum + part.length, 0);

export const growthOf = ({ start, end, bytes }: Splice): number => bytes.length - (end - start);

export function splicedParts(before: Buffer, splices: readonly Splice[]): Buffer[] {
  const parts: Buffer[] = [];
  let at = 0;
  for (const { start, end, bytes } of splices) {
    parts.push(before.subarray(at, start), bytes);
    at = end;
  }
  parts.push(before.subarray(at));
  return parts;
}
