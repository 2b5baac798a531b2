import { isUtf8 } from "node:buffer";
import { KnownLines } from "../patch/debris/passage.js";
import type { Chunk } from "../patch/patch.js";
import { type Landing, type Updated, type UpdateOptions, updateBytes } from "../place/update.js";
import { attempt } from "../problem.js";
import { type Codec, codecOf, decodeExactly, encodeSplices } from "../text/encoding.js";
import { Splices } from "../text/splice.js";
import { type Excerpt, WorkingText } from "../text/working-text.js";
import type { Version } from "./overlay.js";
import { FileContent } from "./plan.js";

/** Enough of a chunk's lines to find a rare one among them. */
const MAX_PHRASES = 12;

/** What the file must hold for these chunks to match exactly: a group for each anchor, and one for each chunk's lines. */
export function phrasesOf(chunks: readonly Chunk[]): string[][] {
  return chunks.flatMap(({ anchors, scope, lines }) => [
    ...[...anchors, ...(scope === undefined ? [] : [scope])].map((anchor) => [anchor.trim()]),
    lines.flatMap(({ kind, text }) => (kind === "added" ? [] : text.trim())).slice(0, MAX_PHRASES),
  ]);
}

/** A file that sections or edits are changing. Its text is UTF-8 meanwhile, unless its encoding is unknown. */
export class OpenFile {
  readonly text: WorkingText;
  /** Its lines as they were when it was opened. */
  readonly known = new KnownLines(() => this.text.original.toString());
  private readonly codec: Codec | undefined;
  private utf8: boolean | undefined;

  constructor(
    /** As the patch first spelled it. */
    readonly path: string,
    private readonly version: Version,
    readonly content: FileContent,
    named: Codec | undefined,
    phrases: () => Iterable<string>,
  ) {
    this.codec = codecOf(content.bytes, named);
    const bytes = this.codec ? Buffer.from(decodeExactly(content.bytes, this.codec, path)) : content.bytes;
    this.text = new WorkingText(bytes, phrases);
  }

  get hasKnownEncoding(): boolean {
    this.utf8 ??= isUtf8(this.text.original);
    return this.utf8;
  }

  /** Places chunks in the text as it is now, and applies them. Throws `PatchError`. */
  update(chunks: readonly Chunk[], options: UpdateOptions): readonly Landing[] {
    const { excerpt, splices, landings } = this.place(chunks, options);
    this.text.change(excerpt, new Splices(splices));
    return excerpt.line === 0 ? landings : landings.map((it) => ({ ...it, line: it.line + excerpt.line }));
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

  /** An excerpt holds every exact match, but not every near one. So only the whole file can forgive or explain a slip. */
  private place(chunks: readonly Chunk[], options: UpdateOptions): Updated & { excerpt: Excerpt } {
    const reach = chunks.reduce((most, { lines }) => Math.max(most, lines.length), 0);
    const phrases = phrasesOf(chunks);
    // "return null;" may stand all over the file, and "@@ function load(" only once.
    const hasOneAnchor = chunks.length === 1 && chunks[0]?.anchors.length === 1 && !chunks[0].startLine;
    for (const needed of hasOneAnchor ? (["anchored", "exact"] as const) : (["exact"] as const)) {
      const excerpt = this.text.around(needed === "anchored" ? phrases.slice(0, 1) : phrases, reach);
      if (excerpt.isWhole) break;
      const placed = this.placeIn(excerpt, chunks, options);
      if (placed?.certainty === needed || placed?.certainty === "anchored") return { ...placed, excerpt };
    }
    const excerpt = this.text.whole();
    return { ...updateBytes(excerpt.bytes, chunks, options), excerpt };
  }

  private placeIn(excerpt: Excerpt, chunks: readonly Chunk[], options: UpdateOptions): Updated | undefined {
    const reachesEnd = excerpt.offset + excerpt.bytes.length === this.text.size;
    const fits = ({ startLine, endOfFile }: Chunk) =>
      (reachesEnd || !endOfFile) && (!startLine || excerpt.line === 0 || startLine > excerpt.line + 1);
    if (!this.hasKnownEncoding || !chunks.every(fits)) return undefined;
    const renumbered = chunks.map((it) => (it.startLine ? { ...it, startLine: it.startLine - excerpt.line } : it));
    const placed = attempt(() => updateBytes(excerpt.bytes, renumbered, options));
    return placed.ok ? placed.value : undefined;
  }
}
