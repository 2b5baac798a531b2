import { firstAtLeast, Lines } from "../../text/lines.js";
import type { Blocks } from "./blocks.js";
import { identifyLines } from "./line-ids.js";
import type { Search } from "./search.js";
import { fold, isWordByte } from "./spelling.js";

interface Key {
  readonly bytes: Buffer;
  /** The lines that have it as their first words, as words further on, and as their first letters. */
  readonly words: number[];
  readonly inside: number[];
  readonly letters: number[];
}

/** For each anchor, the lines of the file that it names. */
type Finder = (file: Lines, anchors: Lines) => (readonly number[])[];

/** Best first, which is also quickest first. "def load" means "async def load(" before it means "def load_all(". */
const FINDERS: readonly Finder[] = [
  wholeLines,
  (file, anchors) => findParts(file, anchors, false).map(({ words }) => words),
  (file, anchors) =>
    findParts(file, anchors, true).map(({ inside, letters }) => (inside.length > 0 ? inside : letters)),
];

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
      for (const find of wholeLinesOnly ? [wholeLines] : FINDERS) {
        if (missing.length === 0) return;
        const spelled = new Lines(Buffer.from(`${missing.join("\n").replaceAll("\r", " ")}\n`));
        const found = folded ? find(search.at("folded").file, fold(spelled, false)) : find(search.file, spelled);
        for (const [index, lines] of found.entries())
          if (lines.length > 0) this.lines.set(missing[index] as string, lines);
        missing = missing.filter((anchor) => !this.lines.has(anchor));
      }
    }
  }

  /** For each of these stacked anchors, its lines within the reach of the one before. */
  resolve(stack: readonly string[]): readonly (readonly number[])[] {
    return this.stacks.getOrInsertComputed(stack.join("\n"), () => {
      const levels: (readonly number[])[] = [];
      for (const anchor of stack) {
        const [lines, outer] = [this.lines.get(anchor.trim()) ?? [], levels.at(-1)];
        levels.push(outer ? this.within(outer, lines) : lines);
      }
      return levels;
    });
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

function wholeLines(file: Lines, anchors: Lines): number[][] {
  const { wanted, lines, ids } = identifyLines(anchors, file, "trimmed");
  const linesOfId = new Map(wanted.map((id): [number, number[]] => [id, []]));
  for (const [at, id] of ids.entries()) linesOfId.get(id)?.push(lines[at] as number);
  return wanted.map((id) => linesOfId.get(id) ?? []);
}

/** Finds the file lines that start with each anchor, or with `inside` have it at the start of any word, in one pass. */
function findParts(file: Lines, anchors: Lines, inside: boolean): Key[] {
  const distinct = new Map<string, Key>();
  const keys = Array.from({ length: anchors.count }, (_, line) => {
    const text = anchors.text(line);
    return distinct.getOrInsertComputed(text, () => ({ bytes: Buffer.from(text), words: [], inside: [], letters: [] }));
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
        const fit = start > first ? !isCut && "inside" : isCut ? "letters" : "words";
        if (fit && key[fit].at(-1) !== line) key[fit].push(line);
      }
    }
  }
  return keys;
}

const splitsWord = (bytes: Buffer, at: number): boolean => isWordByte(bytes[at - 1]) && isWordByte(bytes[at]);
