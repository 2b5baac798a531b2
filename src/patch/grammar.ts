import type { Grammar, Node, Semantics } from "ohm-js";
import * as ohm from "ohm-js";
import { RECIPE } from "./recipe.generated.js";

// Ohm exports it, for the bundles that its own tools generate, but leaves it out of its types.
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
  | { readonly ok: true; readonly markers: ReadonlyMap<number, MarkerRule> }
  | { readonly ok: false; readonly line: number; readonly column: number };

let loaded: { grammar: Grammar; semantics: Semantics } | undefined;

export function patchGrammar(): Grammar {
  return load().grammar;
}

function load(): NonNullable<typeof loaded> {
  if (!loaded) {
    const grammar = makeRecipe(RECIPE);
    loaded = { grammar, semantics: grammar.createSemantics().addOperation("root", { _nonterminal: self }) };
  }
  return loaded;
}

function self(this: Node, ..._children: Node[]): Node {
  return this;
}

/** Matches whole lines of text against the grammar. Slow on long input: give it an outline. */
export function read(text: string): Reading {
  const { grammar, semantics } = load();
  const match = grammar.match(text);
  if (match.failed()) {
    const before = text.slice(0, match.getRightmostFailurePosition()).split("\n");
    return { ok: false, line: before.length - 1, column: before.at(-1)?.length ?? 0 };
  }
  const lineAt = new Map<number, number>();
  for (let start = 0; start < text.length; start = text.indexOf("\n", start) + 1) lineAt.set(start, lineAt.size);
  const markers = new Map<number, MarkerRule>();
  const visit = (node: Node): void => {
    const rule = MARKER_RULES.find((name) => name === node.ctorName);
    if (rule) markers.set(lineAt.get(node.source.startIdx) as number, rule);
    else if (!WITHOUT_MARKERS.includes(node.ctorName)) for (const child of node.children) visit(child);
  };
  visit(semantics(match).root());
  return { ok: true, markers };
}

const CACHED_OUTLINES = 2000;
const LONGEST_CACHED = 500;
const readings = new Map<string, Reading>();

/** `read`, remembered: the pieces of real patches have few distinct outlines. */
export function readOutline(outline: string): Reading {
  let reading = readings.get(outline);
  if (!reading) {
    reading = read(outline);
    if (readings.size === CACHED_OUTLINES) readings.clear();
    if (outline.length <= LONGEST_CACHED) readings.set(outline, reading);
  }
  return reading;
}
