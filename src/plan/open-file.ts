import { isUtf8 } from "node:buffer";
import { isAsciiText } from "../convert/file-text.js";
import { KnownLines } from "../patch/debris/passage.js";
import type { Chunk } from "../patch/patch.js";
import { namesOf } from "../place/target.js";
import { type Landing, type Updated, type UpdateOptions, updateBytes } from "../place/update.js";
import { attempt } from "../problem.js";
import { type Codec, codecOf, decodeExactly, encodeSplices } from "../text/encoding.js";
import { Splices } from "../text/splice.js";
import { type Excerpt, type Finder, spanOver, WorkingText } from "../text/working-text.js";
import { Abridger, type Placed } from "./abridged.js";
import type { Version } from "./overlay.js";
import { FileContent } from "./plan.js";

/** Enough of a chunk's lines to find a rare one among them. */
const MAX_PHRASES = 12;
/** An excerpt reaches this many lines further than its chunks do, so that its edges bear on nothing. */
export const MARGIN_LINES = 16;
/** Across more blocks than this, it is cheaper to leave out what lies between the matches. */
const MAX_EXCERPT_BLOCKS = 64;

/** What an input looks for in a file: chunks, and the lines of texts to replace. */
export type Sought = readonly (Chunk | string)[];

/** What the file must hold for these chunks to match exactly: a group for each anchor, and one for each chunk's lines. */
function phrasesOf(chunks: readonly Chunk[]): string[][] {
  return chunks.flatMap((chunk) => [
    ...namesOf(chunk).map((anchor) => [anchor.trim()]),
    chunk.lines.flatMap(({ kind, text }) => (kind === "added" ? [] : text.trim())).slice(0, MAX_PHRASES),
  ]);
}

const isAsciiChunk = ({ anchors, lines }: Chunk): boolean =>
  anchors.every(isAsciiText) && lines.every(({ text }) => isAsciiText(text));

/** A file that sections or edits are changing. Its text is UTF-8 meanwhile, unless its encoding is unknown. */
export class OpenFile {
  readonly text: WorkingText;
  /** Its lines as they were when it was opened. */
  readonly known = new KnownLines(() => this.text.original.toString());
  readonly find: Finder;
  private readonly abridger: Abridger;
  private readonly codec: Codec | undefined;
  private utf8: boolean | undefined;

  constructor(
    /** As the patch first spelled it. */
    readonly path: string,
    private readonly version: Version,
    readonly content: FileContent,
    named: Codec | undefined,
    sought: () => Sought,
  ) {
    this.codec = codecOf(content.bytes, named);
    const bytes = this.codec ? Buffer.from(decodeExactly(content.bytes, this.codec, path)) : content.bytes;
    this.text = new WorkingText(bytes);
    this.find = this.text.finder(() =>
      sought().flatMap((it) => (typeof it === "string" ? it : phrasesOf([it]).flat())),
    );
    this.abridger = new Abridger(this.text, () => sought().filter((it) => typeof it !== "string"));
  }

  get hasKnownEncoding(): boolean {
    this.utf8 ??= isUtf8(this.text.original);
    return this.utf8;
  }

  /** Places chunks in the text as it is now, and applies them. Throws `PatchError`. */
  update(chunks: readonly Chunk[], options: UpdateOptions): readonly Landing[] {
    const isPartEnough = this.text.all.last > 0 && (this.hasKnownEncoding || chunks.every(isAsciiChunk));
    const placed = isPartEnough && (this.placeExactly(chunks, options) ?? this.abridger.place(chunks, options));
    const { splices, landings } = placed || this.placeInWhole(chunks, options);
    this.text.change(splices);
    return landings;
  }

  /** Throws `PatchError` if the encoding cannot hold the new text. */
  close(): Version {
    const { codec, content, text, version } = this;
    let { splices } = text;
    if (splices.isEmpty) return version;
    if (codec) splices = encodeSplices(content.bytes, text.original, splices, codec, this.path);
    return {
      content: new FileContent(splices.apply(content.bytes), content.attributes),
      origin: version.origin,
      splices: version.origin ? version.splices.compose(splices) : Splices.NONE,
    };
  }

  private placeInWhole(chunks: readonly Chunk[], options: UpdateOptions): Placed {
    const excerpt = this.text.excerpt();
    return inWhole(updateBytes(excerpt.bytes, chunks, options), excerpt);
  }

  /** The usual case, from one short excerpt. It holds every exact match, but not every near one. */
  private placeExactly(chunks: readonly Chunk[], options: UpdateOptions): Placed | undefined {
    // A NUL anywhere in the file refuses a chunk of added lines alone.
    if (chunks.some(({ lines }) => lines.every(({ kind }) => kind === "added"))) return undefined;
    const reach = chunks.reduce((most, { lines }) => Math.max(most, lines.length), 0);
    const phrases = phrasesOf(chunks);
    // "return null;" may stand all over the file, and "@@ function load(" only once.
    const hasOneAnchor = chunks.length === 1 && chunks[0]?.anchors.length === 1 && !chunks[0].startLine;
    for (const needed of hasOneAnchor ? (["anchored", "exact"] as const) : (["exact"] as const)) {
      const found = (needed === "anchored" ? phrases.slice(0, 1) : phrases).map(this.find);
      if (!found.every((spans) => spans?.length)) return undefined;
      const span = spanOver(found.flatMap((spans) => spans ?? []));
      if (span.last - span.first > MAX_EXCERPT_BLOCKS) return undefined;
      const excerpt = this.text.excerpt(this.text.widened(span, reach + MARGIN_LINES));
      const placed = this.placeIn(excerpt, chunks, options);
      if (placed?.certainty === needed || placed?.certainty === "anchored") return inWhole(placed, excerpt);
    }
    return undefined;
  }

  private placeIn(excerpt: Excerpt, chunks: readonly Chunk[], options: UpdateOptions): Updated | undefined {
    const reachesEnd = excerpt.offset + excerpt.bytes.length === this.text.size;
    const fits = ({ startLine, endOfFile }: Chunk) =>
      (reachesEnd || !endOfFile) && (!startLine || excerpt.line === 0 || startLine > excerpt.line + 1);
    if (!chunks.every(fits)) return undefined;
    const renumbered = chunks.map((it) => (it.startLine ? { ...it, startLine: it.startLine - excerpt.line } : it));
    const placed = attempt(() => updateBytes(excerpt.bytes, renumbered, options));
    return placed.ok ? placed.value : undefined;
  }
}

const inWhole = ({ splices, landings }: Updated, { offset, line }: Excerpt): Placed => ({
  splices: new Splices(splices).shifted(offset),
  landings: line === 0 ? landings : landings.map((it) => ({ ...it, line: it.line + line })),
});
