import { firstAtLeast, type Lines, lastUpTo } from "../text/lines.js";
import { depthOf, scopeEnd } from "./blocks.js";
import { foldTypography } from "./tolerance.js";

interface Key {
  readonly bytes: Buffer;
  /** Lines that equal the anchor; that start with it up to the end of a word; that start with it at all. */
  readonly ranks: [number[], number[], number[]];
}

interface Resolution {
  /** How many of the stack's anchors were found. */
  readonly found: number;
  readonly readings: (readonly number[])[];
}

/** Among sorted keys that agree before `depth`, the first whose byte there is at least `byte`. */
function firstFrom(keys: readonly Key[], from: number, to: number, depth: number, byte: number): number {
  let [low, high] = [from, to];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (((keys[middle] as Key).bytes[depth] ?? -1) < byte) low = middle + 1;
    else high = middle;
  }
  return low;
}

const isWordByte = (byte = 0): boolean => /\w/.test(String.fromCharCode(byte));

/** Where the anchors of one update lie, found in one pass, and which places they lead to. */
export class Anchors {
  private readonly keys = new Map<string, Key>();
  private readonly scopeEnds = new Map<number, number | undefined>();
  private readonly resolutions = new Map<string, Resolution>();
  private readonly answers = new Map<object, Map<object, readonly number[]>>();

  constructor(
    private readonly file: Lines,
    anchors: readonly string[],
    private readonly wholeLinesOnly: boolean,
  ) {
    const distinct = new Map<string, Key>();
    for (const anchor of anchors) {
      const text = foldTypography(anchor).trim();
      if (!distinct.has(text)) distinct.set(text, { bytes: Buffer.from(text), ranks: [[], [], []] });
      this.keys.set(anchor, distinct.get(text) as Key);
    }
    const sorted = [...distinct.values()].sort((a, b) => a.bytes.compare(b.bytes));
    const { bytes } = file;
    // Each byte of a line narrows the range of anchors that the line may still start with.
    for (let line = 0; line < file.count; line++) {
      const [start, end] = [file.textStart(line), file.textEnd(line)];
      for (let at = start, from = 0, to = sorted.length; at < end && from < to; at++) {
        const byte = bytes[at] as number;
        from = firstFrom(sorted, from, to, at - start, byte);
        to = firstFrom(sorted, from, to, at - start, byte + 1);
        const key = from < to ? sorted[from] : undefined;
        if (key?.bytes.length !== at + 1 - start) continue;
        key.ranks[at + 1 === end ? 0 : isWordByte(byte) && isWordByte(bytes[at + 1]) ? 2 : 1].push(line);
      }
    }
  }

  /** The first of these stacked anchors that the ones before it do not lead to. */
  firstMissing(stack: readonly string[]): string | undefined {
    return stack[this.resolve(stack).found];
  }

  /** The lines that a stack may mean, likeliest first: those with its very indentation, and then all. */
  readings(stack: readonly string[]): (readonly number[])[] {
    return this.resolve(stack).readings;
  }

  /** For each anchor line, the first of `places` from there, and from `resumeAt` too if that is under one. */
  firstFromEach(anchorLines: readonly number[], places: readonly number[], resumeAt?: number): readonly number[] {
    const firsts = this.remembered(anchorLines, places, () => this.lead(anchorLines, places, 0));
    const place = resumeAt === undefined ? undefined : places[firstAtLeast(places, resumeAt)];
    if (place === undefined) return firsts;
    const index = firstAtLeast(firsts, place);
    return firsts[index] === place || !this.isUnder(anchorLines, place) ? firsts : firsts.toSpliced(index, 0, place);
  }

  /** All of `places` that lie under one of these lines. */
  within(anchorLines: readonly number[], places: readonly number[]): readonly number[] {
    return places.filter((place) => this.isUnder(anchorLines, place));
  }

  linesAfter(anchorLines: readonly number[]): readonly number[] {
    return this.remembered(anchorLines, anchorLines, () => anchorLines.map((line) => line + 1));
  }

  scopeEnd(line: number): number | undefined {
    if (!this.scopeEnds.has(line)) this.scopeEnds.set(line, scopeEnd(this.file, line));
    return this.scopeEnds.get(line);
  }

  private isUnder(anchorLines: readonly number[], place: number): boolean {
    const anchor = lastUpTo(anchorLines, place);
    return anchor !== undefined && this.reaches(anchor, place);
  }

  /** A place inside a later block, such as the next function, is not the anchor's. */
  private reaches(anchor: number, place: number): boolean {
    return place <= (this.scopeEnd(anchor) ?? place);
  }

  /** For each anchor line, the first of `places` that is at least `offset` lines after it, and within its reach. */
  private lead(anchorLines: readonly number[], places: readonly number[], offset: number): number[] {
    const found: number[] = [];
    for (let index = 0; index < anchorLines.length; ) {
      const place = places[firstAtLeast(places, (anchorLines[index] as number) + offset)];
      if (place === undefined) break;
      const next = firstAtLeast(anchorLines, place - offset + 1);
      if (anchorLines.slice(index, next).some((line) => this.reaches(line, place))) found.push(place);
      index = next;
    }
    return found;
  }

  /** An anchor names the lines that equal it, else those that start with it. */
  private linesOf(anchor: string): readonly number[] {
    const ranks = this.keys.get(anchor)?.ranks ?? [];
    return (this.wholeLinesOnly ? ranks[0] : ranks.find((lines) => lines.length > 0)) ?? [];
  }

  private resolve(stack: readonly string[]): Resolution {
    const key = stack.join("\n");
    let resolution = this.resolutions.get(key);
    if (!resolution) {
      let [lines, found] = [[] as readonly number[], 0];
      for (const anchor of stack) {
        lines = found === 0 ? this.linesOf(anchor) : this.lead(lines, this.linesOf(anchor), 1);
        if (lines.length === 0) break;
        found++;
      }
      // Models often drop an anchor's indentation, so having none is no reason to pass over an earlier, indented twin.
      const depth = stack.at(-1)?.search(/\S/) ?? 0;
      const exact = lines.filter((line) => depthOf(this.file, line) === depth);
      const preferred = exact.length > 0 && exact.length < lines.length && (depth > 0 || exact[0] === lines[0]);
      resolution = { found, readings: preferred ? [exact, lines] : [lines] };
      this.resolutions.set(key, resolution);
    }
    return resolution;
  }

  /** Equal chunks share their lists, and so their answers: one chunk for each of many twins stays linear. */
  private remembered(first: object, second: object, compute: () => readonly number[]): readonly number[] {
    const answers = this.answers.get(first) ?? new Map<object, readonly number[]>();
    if (!answers.has(second)) this.answers.set(first, answers.set(second, compute()));
    return answers.get(second) as readonly number[];
  }
}
