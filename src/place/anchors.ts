import { firstAtLeast, type Lines } from "../text/lines.js";
import { nextSibling, opensBlock } from "./blocks.js";
import { foldTypography } from "./tolerance.js";

interface TrieNode {
  readonly children: Map<number, TrieNode>;
  /** Lines that equal the anchor; that start with it up to the end of a word; that start with it at all. */
  ranks?: [number[], number[], number[]];
}

const isWordByte = (byte = 0): boolean => /\w/.test(String.fromCharCode(byte));

/** Where the anchors of one update lie, found in one pass, and which places they lead to. Indentation is ignored. */
export class Anchors {
  private readonly nodes = new Map<string, TrieNode>();
  private readonly scopeEnds = new Map<number, number>();

  constructor(
    private readonly file: Lines,
    anchors: readonly string[],
    private readonly wholeLinesOnly: boolean,
  ) {
    const root: TrieNode = { children: new Map() };
    for (const anchor of anchors) {
      let node = root;
      for (const byte of Buffer.from(foldTypography(anchor).trim())) {
        if (!node.children.has(byte)) node.children.set(byte, { children: new Map() });
        node = node.children.get(byte) as TrieNode;
      }
      node.ranks ??= [[], [], []];
      this.nodes.set(anchor, node);
    }
    const { bytes } = file;
    for (let line = 0; line < file.count; line++) {
      const end = file.textEnd(line);
      let node: TrieNode | undefined = root;
      for (let at = file.textStart(line); node && at < end; ) {
        node = node.children.get(bytes[at++] as number);
        node?.ranks?.[at === end ? 0 : isWordByte(bytes[at - 1]) && isWordByte(bytes[at]) ? 2 : 1].push(line);
      }
    }
  }

  /** The lines that `anchor` names: those that equal it, else those that start with it. */
  linesOf(anchor: string): readonly number[] {
    const ranks = this.nodes.get(anchor)?.ranks ?? [];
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
