import { isUtf8 } from "node:buffer";
import type { Chunk, ChunkLine } from "../patch/patch.js";
import { PatchError } from "../problem.js";
import { BOM, utf8BomLength } from "../text/encoding.js";
import { Lines } from "../text/lines.js";
import type { Splice } from "../text/splice.js";
import { type Certainty, certaintyOf } from "./certainty.js";
import { type ExplainOptions, explain } from "./explain/explain.js";
import { NUL_HELP } from "./explain/near-miss.js";
import { type Placed, place } from "./place.js";
import { placePlainly } from "./plain.js";
import { splicesFor } from "./splices.js";
import type { Tolerance } from "./target.js";

/** Where a chunk landed, and what it took. */
export interface Landing {
  /** The chunk's number in its Update, from 1. */
  readonly chunk: number;
  /** The line of the file, as it was before that Update, at which the chunk starts, from 1. */
  readonly line: number;
  readonly tolerance: Tolerance;
  readonly reordered: boolean;
  readonly reindented: boolean;
}

export function landingOf({ target, place: { start, tolerance, reordered }, reindented }: Placed): Landing {
  return { chunk: target.index + 1, line: start + 1, tolerance, reordered, reindented };
}

export interface Updated {
  readonly splices: readonly Splice[];
  readonly landings: readonly Landing[];
  readonly certainty: Certainty;
}

export type UpdateOptions = ExplainOptions;

/** Applies one Update's chunks to UTF-8 text, or to ASCII lines of other text. Pure. Throws a `PatchError` that lists every chunk which fails. */
export function updateBytes(before: Buffer, chunks: readonly Chunk[], options: UpdateOptions): Updated {
  const { path } = options;
  if (
    !isUtf8(before) &&
    chunks.some(({ anchors, lines }) => /\P{ASCII}/u.test(anchors.join() + lines.map((line) => line.text).join()))
  ) {
    throw new PatchError({
      code: "encoding",
      path,
      message: `${path} is not UTF-8, and the patch has text for it that is not ASCII`,
      help: "name the file's encoding with --encoding (such as windows-1252), or keep the chunks to ASCII lines",
    });
  }
  return updateUtf8(before, chunks, options);
}

function updateUtf8(before: Buffer, written: readonly Chunk[], options: UpdateOptions): Updated {
  const { path } = options;
  // Context that matches shows that the file is text. A bare insertion shows nothing.
  if (written.some((chunk) => chunk.lines.every((line) => line.kind === "added")) && before.includes(0)) {
    throw new PatchError({ code: "encoding", path, message: `${path} may not be text`, help: NUL_HELP });
  }
  const { chunks, from } = setBomAside(written, utf8BomLength(before));
  const file = new Lines(before, from);
  const updated = (placed: readonly Placed[], certainty: Certainty): Updated => ({
    splices: splicesFor(file, placed),
    landings: placed.map(landingOf),
    certainty,
  });
  const plain = placePlainly(file, chunks);
  if (plain) return updated(plain, "exact");
  const { placements, misses } = place(file, chunks, options);
  if (misses.length > 0) throw new PatchError(explain(misses, options));
  return updated(placements, certaintyOf(placements));
}

/** A BOM is no part of line 1, even where a chunk spells it, unless the chunk is out to remove it. */
function setBomAside(chunks: readonly Chunk[], bomLength: number): { chunks: readonly Chunk[]; from: number } {
  if (bomLength === 0) return { chunks, from: 0 };
  const firstOld = (chunk: Chunk) => chunk.lines.find((line) => line.kind !== "added");
  const index = chunks.findIndex((chunk) => (chunk.startLine ?? 1) === 1 && firstOld(chunk)?.text.startsWith(BOM));
  const chunk = chunks[index];
  if (!chunk) return { chunks, from: bomLength };
  const first = firstOld(chunk) as ChunkLine;
  const added = chunk.lines.filter((line) => line.kind === "added");
  // A chunk with line numbers comes from a diff program, which means every byte.
  const literal = chunk.startLine === 1 || added[0]?.text === first.text.slice(1);
  if (first.kind === "removed" && literal) return { chunks, from: 0 };
  const successor = first.kind === "removed" ? added.find((line) => line.text.startsWith(BOM)) : undefined;
  const lines = chunk.lines.map((line) =>
    line === first || line === successor ? { ...line, text: line.text.slice(1) } : line,
  );
  return { chunks: chunks.with(index, { ...chunk, lines, startLine: 1 }), from: bomLength };
}
