import * as fc from "fast-check";
import type { ChunkLine } from "../patch/patch.js";
import { printPatch } from "../patch/print.js";
import { splitLines } from "../text/lines.js";
import type { TrueChunk } from "./edits.js";
import type { TreeOptions } from "./trees.js";
import { type PatchCase, scenarios } from "./valid.js";

/** Rewrites the chunks of one Update, given the lines of its file and a random number. */
type ChunkSlip = (chunks: readonly TrueChunk[], lines: readonly string[], random: number) => readonly TrueChunk[];

const eachChunk =
  (change: (chunk: TrueChunk, lines: readonly string[], random: number) => Partial<TrueChunk>): ChunkSlip =>
  (chunks, lines, random) =>
    chunks.map((chunk) => ({ ...chunk, ...change(chunk, lines, random) }));

const retyped = (chunk: TrueChunk, change: (line: ChunkLine, index: number) => string) => ({
  lines: chunk.lines.map((line, index) => ({ ...line, text: change(line, index) })),
});

const all = (chunk: TrueChunk, pattern: RegExp) =>
  chunk.lines.every((line) => line.text === "" || pattern.test(line.text));

const hasOldText = (chunk: TrueChunk) =>
  chunk.lines.filter((line) => line.kind !== "added" && line.text !== "").length > 1;

const CHUNK_SLIPS: Readonly<Record<string, ChunkSlip>> = {
  "out of order": (chunks) => chunks.toReversed(),
  "line numbers": eachChunk((chunk) => ({ startLine: chunk.start + 1 })),
  "stale line numbers": eachChunk((chunk, lines, random) =>
    lines.length > 0 ? { startLine: 1 + ((chunk.start + random) % 50) } : {},
  ),
  "an anchor": eachChunk((chunk, lines, random) => {
    const anchor = lines[chunk.start - (random % 3)]
      ?.trim()
      .slice(0, 12 + (random % 30))
      .toWellFormed()
      .trim();
    return anchor && !/^(-\d|\.\.\.)/.test(anchor) ? { anchors: [anchor] } : {};
  }),
  "trailing space": eachChunk((chunk) => retyped(chunk, ({ kind, text }) => (kind === "added" ? text : `${text}  `))),
  "one indent short": eachChunk((chunk) =>
    all(chunk, /^ {4}/) && hasOldText(chunk) ? retyped(chunk, ({ text }) => text.slice(4)) : {},
  ),
  "one indent deep": eachChunk((chunk) =>
    hasOldText(chunk) ? retyped(chunk, ({ text }) => text && `    ${text}`) : {},
  ),
  "context without its prefix": eachChunk((chunk) =>
    retyped(chunk, ({ kind, text }) => (kind === "context" ? text.replace(/^ /, "") : text)),
  ),
  "plain punctuation": eachChunk((chunk) =>
    retyped(chunk, ({ kind, text }) =>
      kind === "added" ? text : text.replace(/[“”]/g, '"').replace("—", "-").replace("’", "'"),
    ),
  ),
  "misremembered context": eachChunk((chunk) =>
    retyped(chunk, ({ kind, text }, index) => (index === 0 && kind === "context" ? `${text} // misremembered` : text)),
  ),
  "too little context": (chunks, lines) =>
    chunks.length > 1 || lines.length === 0
      ? chunks
      : chunks.map((chunk) => {
          const near = (index: number) =>
            chunk.lines.slice(Math.max(0, index - 1), index + 2).some((line) => line.kind !== "context");
          const shown = [...chunk.lines.keys()].filter(near);
          return { ...chunk, lines: chunk.lines.slice(shown[0], (shown.at(-1) ?? 0) + 1) };
        }),
};

const TEXT_SLIPS: Readonly<Record<string, (patch: string) => string>> = {
  "prose and a fence": (patch) => `Here is the change:\n\n\`\`\`diff\n${patch}\`\`\`\n- It should work now.\n`,
  "a heredoc": (patch) => `apply_patch <<-'END'\n${patch}END\n`,
  JSON: (patch) => JSON.stringify({ input: patch }),
  "a shell call in JSON": (patch) => JSON.stringify({ command: ["apply_patch", patch] }),
  "escaped once": (patch) => JSON.stringify(patch).slice(1, -1),
  indented: (patch) => patch.replace(/(?<=^|\n)(?=[^\n])/g, "    "),
  "no Begin Patch": (patch) => patch.slice(patch.indexOf("\n") + 1),
  "markers in other words": (patch) =>
    patch.replace(/(?<=\n)\*\*\* Add File/g, "***Create file").replace(/(?<=\n)\*\*\* Update File/g, "*** EDIT FILE"),
  "an empty last @@": (patch) => patch.replace(/(\n@@(?:\n[-+ ][^\n]*)+)(?=\n\*\*\* )/g, "$1\n@@"),
  "a BOM and CRLF": (patch) => `\uFEFF${patch.replaceAll("\n", "\r\n")}`,
  "closing stars": (patch) => patch.replace(/(?<=^|\n)\*\*\* (Begin|End) Patch(?=\n)/g, "$& ***"),
  // Where they are all the context there is, nothing tells them from spacing after an append.
  "bare blank lines": (patch) =>
    patch.replace(/\n@@(?:\n[-+ ][^\n]*)+/g, (chunk) =>
      /\n(-| [^\n])/.test(chunk) ? chunk.replace(/\n (?=\n|$)/g, "\n") : chunk,
    ),
  "spacing between sections": (patch) => patch.replace(/\n(?=\*\*\* (Add|Update|Delete|End Patch)|@@)/g, "\n\n"),
  "no first @@": (patch) => patch.replace(/(\n\*\*\* Update File: [^\n]*\n)@@\n/g, "$1"),
  "an envelope for each section": (patch) =>
    patch.replace(/(?<!^\*\*\* Begin Patch)\n(?=\*\*\* (Add|Update|Delete))/g, "\n*** End Patch\n*** Begin Patch\n"),
};

/** Valid patches with one of the slips that models make. An engine may refuse one, but any other result than `after` is wrong. */
export function sloppyPatches(options: TreeOptions = {}): fc.Arbitrary<PatchCase & { readonly slip: string }> {
  const slips = fc.constantFrom(...Object.keys(CHUNK_SLIPS), ...Object.keys(TEXT_SLIPS));
  return fc.tuple(scenarios(options), slips, fc.nat(1000)).map(([{ operations, ...trees }, slip, random]) => {
    const slipped = operations.map((operation) => {
      if (operation.kind !== "update") return operation;
      const lines = splitLines(operation.text.replace(/^\uFEFF/, "")).map((line) => line.text);
      return { ...operation, chunks: CHUNK_SLIPS[slip]?.(operation.chunks, lines, random) ?? operation.chunks };
    });
    const patch = printPatch({ operations: slipped });
    return { ...trees, patch: TEXT_SLIPS[slip]?.(patch) ?? patch, slip };
  });
}
