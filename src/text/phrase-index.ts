/** The first and the last of the numbered places that may hold something. */
export interface Range {
  first: number;
  last: number;
}

/** A longer phrase is known by overlapping parts of this length, so a scan needs at most this many passes. */
export const MAX_PROBE_BYTES = 16;
const PRIME = 16_777_619;
const FILTER_BITS = 20;

/**
 * Where each of many phrases may occur, from one scan for all of them (Rabin-Karp). Only hashes are compared, so a
 * range can be too wide, and never too narrow.
 */
export class PhraseIndex {
  private readonly ranges = new Map<number, Range>();
  private readonly lengths = new Set<number>();
  /** Rules most hashes out before the slower map is asked. */
  private readonly filter = new Uint8Array(1 << FILTER_BITS);

  constructor(phrases: Iterable<string>) {
    for (const phrase of phrases) {
      for (const probe of probesOf(phrase)) {
        const key = keyOf(hashOf(probe), probe.length);
        this.lengths.add(probe.length);
        this.ranges.set(key, { first: Number.POSITIVE_INFINITY, last: Number.NEGATIVE_INFINITY });
        this.filter[key & (this.filter.length - 1)] = 1;
      }
    }
  }

  /** Records that `bytes` lie in `place`. */
  scan(bytes: Buffer, place: number): void {
    const { filter, ranges } = this;
    for (const length of this.lengths) {
      let [hash, weight] = [0, 1];
      for (let count = 0; count < length; count++) weight = Math.imul(weight, PRIME);
      for (let at = 0; at < bytes.length; at++) {
        const leaving = at < length ? 0 : Math.imul(bytes[at - length] as number, weight);
        hash = (Math.imul(hash, PRIME) + (bytes[at] as number) - leaving) | 0;
        const key = keyOf(hash, length);
        const range = filter[key & (filter.length - 1)] ? ranges.get(key) : undefined;
        if (range && place < range.first) range.first = place;
        if (range && place > range.last) range.last = place;
      }
    }
  }

  /** The narrowest range that holds every place with all of these phrases. Undefined if none is known to occur. */
  rangeOf(phrases: readonly string[]): Range | undefined {
    let best: Range | undefined;
    for (const probe of phrases.flatMap(probesOf)) {
      const range = this.ranges.get(keyOf(hashOf(probe), probe.length));
      if (range && (!best || range.last - range.first < best.last - best.first)) best = range;
    }
    return best && best.first <= best.last ? best : undefined;
  }
}

const hashOf = (bytes: Buffer): number => bytes.reduce((hash, byte) => (Math.imul(hash, PRIME) + byte) | 0, 0);

/** 30 well-mixed bits, which V8 keeps without allocating. */
const keyOf = (hash: number, length: number): number => Math.imul(hash + length, 0x9e3779b1) >>> 2;

function probesOf(phrase: string): Buffer[] {
  const bytes = Buffer.from(
    phrase
      .slice(0, 16 * MAX_PROBE_BYTES)
      .toWellFormed()
      .replace(/\uFFFD$/, ""),
  );
  const probes: Buffer[] = [];
  for (let at = 0; at + MAX_PROBE_BYTES < bytes.length; at += MAX_PROBE_BYTES / 2)
    probes.push(bytes.subarray(at, at + MAX_PROBE_BYTES));
  return bytes.length > 0 ? [...probes, bytes.subarray(-MAX_PROBE_BYTES)] : [];
}
