import type { Chunk, ChunkLine } from "../patch/patch.js";

/** One run of removed and added lines. It replaces the chunk's old lines from `from` up to `to`. */
export interface Change {
  readonly from: number;
  readonly to: number;
  readonly added: readonly ChunkLine[];
}

/** A chunk, taken apart for placement. */
export interface Target {
  readonly chunk: Chunk;
  /** Its place among the chunks of the Update, from 0. */
  readonly index: number;
  /** Its context and removed lines: what it expects in the file. */
  readonly old: readonly ChunkLine[];
  /** Empty for a pointer, which is a chunk of context alone. */
  readonly changes: readonly Change[];
}

export function targetOf(chunk: Chunk, index: number): Target {
  const old: ChunkLine[] = [];
  const changes: Change[] = [];
  let open: { from: number; to: number; added: ChunkLine[] } | undefined;
  for (const line of chunk.lines) {
    if (line.kind === "context") open = undefined;
    else if (!open) {
      open = { from: old.length, to: old.length, added: [] };
      changes.push(open);
    }
    if (line.kind === "added") open?.added.push(line);
    else old.push(line);
    if (open) open.to = old.length;
  }
  return { chunk, index, old, changes };
}

/** The lines that a chunk's header names: its anchors, and the name after its line numbers. */
export const namesOf = ({ anchors, scope }: Chunk): readonly string[] =>
  scope === undefined ? anchors : [...anchors, scope];

/** What a line may differ in and still be the same line, strictest first. */
export const SPELLINGS = [
  "exact",
  "trailing-space",
  "indentation",
  "typography",
  "wrapping",
  "escapes",
  "garbled",
] as const;

/** How unlike the file a chunk was where it landed. */
export type Tolerance = (typeof SPELLINGS)[number] | "stale-context";

/** One old line of a chunk, and what it was aligned with. Lines count from 0. */
export interface Row {
  readonly text: string;
  /** The file lines from `line` up to `end`: one as a rule, none if it is absent, and more if a formatter wrapped it. */
  readonly line: number;
  readonly end: number;
  readonly fit: (typeof SPELLINGS)[number] | "differs" | "absent";
}

export const isMatched = (row: Row): boolean => row.fit !== "differs" && row.fit !== "absent";

export const isStale = (row: Row): boolean => !isMatched(row) && !isBlank(row);

/** A change with its place: `removed` file lines go, from `line` on, and `added` take their place. */
export interface Edit {
  readonly change: Change;
  readonly line: number;
  readonly removed: number;
  readonly added: readonly ChunkLine[];
}

/** Why a chunk cannot be applied at a place. `at` is the old line that is at fault. */
export type Flaw =
  | { readonly kind: "differs" | "skips"; readonly at: number }
  | { readonly kind: "not-at-end" | "outside-anchor" | "out-of-order" | "unproven" }
  | { readonly kind: "overlap"; readonly other: Target };

/** A place where a chunk may belong: the file lines from `start` up to `end`. */
export interface Match {
  readonly start: number;
  readonly end: number;
  readonly edits: readonly Edit[];
  /** Absent for an exact match. */
  readonly rows?: readonly Row[] | undefined;
  /** A flawed match is never applied. It can still be a rival, or the subject of a hint. */
  readonly flaw?: Flaw | undefined;
  /** True if it is the chunk's new lines that stand here, and not its old ones. */
  readonly isResult?: true | undefined;
}

/** The match of a chunk whose old lines stand together from `start` on. */
export function wholeMatch({ old, changes }: Target, start: number): Match {
  const edits = changes.map((change) => ({
    change,
    line: start + change.from,
    removed: change.to - change.from,
    added: change.added,
  }));
  return { start, end: start + old.length, edits };
}

export const isBlank = ({ text }: { readonly text: string }): boolean => text.trim() === "";
