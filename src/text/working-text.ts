import { isAscii } from "node:buffer";
import { type Ending, Lines } from "./lines.js";
import { MAX_PROBE_BYTES, PhraseIndex } from "./phrase-index.js";
import { type Splice, Splices } from "./splice.js";

/** A stretch of a working text, good until its next change. */
export interface Excerpt {
  readonly bytes: Buffer;
  /** How many line breaks and bytes come before it. */
  readonly line: number;
  readonly offset: number;
  readonly isWhole: boolean;
}

/** The blocks from `first` to `last`, good until the next change. */
export interface Span {
  readonly first: number;
  readonly last: number;
}

/** The blocks that hold the rarest part of these phrases, or undefined if it is all over the text. */
export type Finder = (phrases: readonly string[]) => Span[] | undefined;

const [LF, CR] = [10, 13];
/** Up to here, a pass for each change is cheaper than an index. */
const MAX_WHOLE_PASSES = 32;
const MIN_BLOCK_BYTES = 512;

/** Whole lines, or a part of a long one. */
class Block {
  index = 0;
  line = 0;
  offset = 0;
  isGone = false;
  readonly endsLine: boolean;
  #facts: { breaks: number; isAscii: boolean; hasNul: boolean } | undefined;

  constructor(readonly bytes: Buffer) {
    this.endsLine = bytes.at(-1) === LF;
  }

  get facts() {
    const { bytes } = this;
    this.#facts ??= { breaks: countBreaks(bytes), isAscii: isAscii(bytes), hasNul: bytes.includes(0) };
    return this.#facts;
  }
}

/**
 * A text under many changes, each made on the result of those before. After the first few it is cut into blocks, and a
 * change reads and copies only the blocks around it. So 8,000 changes cost a few passes over the text, not 8,000.
 */
export class WorkingText {
  size: number;
  private readonly changes: Splices[] = [];
  private blocks: Block[];
  /** For each finder, the blocks that it has yet to read. */
  private readonly unread: Set<Block>[] = [];
  /** The last change waits until the next needs its result, so that a single one copies nothing. */
  private unapplied: Splices | undefined;

  constructor(readonly original: Buffer) {
    this.size = original.length;
    this.blocks = [new Block(original)];
  }

  /** From `original` to the text as it is now. */
  get splices(): Splices {
    return Splices.composeAll(this.changes);
  }

  get all(): Span {
    this.catchUp();
    return { first: 0, last: this.blocks.length - 1 };
  }

  get isAscii(): boolean {
    this.catchUp();
    return this.blocks.every(({ facts }) => facts.isAscii);
  }

  get hasNul(): boolean {
    this.catchUp();
    return this.blocks.some(({ facts }) => facts.hasNul);
  }

  /** The block of this line, counted from 0, or the last if it is past the end. */
  lineAt(line: number): Span {
    this.catchUp();
    return spanOf(this.block(this.lastUpTo("line", line)));
  }

  /** Whole lines, with at least this many more on each side, as far as the text has them. */
  widened(span: Span, above: number, below = above): Span {
    return this.wholeLines({
      first: this.lastUpTo("line", this.block(span.first).line - above - 1),
      last: this.lastUpTo("line", (this.blocks[span.last + 1]?.line ?? Number.POSITIVE_INFINITY) + below),
    });
  }

  /** With at least this many more bytes on each side. It may start and end within a line. */
  padded({ first, last }: Span, bytes: number): Span {
    const end = this.block(last).offset + this.block(last).bytes.length;
    return this.holding(this.block(first).offset - bytes, end + bytes);
  }

  excerpt({ first, last }: Span = this.all): Excerpt {
    const parts = this.blocks.slice(first, last + 1).map(({ bytes }) => bytes);
    const { line, offset, bytes } = this.block(first);
    return {
      bytes: first === last ? bytes : Buffer.concat(parts),
      line,
      offset,
      isWhole: parts.length === this.blocks.length,
    };
  }

  /** The ending of the line in which an excerpt stops, or else of the last line that has one. */
  endingAfter({ offset, bytes, isWhole }: Excerpt): Ending {
    if (isWhole) return "";
    const end = offset + bytes.length;
    const { line } = this.block(this.lastUpTo("offset", end));
    const next = this.block(this.lastUpTo("line", line));
    const hasBreak = next.facts.breaks > 0;
    const { bytes: holder, facts } = hasBreak ? next : this.block(this.lastUpTo("line", line - 1));
    return facts.breaks === 0 ? "" : new Lines(holder).ending(hasBreak && end < this.size ? 0 : facts.breaks - 1);
  }

