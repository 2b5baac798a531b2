import type { Chunk, ChunkLine } from "../patch/patch.js";
import { appliedAt } from "../place/rules/retry.js";
import { Search } from "../place/search/search.js";
import { targetOf, wholeMatch } from "../place/target.js";
import { updateBytes } from "../place/update.js";
import { attempt } from "../problem.js";
import { BOM } from "../text/encoding.js";
import { diffLineLists, type Replacement } from "../text/line-diff.js";
import { type Ending, Lines, wholeLines } from "../text/lines.js";
import { splicedParts } from "../text/splice.js";
import { chunkLine, sharedEnding } from "./chunk-lines.js";
import { type FileText, isAsciiText, matchedBytes, unknownEncoding } from "./file-text.js";

/** A chunk that this much context on each side leaves ambiguous gets a line number instead of more. */
const MAX_CONTEXT_TO_PLACE = 12;

/** A replacement, and how many lines of context it wants on each side. */
interface Padded extends Replacement {
  context: number;
}

/** The old lines from `start` up to `end`, which make one chunk. */
interface Span {
  readonly start: number;
  end: number;
  readonly replacements: Padded[];
}

/**
 * The chunks that turn a file into `after` exactly, each with as little context as places it. `pinned` gives all of them
 * line numbers. Throws `PatchError` if the encoding is unknown and a changed line is not ASCII.
 */
export function chunksBetween(file: FileText, after: string, { pinned }: { pinned: boolean }): Chunk[] {
  const bytes = matchedBytes(file, file.text);
  const skip = file.text.startsWith(BOM) && after.startsWith(BOM) ? 1 : 0;
  const writer = new ChunkWriter(wholeLines(file.text.slice(skip)), file.encoding === "unknown");
  const replacements = diffLineLists(writer.old, wholeLines(after.slice(skip)));
  if (file.encoding === "unknown") requireAscii(file.path, writer.old, replacements);

  // The matcher has the last word. It takes some lines that start with U+FEFF for line 1, but never misplaces a whole file.
  const verified = attempt(() => {
    const chunks = writer.placeable(replacements, new Lines(bytes, skip * Buffer.byteLength(BOM)), pinned);
    const result = updateBytes(bytes, chunks, { path: file.path, mayQuote: false, strict: true });
    return Buffer.concat(splicedParts(bytes, result.splices)).equals(matchedBytes(file, after)) ? chunks : undefined;
  });
  if (verified.ok && verified.value) return verified.value;
  const whole = new ChunkWriter(wholeLines(file.text), false);
  const everything = [{ start: 0, end: whole.old.length, added: wholeLines(after) }];
  if (file.encoding === "unknown") requireAscii(file.path, whole.old, everything);
  // Only under line numbers is a BOM in a chunk taken to the letter.
  return whole.placeable(everything, new Lines(bytes), pinned || file.text.startsWith(BOM));
}

function requireAscii(path: string, old: readonly string[], replacements: readonly Replacement[]): void {
  if (replacements.every(({ start, end, added }) => old.slice(start, end).concat(added).every(isAsciiText))) return;
  throw unknownEncoding(path);
}

class ChunkWriter {
  private readonly usual: Ending | undefined;

  constructor(
    readonly old: readonly string[],
    private readonly asciiOnly: boolean,
  ) {
    this.usual = /[\r\n]/.test(old[0] ?? "") ? sharedEnding(old) : "\n";
  }

  /** Widens the chunks until each has one place, and none looks like a patch sent twice. A round is one pass over the file. */
  placeable(replacements: readonly Replacement[], file: Lines, pinned: boolean): Chunk[] {
    const padded = replacements.map((replacement) => ({ ...replacement, context: 1 }));
    for (;;) {
      const spans = this.spansOf(padded);
      const targets = spans.map((span, index) => targetOf(this.chunkOf(span), index));
      const exact = new Search(file, targets).at("exact");
      let widened = false;
      const finished = targets.map((target): Chunk => {
        const { chunk } = target;
        const { start, replacements } = spans[target.index] as Span;
        const ambiguous = !chunk.endOfFile && exact.starts(target).length !== 1;
        const repeats = appliedAt(file, target, wholeMatch(target, start)) !== undefined;
        const most = repeats ? this.old.length : ambiguous && !pinned ? MAX_CONTEXT_TO_PLACE : 0;
        for (const replacement of replacements.filter(({ context }) => context < most)) {
          replacement.context = wider(replacement.context);
          widened = true;
        }
        return pinned || ambiguous ? { ...chunk, startLine: start + 1 } : chunk;
      });
      if (!widened) return finished;
    }
  }

  private spansOf(replacements: readonly Padded[]): Span[] {
    const spans: Span[] = [];
    for (const [index, replacement] of replacements.entries()) {
      const first = Math.max(replacement.start - replacement.context, replacements[index - 1]?.end ?? 0);
      const last = Math.min(replacement.end + replacement.context, replacements[index + 1]?.start ?? this.old.length);
      let { start, end } = replacement;
      while (start > first && this.canSpell(start - 1)) start--;
      while (end < last && this.canSpell(end)) end++;
      const open = spans.at(-1);
      if (open && start <= open.end) {
        open.end = end;
        open.replacements.push(replacement);
      } else spans.push({ start, end, replacements: [replacement] });
    }
    return spans;
  }

  private canSpell(line: number): boolean {
    return !this.asciiOnly || isAsciiText(this.old[line] as string);
  }

  private chunkOf(span: Span): Chunk {
    const lines: ChunkLine[] = [];
    const put = (kind: ChunkLine["kind"], whole: readonly string[]) => {
      for (const line of whole) lines.push(chunkLine(kind, line, this.usual));
    };
    let at = span.start;
    for (const { start, end, added } of span.replacements) {
      put("context", this.old.slice(at, start));
      put("removed", this.old.slice(start, end));
      put("added", added);
      at = end;
    }
    put("context", this.old.slice(at, span.end));
    return at === this.old.length ? { anchors: [], lines, endOfFile: true } : { anchors: [], lines };
  }
}

/** 1, 2, 3, 6, 12, and then in large steps: only a long run of equal lines needs more. */
function wider(context: number): number {
  if (context < 3) return context + 1;
  return context * (context < MAX_CONTEXT_TO_PLACE ? 2 : 16);
}
