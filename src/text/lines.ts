export type Ending = "\n" | "\r\n" | "\r" | "";

const LF = 10;
const CR = 13;

export const isSpace = (byte: number | undefined): boolean =>
  byte === 32 || byte === 9 || byte === 11 || byte === 12 || byte === CR;

/** Where each line lies in a buffer. LF, CRLF and a lone CR each end a line. No string is made until asked for. */
export class Lines {
  readonly view: DataView;
  /** One offset per line, and then the end of the buffer. */
  readonly starts: readonly number[];
  readonly count: number;

  constructor(
    readonly bytes: Buffer,
    from = 0,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.starts = findStarts(this.view, from);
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
    while (at < end && isSpace(this.bytes[at])) at++;
    return at;
  }

  /** The offset before the line's trailing space. */
  textEnd(line: number): number {
    const start = this.start(line);
    let at = this.end(line);
    while (at > start && isSpace(this.bytes[at - 1])) at--;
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

function findStarts(view: DataView, from: number): number[] {
  const length = view.byteLength;
  const starts = [from];
  let at = from;
  while (at < length) {
    // Skips four bytes at a time while none of them is below 14.
    for (; at + 4 <= length; at += 4) {
      const word = view.getInt32(at, true);
      const low = (word - 0x0e0e0e0e) & ~word & 0x80808080;
      if (low !== 0) {
        at += (31 - Math.clz32(low & -low)) >> 3;
        break;
      }
    }
    if (at === length) break;
    const byte = view.getUint8(at++);
    if (byte === LF || (byte === CR && (at === length || view.getUint8(at) !== LF))) starts.push(at);
  }
  if (starts[starts.length - 1] !== length) starts.push(length);
  return starts;
}

/** Splits text into lines by the same rule as `Lines`. */
export function splitLines(text: string): { text: string; ending: Ending }[] {
  return (text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? []).map((line) => {
    const ending = (["\r\n", "\n", "\r"] as const).find((candidate) => line.endsWith(candidate)) ?? "";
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
