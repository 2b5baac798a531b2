import type { Grammar } from "ohm-js";
import * as ohm from "ohm-js";
import { RECIPE } from "./recipe.generated.js";

// Ohm's types leave out `makeRecipe` and the tree of a match, so package.json pins its version.
const { makeRecipe } = ohm as unknown as { makeRecipe(recipe: string): Grammar };

const MARKER_RULES = [
  "beginPatch",
  "endPatch",
  "addHeader",
  "deleteHeader",
  "updateHeader",
  "moveTo",
  "chunkHeader",
  "endOfFile",
] as const;

/** Rules with no marker inside, which are not worth walking. */
const WITHOUT_MARKERS = ["prose", "addBody", "chunkLine", "blank", "empty"];

export type MarkerRule = (typeof MARKER_RULES)[number];

/** What the grammar makes of a text: the rule of each marker line, or the place where it stopped. Both count from 0. */
export type Reading =
  | { readonly ok: true; readonly markers: Readonly<Record<number, MarkerRule>> }
  | { readonly ok: false; readonly line: number; readonly column: number };

/** A node of Ohm's own tree. Reading it spares a start the milliseconds that a semantics takes to build. */
interface CstNode {
  readonly ctorName: string;
  readonly children?: readonly CstNode[];
  /** From the start of the nearest node that is not an iteration. */
  readonly childOffsets?: readonly number[];
}

let grammar: Grammar | undefined;

export function patchGrammar(): Grammar {
  grammar ??= makeRecipe(RECIPE);
  return grammar;
}

/** Matches whole lines of text against the grammar. Slow on long input: give it an outline. */
export function read(text: string): Reading {
  const match = patchGrammar().match(text);
  if (match.failed()) {
    const before = text.slice(0, match.getRightmostFailurePosition()).split("\n");
    return { ok: false, line: before.length - 1, column: before.at(-1)?.length ?? 0 };
  }
  const lineAt = new Map<number, number>();
  for (let start = 0; start < text.length; start = text.indexOf("\n", start) + 1) lineAt.set(start, lineAt.size);
  const markers: Record<number, MarkerRule> = {};
  const visit = ({ children = [], childOffsets = [] }: CstNode, base: number): void => {
    children.forEach((child, index) => {
      const start = child.ctorName === "_iter" ? base : base + (childOffsets[index] as number);
      const rule = MARKER_RULES.find((name) => name === child.ctorName);
      if (rule) markers[lineAt.get(start) as number] = rule;
      else if (!WITHOUT_MARKERS.includes(child.ctorName)) visit(child, start);
    });
  };
  visit((match as unknown as { _cst: CstNode })._cst, 0);
  return { ok: true, markers };
}
