import { firstAtLeast, type Lines } from "../text/lines.js";
import { nextSibling, opensBlock } from "./blocks.js";
import { foldTypography } from "./tolerance.js";

interface Key {
  readonly bytes: Buffer;
  /** Lines that equal the anchor; that start with it up to the end of a word; that start with it at all. */
  readonly ranks: [number[], number[], number[]];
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

/** Where the anchors of one update lie, found in one pass, and which places they lead to. Indentation is ignored. */
export class Anchors {
  private readonly keys = new Map<string, Key>();
  private readonly scopeEnds = new Map<number, number>();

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

  /** The lines that `anchor` names: those that equal it, else those that start with it. */
  linesOf(anchor: string): readonly number[] {
    const ranks = this.keys.get(anchor)?.ranks ?? [];
    return (this.wholeLinesOnly ? ranks[0] : ranks.find((lines) => lines.length > 0)) ?? [];
  }

  /** The lines of the last of these stacked anchors that the ones before it lead to. */
  resolve(stack: readonly string[]): readonly number[] {
    return stack.map((anchor) => this.linesOf(anchor)).reduce((outer, inner) => this.firstFromEach(outer, inner, 1, 0));
  }

  /**
   * For each anchor line, the first of `places` that is at least `offset` lines after it and not before `cursor`.
   * A place inside a later block, such as the next function, is not the anchor's.
   */
  firstFromEach(anchorLines: readonly number[], places: readonly number[], offset: number, cursor: number): number[] {
    const found: number[] = [];
    // Of the anchors behind the cursor only the last can still be open.
    let index = Math.max(0, firstAtLeast(anchorLines, cursor) - 1);
    while (index < anchorLines.length) {
      const place = places[firstAtLeast(places, Math.max(cursor, (anchorLines[index] as number) + offset))];
      if (place === undefined) break;
      const next = firstAtLeast(anchorLines, place - offset + 1);
      if (anchorLines.slice(index, next).some((line) => place <= this.scopeEnd(line))) found.push(place);
      index = next;
    }
    return found;
  }

  private scopeEnd(line: number): number {
    let end = this.scopeEnds.get(line);
    if (end === undefined) {
      end = opensBlock(this.file, line) ? nextSibling(this.file, line) : this.file.count;
      this.scopeEnds.set(line, end);
    }
    return end;
  }
}