  /**
   * `phrases` gives all that the finder will be asked for. They are sought in the bytes as they are, and then none may
   * span lines, or in what `respell` makes of whole lines. Nothing is read until the text is in blocks.
   */
  finder(phrases: () => Iterable<string>, respell?: (lines: Buffer) => Buffer): Finder {
    let index: PhraseIndex<Block> | undefined;
    let unread: Set<Block>;
    return (sought) => {
      if (this.all.last === 0) return undefined;
      if (!index) {
        index = new PhraseIndex(phrases());
        unread = new Set(this.blocks);
        this.unread.push(unread);
      }
      for (const block of unread) {
        if (respell) {
          const span = this.wholeLines(spanOf(block));
          for (let at = span.first; at <= span.last; at++) unread.delete(this.block(at));
          index.scan(respell(this.excerpt(span).bytes), block);
        } else {
          const length = block.bytes.length + (block.endsLine ? 0 : MAX_PROBE_BYTES);
          const { bytes } = this.excerpt(this.holding(block.offset, block.offset + length - 1));
          index.scan(bytes.subarray(0, length), block);
        }
      }
      unread.clear();
      return index.rarest(sought)?.map((block) => (respell ? this.wholeLines(spanOf(block)) : spanOf(block)));
    };
  }

  /** The offsets count in the whole text as it is now. */
  change(splices: Splices): void {
    this.catchUp();
    this.changes.push(splices);
    this.size += splices.growth;
    this.unapplied = splices;
  }

  private catchUp(): void {
    if (!this.unapplied) return;
    const { list } = this.unapplied;
    this.unapplied = undefined;
    // A splice renews the blocks that lie within a probe of it, so no phrase and no CRLF forms across an old block's edge.
    const groups: { first: number; last: number; splices: Splice[] }[] = [];
    for (const splice of list) {
      const { first, last } = this.holding(splice.start - MAX_PROBE_BYTES, splice.end + MAX_PROBE_BYTES);
      const group = groups.at(-1);
      if (group && first <= group.last) {
        group.last = last;
        group.splices.push(splice);
      } else groups.push({ first, last, splices: [splice] });
    }
    for (const group of groups.toReversed()) this.renew(group, new Splices(group.splices));
    for (let index = groups[0]?.first ?? this.blocks.length; index < this.blocks.length; index++) {
      const block = this.block(index);
      const above = index > 0 ? this.block(index - 1) : undefined;
      block.index = index;
      block.line = above ? above.line + above.facts.breaks : 0;
      block.offset = above ? above.offset + above.bytes.length : 0;
    }
  }

  private renew(span: Span, splices: Splices): void {
    const { bytes, offset } = this.excerpt(span);
    const changed = Buffer.concat(splices.shifted(-offset).apply(bytes));
    const blockBytes = Math.max(MIN_BLOCK_BYTES, Math.ceil(Math.sqrt(this.size)));
    const parts = this.changes.length < MAX_WHOLE_PASSES ? [changed] : cut(changed, blockBytes);
    const fresh = parts.map((part) => new Block(part));
    for (const block of this.blocks.splice(span.first, span.last + 1 - span.first, ...fresh)) {
      block.isGone = true;
      for (const unread of this.unread) unread.delete(block);
    }
    for (const unread of this.unread) for (const block of fresh) unread.add(block);
  }

  private wholeLines({ first, last }: Span): Span {
    while (first > 0 && !this.block(first - 1).endsLine) first--;
    while (last < this.blocks.length - 1 && !this.block(last).endsLine) last++;
    return { first, last };
  }

  /** The blocks of the bytes at these two offsets, and those between. */
  private holding(start: number, end: number): Span {
    return { first: this.lastUpTo("offset", start), last: this.lastUpTo("offset", end) };
  }

  /** The last block that starts at or before this line or offset, or else the first. */
  private lastUpTo(measure: "line" | "offset", most: number): number {
    let [low, high] = [0, this.blocks.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (this.block(middle)[measure] <= most) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  private block(index: number): Block {
    return this.blocks[index] as Block;
  }
}

const spanOf = ({ index }: Block): Span => ({ first: index, last: index });

/** From the first of these blocks to the last. */
export const spanOver = (spans: readonly Span[]): Span =>
  spans.reduce((a, b) => ({ first: Math.min(a.first, b.first), last: Math.max(a.last, b.last) }));

export const countBreaks = (bytes: Buffer): number =>
  bytes.length === 0 ? 0 : new Lines(bytes).count - (bytes.at(-1) === LF || bytes.at(-1) === CR ? 0 : 1);

/** Cuts after a line feed where one is near, and never within a CRLF. */
function cut(bytes: Buffer, size: number): Buffer[] {
  const parts: Buffer[] = [];
  let start = 0;
  while (bytes.length - start > 2 * size) {
    const end = start + size + bytes.subarray(start + size, start + 2 * size).indexOf(LF) + 1;
    parts.push(bytes.subarray(start, end));
    start = end;
  }
  return [...parts, bytes.subarray(start)];
}
