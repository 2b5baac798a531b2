import { firstAtLeast, Lines } from "../../text/lines.js";
import type { Blocks } from "./blocks.js";
import type { Search } from "./search.js";
import { fold, isWordByte } from "./spelling.js";

interface Key {
  readonly bytes: Buffer;
  readonly lines: Record<Fit, number[]>;
}

/**
 * How a line can have an anchor, best first: whole, as its first words, as words further on, or as its first letters.
 * So "def load" means "async def load(" before it means "def load_all(".
 */
const FITS = ["whole", "words", "inside", "letters"] as const;
type Fit = (typeof FITS)[number];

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
    let missing = [...new Set(anchors.map((anchor) => anchor.trim()))];
    for (const folded of [false, true]) {
      // Most anchors are found by the starts of lines alone, which is several times quicker.
      for (const inside of wholeLinesOnly ? [false] : [false, true]) {
        if (missing.length === 0) return;
        const fits = FITS.slice(0, wholeLinesOnly ? 1 : inside ? FITS.length : 2);
        const file = folded ? search.at("folded").file : search.file;
        const spelled = new Lines(Buffer.from(`${missing.join("\n").replaceAll("\r", " ")}\n`));
        findAnchors(file, folded ? fold(spelled, false) : spelled, inside).forEach(({ lines }, index) => {
          const fit = fits.find((it) => lines[it].length > 0);
          if (fit) this.lines.set(missing[index] as string, lines[fit]);
        });
        missing = missing.filter((anchor) => !this.lines.has(anchor));
      }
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

/** Finds the file lines that start with each anchor, or with `inside` have it at the start of any word, in one pass. */
function findAnchors(file: Lines, anchors: Lines, inside: boolean): Key[] {
  const distinct = new Map<string, Key>();
  const keys = Array.from({ length: anchors.count }, (_, line) => {
    const text = anchors.text(line);
    if (!distinct.has(text))
      distinct.set(text, { bytes: Buffer.from(text), lines: { whole: [], words: [], inside: [], letters: [] } });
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
  const mayStart = new Uint8Array(256);
  for (const key of sorted) mayStart[key.bytes[0] ?? 0] = 1;
  for (let line = 0; line < file.count; line++) {
    const [first, end] = [file.textStart(line), file.textEnd(line)];
    for (let start = first; start < (inside ? end : first + 1); start++) {
      if (!mayStart[bytes[start] as number] || (start > first && splitsWord(bytes, start))) continue;
      // Each byte narrows the range of anchors that may still stand here.
      for (let at = start, from = 0, to = sorted.length; at < end && from < to; at++) {
        const byte = bytes[at] as number;
        from = firstFrom(from, to, at - start, byte);
        to = firstFrom(from, to, at - start, byte + 1);
        const key = from < to ? sorted[from] : undefined;
        if (key?.bytes.length !== at + 1 - start) continue;
        const isCut = splitsWord(bytes, at + 1);
        const fit = start > first ? !isCut && "inside" : at + 1 === end ? "whole" : isCut ? "letters" : "words";
        if (fit && key.lines[fit].at(-1) !== line) key.lines[fit].push(line);
      }
    }
  }
  return keys;
}

const splitsWord = (bytes: Buffer, at: number): boolean => isWordByte(bytes[at - 1]) && isWordByte(bytes[at]);
