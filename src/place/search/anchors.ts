import { firstAtLeast, Lines } from "../../text/lines.js";
import type { Blocks } from "./blocks.js";
import type { Search } from "./search.js";
import { fold, isWordByte } from "./spelling.js";

interface Key {
  readonly bytes: Buffer;
  /** The lines that equal the anchor; that start with it up to the end of a word; that start with it at all. */
  readonly whole: number[];
  readonly words: number[];
  readonly letters: number[];
}

/** Each search for an anchor inside lines reads the whole file, so only this many bytes are read in all. */
const MAX_BYTES_SEARCHED = 2 ** 28;

/** The lines that the anchors of one Update name. */
export class Anchors {
  private readonly lines = new Map<string, readonly number[]>();
  private readonly stacks = new Map<string, readonly (readonly number[])[]>();

  /** An anchor names the lines that equal it. Failing that, and unless `wholeLinesOnly`, those that hold it. */
  constructor(
    search: Search,
    private readonly blocks: Blocks,
    anchors: readonly string[],
    wholeLinesOnly: boolean,
  ) {
    let budget = MAX_BYTES_SEARCHED;
    let missing = [...new Set(anchors.map((anchor) => anchor.trim()))];
    for (const folded of [false, true]) {
      if (missing.length === 0) break;
      const file = folded ? search.at("folded").file : search.file;
      const spelled = new Lines(Buffer.from(`${missing.join("\n").replaceAll("\r", " ")}\n`));
      findStarts(file, folded ? fold(spelled, false) : spelled).forEach(({ bytes, whole, words, letters }, index) => {
        let lines = whole.length > 0 || wholeLinesOnly ? whole : words;
        if (lines.length === 0 && !wholeLinesOnly) {
          // "def load" means "async def load(", before it means "def load_all(".
          budget -= file.bytes.length;
          if (budget > 0) lines = linesHolding(file, bytes);
          if (lines.length === 0) lines = letters;
        }
        this.lines.set(missing[index] as string, lines);
      });
      missing = missing.filter((anchor) => this.lines.get(anchor)?.length === 0);
    }
  }

  /** For each of these stacked anchors, its lines within the reach of the one before. */
  resolve(stack: readonly string[]): readonly (readonly number[])[] {
    const key = stack.join("\n");
    if (!this.stacks.has(key)) {
      const levels: (readonly number[])[] = [];
      for (const anchor of stack) {
        const [lines, outer] = [this.lines.get(anchor.trim()) ?? [], levels.at(-1)];
        levels.push(outer ? this.within(outer, lines) : lines);
      }
      this.stacks.set(key, levels);
    }
    return this.stacks.get(key) ?? [];
  }

  private within(outer: readonly number[], inner: readonly number[]): number[] {
    const found: number[] = [];
    let at = 0;
    for (const line of outer) {
      at = Math.max(at, firstAtLeast(inner, line + 1));
      for (; at < inner.length && (inner[at] as number) < this.blocks.reach(line); at++)
        found.push(inner[at] as number);
    }
    return found;
  }
}

/** Finds the file lines that start with each anchor, in one pass. */
function findStarts(file: Lines, anchors: Lines): Key[] {
  const distinct = new Map<string, Key>();
  const keys = Array.from({ length: anchors.count }, (_, line) => {
    const text = anchors.text(line);
    if (!distinct.has(text)) distinct.set(text, { bytes: Buffer.from(text), whole: [], words: [], letters: [] });
    return distinct.get(text) as Key;
  });
  const sorted = [...distinct.values()].sort((a, b) => a.bytes.compare(b.bytes));
  const byteOf = (index: number, depth: number) => (sorted[index] as Key).bytes[depth] ?? -1;
  /** Among keys that agree before `depth`, the first whose byte there is at least `byte`. */
  const firstFrom = (from: number, to: number, depth: number, byte: number): number => {
    if (from === to || byteOf(from, depth) >= byte) return from;
    if (byteOf(to - 1, depth) < byte) return to;
    const middle = (from + to) >>> 1;
    return byteOf(middle, depth) < byte ? firstFrom(middle + 1, to, depth, byte) : firstFrom(from, middle, depth, byte);
  };

  const { bytes } = file;
  // Each byte of a line narrows the range of anchors that the line may still start with.
  for (let line = 0; line < file.count; line++) {
    const [start, end] = [file.textStart(line), file.textEnd(line)];
    for (let at = start, from = 0, to = sorted.length; at < end && from < to; at++) {
      const byte = bytes[at] as number;
      from = firstFrom(from, to, at - start, byte);
      to = firstFrom(from, to, at - start, byte + 1);
      const key = from < to ? sorted[from] : undefined;
      if (key?.bytes.length !== at + 1 - start) continue;
      (at + 1 === end ? key.whole : splitsWord(bytes, at + 1) ? key.letters : key.words).push(line);
    }
  }
  return keys;
}

const splitsWord = (bytes: Buffer, at: number): boolean => isWordByte(bytes[at - 1]) && isWordByte(bytes[at]);

function linesHolding({ bytes, starts }: Lines, text: Buffer): number[] {
  const lines = new Set<number>();
  for (let at = text.length > 0 ? bytes.indexOf(text) : -1; at >= 0; at = bytes.indexOf(text, at + text.length)) {
    if (!splitsWord(bytes, at) && !splitsWord(bytes, at + text.length)) lines.add(firstAtLeast(starts, at + 1) - 1);
  }
  return [...lines];
}
