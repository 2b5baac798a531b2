/** A longer phrase is known by overlapping parts of this length, so a scan needs at most this many passes. */
export const MAX_PROBE_BYTES = 16;
/** A phrase that more places hold is common, and is no longer followed. */
const MAX_PLACES = 64;
/** Phrases past this count as common too, which bounds the memory. */
const MAX_PROBES = 1_000_000;
const PRIME = 16_777_619;
const FILTER_BITS = 22;

/**
 * Where each of many phrases may occur, from one scan for all of them (Rabin-Karp). Only hashes are compared, so an
 * answer can have too many places, and never too few.
 */
export class PhraseIndex<Place extends { readonly isGone: boolean }> {
  private readonly places = new Map<number, Place[]>();
  private readonly lengths = new Set<number>();
  /** Rules most hashes out before the slower map is asked. */
  private readonly filter = new Uint8Array(1 << (FILTER_BITS - 3));

  constructor(phrases: Iterable<string>) {
    for (const phrase of phrases) {
      if (this.places.size > MAX_PROBES) break;
      for (const { key, length } of probesOf(phrase)) {
        this.lengths.add(length);
        this.places.set(key, []);
        this.filter[slotOf(key)] = (this.filter[slotOf(key)] as number) | (1 << (key & 7));
      }
    }
  }

  /** Records that `bytes` lie in `place`. */
  scan(bytes: Buffer, place: Place): void {
    const { filter } = this;
    for (const length of this.lengths) {
      let hash = 0;
      let weight = 1;
      for (let count = 0; count < length; count++) weight = Math.imul(weight, PRIME);
      for (let at = 0; at < bytes.length; at++) {
        const leaving = at < length ? 0 : Math.imul(bytes[at - length] as number, weight);
        hash = (Math.imul(hash, PRIME) + (bytes[at] as number) - leaving) | 0;
        const key = keyOf(hash, length);
        if ((filter[slotOf(key)] as number) & (1 << (key & 7))) this.record(key, place);
      }
    }
  }

  /** The places of the rarest part of these phrases. Undefined if all of it is common. */
  rarest(phrases: readonly string[]): Place[] | undefined {
    let best: Place[] | undefined;
    for (const { key } of phrases.flatMap(probesOf)) {
      const places = this.places.get(key)?.filter(({ isGone }) => !isGone);
      if (places && (!best || places.length < best.length)) best = places;
    }
    return best;
  }

  private record(key: number, place: Place): void {
    const places = this.places.get(key);
    if (!places || places.at(-1) === place) return;
    if (places.at(-1)?.isGone) places.pop();
    if (places.push(place) <= MAX_PLACES) return;
    const kept = places.filter(({ isGone }) => !isGone);
    if (kept.length > MAX_PLACES) this.places.delete(key);
    else this.places.set(key, kept);
  }
}

/** 30 well-mixed bits, which V8 keeps without allocating. */
const keyOf = (hash: number, length: number): number => Math.imul(hash + length, 0x9e3779b1) >>> 2;
const slotOf = (key: number): number => key >>> (33 - FILTER_BITS);

function probesOf(phrase: string): { key: number; length: number }[] {
  const bytes = Buffer.from(
    phrase
      .slice(0, 16 * MAX_PROBE_BYTES)
      .toWellFormed()
      .replace(/\uFFFD$/, ""),
  );
  const length = Math.min(MAX_PROBE_BYTES, bytes.length);
  const probeAt = (start: number) => {
    let hash = 0;
    for (let at = start; at < start + length; at++) hash = (Math.imul(hash, PRIME) + (bytes[at] as number)) | 0;
    return { key: keyOf(hash, length), length };
  };
  const probes = [];
  for (let at = 0; at + length < bytes.length; at += MAX_PROBE_BYTES / 2) probes.push(probeAt(at));
  return length > 0 ? [...probes, probeAt(bytes.length - length)] : [];
}
