/** Replaces the bytes from `start` up to `end`. A list of splices is in order and does not overlap. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly bytes: Buffer;
}

/** The result in parts, most of which are views of `before`: nothing is copied. */
export function splicedParts(before: Buffer, splices: readonly Splice[]): Buffer[] {
  const pieces: Buffer[] = [];
  let at = 0;
  for (const { start, end, bytes } of splices) {
    pieces.push(before.subarray(at, start), bytes);
    at = end;
  }
  pieces.push(before.subarray(at));
  return pieces;
}

/** The splices that take the result of `splices` back to `before`. */
export function invertSplices(before: Buffer, splices: readonly Splice[]): Splice[] {
  let shift = 0;
  return splices.map(({ start, end, bytes }) => {
    const inverse = { start: start + shift, end: start + shift + bytes.length, bytes: before.subarray(start, end) };
    shift += bytes.length - (end - start);
    return inverse;
  });
}

/** One splice from `before` to `after` that leaves out the bytes they share at both ends. */
export function spliceBetween(before: Buffer, after: Buffer): Splice {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start++;
  let tail = 0;
  while (tail < shorter - start && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  return { start, end: before.length - tail, bytes: after.subarray(start, after.length - tail) };
}
