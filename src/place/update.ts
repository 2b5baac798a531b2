import { isUtf8 } from "node:buffer";
import type { Chunk, ChunkLine } from "../patch/patch.js";
import { PatchError } from "../problem.js";
import { BOM, type Codec, codecOf, decodeExactly, encodeExactly, utf8BomLength } from "../text/encoding.js";
import { Lines } from "../text/lines.js";
import { type Splice, splicedParts } from "../text/splice.js";
import { type Audience, explain, NUL_HELP } from "./explain.js";
import { place } from "./place.js";
import { reindent } from "./reindent.js";
import { Search } from "./search.js";
import { splicesFor } from "./splices.js";
import type { Tolerance } from "./tolerance.js";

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

export interface Updated {
  readonly parts: readonly Buffer[];
  /** Absent when the file had to be transcoded. */
  readonly splices?: readonly Splice[];
  readonly landings: readonly Landing[];
}

export interface UpdateOptions extends Audience {
  readonly codec?: Codec | undefined;
}

/** Applies one Update's chunks to a file's bytes. Pure. Throws a `PatchError` that lists every chunk which fails. */
export function updateBytes(before: Buffer, chunks: readonly Chunk[], options: UpdateOptions): Updated {
  const { path } = options;
  const codec = codecOf(before, options.codec);
  if (codec) {
    const { parts, landings } = updateUtf8(Buffer.from(decodeExactly(before, codec, path)), chunks, options);
    return { parts: [encodeExactly(Buffer.concat(parts).toString(), codec, path)], landings };
  }
  if (!isUtf8(before) && chunks.some((chunk) => chunk.lines.some((line) => /\P{ASCII}/u.test(line.text)))) {
    throw new PatchError({
      code: "encoding",
      path,
      message: `${path} is not UTF-8, and the patch has text for it that is not ASCII`,
      help: "name the file's encoding with --encoding (such as windows-1252), or keep the chunks to ASCII lines",
    });
  }
  // Context that matches shows that the file is text. A bare insertion shows nothing.
  if (chunks.some((chunk) => chunk.lines.every((line) => line.kind === "added")) && before.includes(0)) {
    throw new PatchError({ code: "encoding", path, message: `${path} may not be text`, help: NUL_HELP });
  }
  return updateUtf8(before, chunks, options);
}

function updateUtf8(before: Buffer, written: readonly Chunk[], audience: Audience): Updated {
  const { chunks, from } = setBomAside(written, utf8BomLength(before));
  const file = new Lines(before, from);
  const search = new Search(file, chunks);
  const { placements, misses } = place(search, chunks, audience.strict);

  const placed: { start: number; lines: readonly ChunkLine[] }[] = [];
  const landings: Landing[] = [];
  for (const placement of placements) {
    const { target, start, tolerance, reordered } = placement;
    const lines = reindent(file, placement);
    if (lines) placed.push({ start, lines });
    else misses.push({ kind: "indentation", target, start });
    landings.push({
      chunk: target.index + 1,
      line: start + 1,
      tolerance,
      reordered,
      reindented: lines !== target.lines,
    });
  }
  if (misses.length > 0) throw new PatchError(explain(search, misses, audience));

  const splices = splicesFor(file, placed);
  return { parts: splicedParts(before, splices), splices, landings: landings.sort((a, b) => a.chunk - b.chunk) };
}

/** A BOM is no part of line 1, unless a chunk removes a line that spells it out. */
function setBomAside(chunks: readonly Chunk[], bomLength: number): { chunks: readonly Chunk[]; from: number } {
  if (bomLength === 0) return { chunks, from: 0 };
  const index = chunks.findIndex(
    ({ lines, startLine = 1 }) => startLine === 1 && lines.find((line) => line.kind !== "added")?.text.startsWith(BOM),
  );
  const chunk = chunks[index];
  if (!chunk) return { chunks, from: bomLength };
  const at = chunk.lines.findIndex((line) => line.kind !== "added");
  const line = chunk.lines[at] as ChunkLine;
  if (line.kind === "removed") return { chunks, from: 0 };
  const lines = chunk.lines.with(at, { ...line, text: line.text.slice(1) });
  return { chunks: chunks.with(index, { ...chunk, lines, startLine: 1 }), from: bomLength };
}
