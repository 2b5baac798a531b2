import type { Chunk, ChunkLine } from "../patch/patch.js";
import { ENOUGH_EVIDENCE, isSubstantial, type Tolerance } from "./tolerance.js";

/** A chunk, measured for placement. All counts are of old lines: context and removed ones. */
export interface Target {
  readonly chunk: Chunk;
  /** Its place among the chunks of the update, from 0. */
  readonly index: number;
  /** The chunk's lines, or what they should have been where stale context was forgiven. */
  readonly lines: readonly ChunkLine[];
  readonly old: readonly ChunkLine[];
  /** False for a chunk of context alone, which only points the way. */
  readonly changes: boolean;
  /** The context before the first change, and after the last. */
  readonly lead: number;
  readonly trail: number;
}

export function targetOf(chunk: Chunk, index: number, lines = chunk.lines): Target {
  const old = lines.filter((line) => line.kind !== "added");
  const first = lines.findIndex((line) => line.kind !== "context");
  const last = lines.findLastIndex((line) => line.kind !== "context");
  return {
    chunk,
    index,
    lines,
    old,
    changes: first >= 0,
    lead: first < 0 ? old.length : first,
    trail: lines.length - 1 - last,
  };
}

export const isEvidenceEnough = ({ old }: Target): boolean =>
  old.filter((line) => isSubstantial(line.text)).length >= ENOUGH_EVIDENCE;

/** The places where a chunk fits, in order. */
export interface Fit {
  readonly target: Target;
  readonly starts: readonly number[];
  readonly tolerance: Tolerance;
  /** For an anchored chunk: the lines of its anchor, and all its matches, of which `starts` has those they lead to. */
  readonly anchorLines?: readonly number[] | undefined;
  readonly matches?: readonly number[] | undefined;
}

export interface Placement {
  readonly target: Target;
  /** The file line of its first old line, or that a bare insertion goes before, from 0. */
  readonly start: number;
  readonly tolerance: Tolerance;
  readonly reordered: boolean;
  /** How many later places fitted as well, where a rule says that the first wins. */
  readonly passedOver: number;
}

/** Why a chunk has no place. `explain.ts` puts it into words. */
export type Miss = { readonly target: Target } & (
  | { readonly kind: "missing"; readonly cursor: number }
  | { readonly kind: "ambiguous"; readonly starts: readonly number[] }
  | { readonly kind: "out-of-order"; readonly start: number }
  | { readonly kind: "not-at-end"; readonly starts: readonly number[] }
  | { readonly kind: "no-anchor"; readonly anchor: string }
  | { readonly kind: "outside-anchor"; readonly starts: readonly number[] }
  | { readonly kind: "bare-insertion" }
  | { readonly kind: "applied"; readonly start: number }
  | { readonly kind: "overlap"; readonly other: Target; readonly start: number }
  | { readonly kind: "indentation"; readonly start: number }
);

export const isMiss = (found: object): found is Miss => "kind" in found;
