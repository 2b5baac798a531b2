export type Ending = "\n" | "\r\n" | "\r" | "";

const LF = 10;
const CR = 13;

/** ASCII white space, line endings included. */
export const isSpace = (byte: number): boolean => byte <= 32 && (byte === 32 || (byte >= 9 && byte <= CR));

/** Where each line lies in a buffer. LF, CRLF and a lone CR each end a line. No string is made until asked for. */
export class Lines {
  readonly view: DataView;
  /** One offset per line, and then the end of the buffer. */
  readonly starts: Uint32Array;
  readonly count: number;

  constructor(
    readonly bytes: Buffer,
    from = 0,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.starts = findStarts(bytes, this.view, from);
    this.count = this.starts.length - 1;
  }

  start(line: number): number {
    return this.starts[line] as number;
  }

  /** The offset after the line's text, before its ending. */
  end(line: number): number {
    let end = this.start(line + 1);
    if (this.bytes[end - 1] === LF) end--;
    return end > this.start(line) && this.bytes[end - 1] === CR ? end - 1 : end;
  }

  /** The offset after the line's indentation. */
  textStart(line: number): number {
    const end = this.end(line);
    let at = this.start(line);
    while (at < end && isSpace(this.bytes[at] as number)) at++;
    return at;
  }

  /** The offset before the line's trailing space. */
  textEnd(line: number): number {
    const start = this.start(line);
    let at = this.end(line);
    while (at > start && isSpace(this.bytes[at - 1] as number)) at--;
    return at;
  }

  isBlank(line: number): boolean {
    return this.textStart(line) === this.end(line);
  }

  text(line: number): string {
    return this.bytes.toString("utf8", this.start(line), this.end(line));
  }

  ending(line: number): Ending {
    const end = this.end(line);
    const length = this.start(line + 1) - end;
    if (length === 1) return this.bytes[end] === LF ? "\n" : "\r";
    return length === 0 ? "" : "\r\n";
  }
}

function findStarts(bytes: Buffer, view: DataView, from: number): Uint32Array {
  const { length } = bytes;
  let starts = new Uint32Array((length >> 5) + 4);
  let count = 1;
  starts[0] = from;
  for (let at = from; at < length;) {
    at = skipText(view, at, length - 4);
    const byte = bytes[at++];
    if (byte !== LF && (byte !== CR || bytes[at] === LF)) continue;
    if (count + 1 === starts.length) starts = grown(starts);
    starts[count++] = at;
  }
  if (starts[count - 1] !== length) starts[count++] = length;
  return starts.subarray(0, count);
}

/** Goes four bytes at a time to the first that may end a line, or else past `last`. */
function skipText(view: DataView, from: number, last: number): number {
  let at = from;
  for (; at <= last; at += 4) {
    // This takes LF and CR below 5, and a tab not. Subtracting 5 then sets the top bit of the first such byte.
    const word = view.getInt32(at, true) ^ 0x0e0e0e0e;
    const marks = (word - 0x05050505) & ~word & 0x80808080;
    if (marks !== 0) return at + ((31 - Math.clz32(marks & -marks)) >> 3);
  }
  return at;
}

/** A copy with twice the room. */
export function grown(numbers: Uint32Array): Uint32Array<ArrayBuffer> {
  const larger = new Uint32Array(numbers.length * 2);
  larger.set(numbers);
  return larger;
}

/** A text's lines by the same rule as `Lines`, each with its ending. */
export const wholeLines = (text: string): string[] => text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];

export function endingOf(line: string): Ending {
  if (line.endsWith("\n")) return line.endsWith("\r\n") ? "\r\n" : "\n";
  return line.endsWith("\r") ? "\r" : "";
}

export function splitLines(text: string): { text: string; ending: Ending }[] {
  return wholeLines(text).map((line) => {
    const ending = endingOf(line);
    return { text: line.slice(0, line.length - ending.length), ending };
  });
}

/** The index of the first number in `sorted` that is at least `least`, or its length. */
export function firstAtLeast(sorted: ArrayLike<number>, least: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < least) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The last number in `sorted` that is at most `most`. */
export const lastUpTo = (sorted: readonly number[], most: number): number | undefined =>
  sorted[firstAtLeast(sorted, most + 1) - 1];
