import { nextLine } from "./line-splices.js";
import { Lines } from "./lines.js";
import { MAX_PROBE_BYTES, PhraseIndex, type Range } from "./phrase-index.js";
import { growthOf, Splices } from "./splice.js";

/** Whole lines of a working text, good until its next change. */
export interface Excerpt {
  readonly bytes: Buffer;
  /** How many lines and bytes are above it. */
  readonly line: number;
  readonly offset: number;
  readonly isWhole: boolean;
  readonly blocks: Range;
}

/** Whole lines. `home` is its number at the first cut, which it and its parts keep however the text around them grows. */
interface Block {
  readonly bytes: Buffer;
  readonly home: number;
  lines?: number;
}

/** Up to here, a pass for each change is cheaper than an index. */
const MAX_WHOLE_PASSES = 32;
const MIN_BLOCK_BYTES = 1024;
/** An excerpt reaches this many lines further than it was asked to, so that its edges bear on nothing. */
const MARGIN_LINES = 16;

/**
 * A text under many changes, each made on the result of those before. After the first few it is cut into blocks, and a
 * change reads and copies only the blocks around it. So 8,000 changes cost a few passes over the text, not 8,000.
 */
export class WorkingText {
  size: number;
  private readonly changes: Splices[] = [];
  private blocks: Block[];
  private blockBytes = Number.POSITIVE_INFINITY;
  private index: PhraseIndex | undefined;
  /** The last change waits until the next needs its result, so that a single one copies nothing. */
  private unapplied: { excerpt: Excerpt; splices: Splices } | undefined;

  /** `phrases` gives all that `around` will be asked for. None may span lines. */
  constructor(
    readonly original: Buffer,
    private readonly phrases: () => Iterable<string>,
  ) {
    this.size = original.length;
    this.blocks = [{ bytes: original, home: 0 }];
  }

  /** From `original` to the text as it is now. */
  get splices(): Splices {
    return Splices.composeAll(this.changes);
  }

  whole(): Excerpt {
    this.catchUp();
    return this.excerpt({ first: 0, last: this.blocks.length - 1 }, 0);
  }

  end(): Excerpt {
    this.catchUp();
    return this.excerpt({ first: this.blocks.length - 1, last: this.blocks.length - 1 }, 0);
  }

  /** Holds these lines, counted from 0, or the end of the text if they are past it. */
  lines({ first, last }: Range): Excerpt {
    this.catchUp();
    let [block, above] = [0, 0];
    const blockOf = (line: number) => {
      while (block < this.blocks.length - 1 && above + this.linesIn(block) <= line) above += this.linesIn(block++);
      return block;
    };
    return this.excerpt({ first: blockOf(first), last: blockOf(last) }, 0);
  }

  /** Holds every place where all the phrases of a group occur within `reach` lines, for each of the groups. */
  around(groups: readonly (readonly string[])[], reach: number): Excerpt {
    this.catchUp();
    if (this.blocks.length === 1) return this.whole();
    this.index ??= this.newIndex();
    const homes = { first: Number.POSITIVE_INFINITY, last: 0 };
    for (const phrases of groups) {
      const range = this.index.rangeOf(phrases);
      if (!range) return this.whole();
      [homes.first, homes.last] = [Math.min(homes.first, range.first), Math.max(homes.last, range.last)];
    }
    const first = this.blocks.findIndex(({ home }) => home >= homes.first);
    const last = this.blocks.findLastIndex(({ home }) => home <= homes.last);
    return first >= 0 && first <= last ? this.excerpt({ first, last }, reach) : this.whole();
  }

  /** The offsets of `splices` count in the excerpt. */
  change(excerpt: Excerpt, splices: Splices): void {
    this.changes.push(splices.shifted(excerpt.offset));
    this.size += splices.growth;
    this.unapplied = { excerpt, splices };
  }

