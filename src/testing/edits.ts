// A deliberately naive model of an Update, on arrays of strings. It shares no matching code with the engine.
import * as fc from "fast-check";
import type { Chunk, ChunkLine } from "../patch/patch.js";
import { BOM } from "../text/encoding.js";
import { type Ending, splitLines } from "../text/lines.js";
import { lineTexts } from "./trees.js";

export interface LineEdit {
  /** Taken modulo the length of the file, so that an edit fits any file. */
  readonly at: number;
  readonly remove: number;
  readonly add: readonly string[];
}

export function lineEdits(): fc.Arbitrary<LineEdit[]> {
  const edit = fc.record({ at: fc.nat(200), remove: fc.nat(3), add: fc.array(lineTexts(), { maxLength: 3 }) });
  return fc.array(
    edit.filter(({ remove, add }) => remove + add.length > 0),
    { minLength: 1, maxLength: 4 },
  );
}

/** A chunk that knows the 0-based line at which it belongs. */
export type TrueChunk = Chunk & { readonly start: number };

type Marked = ChunkLine & { readonly ends: Ending };

/** The edited text, and chunks for the edits with enough context that each fits in one place, however loosely it is read. */
export function editText(text: string, edits: readonly LineEdit[]): { after: string; chunks: TrueChunk[] } {
  const bom = text.startsWith(BOM) ? BOM : "";
  const lines = splitLines(text.slice(bom.length));
  const open = lines.at(-1)?.ending === "";
  const endingAt = (index: number): Ending => lines[index]?.ending || lines[index - 1]?.ending || "\n";

  const marked: Marked[] = [];
  let next = 0;
  const keep = (until: number, kind: "context" | "removed") => {
    for (; next < Math.min(until, lines.length); next++)
      marked.push({ kind, text: lines[next]?.text ?? "", ends: endingAt(next) });
  };
  const placed = edits.map((edit) => ({ ...edit, at: edit.at % (lines.length + 1) })).sort((a, b) => a.at - b.at);
  for (const { at, remove, add } of placed) {
    if (marked.length > 0 && at <= next) continue;
    keep(at, "context");
    keep(at + remove, "removed");
    add.forEach((line, index) => {
      marked.push({
        kind: "added",
        text: line,
        ends: endingAt(next > at ? Math.min(at + index, next - 1) : Math.max(0, at - 1)),
      });
    });
  }
  keep(lines.length, "context");

  const kept = marked.filter((line) => line.kind !== "removed");
  const after =
    bom + kept.map((line, index) => line.text + (open && index === kept.length - 1 ? "" : line.ends)).join("");
  const texts = lines.map((line) => line.text);
  for (let context = 1; ; context++) {
    const chunks = chunksOf(marked, context);
    const isClear = (chunk: Chunk) => placesOf(texts, sideOf(chunk, "added")) === 1 && !isThere(texts, chunk);
    if (context > lines.length || chunks.every(isClear)) return { after, chunks };
  }
}

const sideOf = (chunk: Chunk, without: "added" | "removed"): string[] =>
  chunk.lines.filter((line) => line.kind !== without).map((line) => line.text);

/** How often these lines occur, ignoring space around them and the spelling of accents. */
function placesOf(texts: readonly string[], wanted: readonly string[]): number {
  const loose = (line: string | undefined) => line?.trim().normalize("NFC");
  return texts.filter((_, start) => wanted.every((line, index) => loose(texts[start + index]) === loose(line))).length;
}

/** An insertion whose result is there already reads as a patch that was sent twice. */
function isThere(texts: readonly string[], chunk: Chunk): boolean {
  const [old, now] = [sideOf(chunk, "added"), sideOf(chunk, "removed")];
  return now.length > old.length && placesOf(texts, now) > 0;
}

function chunksOf(marked: readonly Marked[], context: number): TrueChunk[] {
  const chunks: (TrueChunk & { lines: ChunkLine[] })[] = [];
  const isShown = (index: number) =>
    marked.slice(Math.max(0, index - context), index + context + 1).some((line) => line.kind !== "context");
  let start = 0;
  marked.forEach(({ kind, text }, index) => {
    if (isShown(index)) {
      if (index === 0 || !isShown(index - 1)) chunks.push({ anchors: [], lines: [], start });
      chunks.at(-1)?.lines.push({ kind, text });
    }
    if (kind !== "added") start++;
  });
  return chunks;
}