  private excerpt({ first, last }: Range, reach: number): Excerpt {
    const { blocks } = this;
    for (let lines = 0; first > 0 && lines < reach + MARGIN_LINES; ) lines += this.linesIn(--first);
    for (let lines = 0; last < blocks.length - 1 && lines < reach + MARGIN_LINES; ) lines += this.linesIn(++last);
    let [line, offset] = [0, 0];
    for (let index = 0; index < first; index++) {
      line += this.linesIn(index);
      offset += this.block(index).bytes.length;
    }
    const parts = blocks.slice(first, last + 1).map(({ bytes }) => bytes);
    const bytes = first === last ? this.block(first).bytes : Buffer.concat(parts);
    return { bytes, line, offset, isWhole: parts.length === blocks.length, blocks: { first, last } };
  }

  private catchUp(): void {
    if (!this.unapplied) return;
    const { excerpt, splices } = this.unapplied;
    this.unapplied = undefined;
    const bytes = Buffer.concat(splices.apply(excerpt.bytes));
    if (this.changes.length === MAX_WHOLE_PASSES) {
      this.blockBytes = Math.max(MIN_BLOCK_BYTES, Math.ceil(Math.sqrt(bytes.length)));
      this.blocks = this.cut(bytes).map((part, home) => ({ bytes: part, home }));
      return;
    }
    const { first, last } = excerpt.blocks;
    const old = this.blocks.slice(first, last + 1);
    const changed = this.recut(old, splices, bytes);
    this.blocks = this.blocks.slice(0, first).concat(changed, this.blocks.slice(last + 1));
    if (this.index) indexChanges(this.index, changed, splices.invert(excerpt.bytes), bytes);
  }

  /** The blocks of `bytes`, which `splices` made of the `old` blocks. Unchanged lines stay in their home. */
  private recut(old: readonly Block[], { list }: Splices, bytes: Buffer): Block[] {
    let [oldEnd, start, shift, next] = [0, 0, 0, 0];
    return old.flatMap(({ bytes: { length }, home }, index) => {
      oldEnd += length;
      for (let splice = list[next]; splice && splice.start < oldEnd; splice = list[++next]) shift += growthOf(splice);
      const mapped = Math.max(oldEnd, list[next - 1]?.end ?? 0) + shift;
      const end = index === old.length - 1 ? bytes.length : mapped <= start ? start : nextLine(bytes, mapped - 1);
      const parts = this.cut(bytes.subarray(start, end));
      start = end;
      return parts.map((part) => ({ bytes: part, home }));
    });
  }

  private newIndex(): PhraseIndex {
    const index = new PhraseIndex(this.phrases());
    for (const { bytes, home } of this.blocks) index.scan(bytes, home);
    return index;
  }

  private cut(bytes: Buffer): Buffer[] {
    const parts: Buffer[] = [];
    let start = 0;
    while (bytes.length - start > 2 * this.blockBytes) {
      const end = nextLine(bytes, start + this.blockBytes);
      parts.push(bytes.subarray(start, end));
      start = end;
    }
    return [...parts, bytes.subarray(start)];
  }

  private linesIn(index: number): number {
    const block = this.block(index);
    block.lines ??= new Lines(block.bytes).count;
    return block.lines;
  }

  private block(index: number): Block {
    return this.blocks[index] as Block;
  }
}

/** `blocks` are those of `bytes`, and `inverse` tells where the new text lies in them. */
function indexChanges(index: PhraseIndex, blocks: readonly Block[], inverse: Splices, bytes: Buffer): void {
  let [at, blockStart, done] = [0, 0, 0];
  for (const { start, end, bytes: removed } of inverse.list) {
    // Where two lines were joined, the second may have moved to the block before.
    const reached = end >= done && removed.includes("\n") ? nextLine(bytes, end) : 0;
    const [from, to] = [Math.max(start, done) - MAX_PROBE_BYTES, Math.max(reached, end + MAX_PROBE_BYTES)];
    for (let block = blocks[at]; block && to > done; block = blocks[++at]) {
      index.scan(block.bytes.subarray(Math.max(0, from - blockStart), to - blockStart), block.home);
      if (blockStart + block.bytes.length >= to) break;
      blockStart += block.bytes.length;
    }
    done = Math.max(done, to);
  }
}
