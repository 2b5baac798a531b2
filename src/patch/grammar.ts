import type { Grammar, Node, Semantics } from "ohm-js";
import { makeGrammar } from "./compiled-grammar.js";

/** The rules that say what a line is in its place. One kind of line can have several: " *** End Patch" may be context. */
// biome-ignore format: a row for each group
const LABELS = [
  "beginPatch", "endPatch", "environment", "addHeader", "deleteHeader", "updateHeader",
  "moveTo", "executableMode", "plainMode", "asWritten",
  "bareHeader", "numberedHeader", "anchoredHeader", "endOfFile",
  "context", "removed", "added", "verbatim", "empty", "blank",
  "noEnding", "crlfEnding", "crEnding", "lfEnding",
  "prose", "diffHeader", "emptyChunk",
] as const;

export type Label = (typeof LABELS)[number];

/** A character for each line's label, or the index of the line at which the grammar stopped. */
export type Reading = string | number;

const FIRST_CODE = 65;

export const labelAt = (reading: string, line: number): Label => LABELS[reading.charCodeAt(line) - FIRST_CODE] as Label;

let grammar: Grammar | undefined;
let semantics: Semantics | undefined;

export function patchGrammar(): Grammar {
  grammar ??= makeGrammar();
  return grammar;
}

const countLines = (text: string): number => text.split("\n").length - 1;

/** Matches whole lines of text against the grammar. Slow on long input: give it an outline. */
export function read(text: string): Reading {
  const match = patchGrammar().match(text);
  if (match.failed()) return countLines(text.slice(0, match.getRightmostFailurePosition()));

  const found = new Map<number, string>();
  semantics ??= patchGrammar()
    .createSemantics()
    .addOperation("label(found)", { _nonterminal: label, _iter: label, _terminal() {} });
  semantics(match).label(found);

  // A label that covers several lines is found only at the first.
  let labels = "";
  for (let start = 0; start < text.length; start = text.indexOf("\n", start) + 1) {
    labels += found.get(start) ?? labels.at(-1);
  }
  return labels;
}

/** Records the outermost labelled nodes by their offsets. */
function label(this: Node, ...children: Node[]): void {
  const found: Map<number, string> = this.args.found;
  const index = LABELS.indexOf(this.ctorName as Label);
  if (index >= 0) found.set(this.source.startIdx, String.fromCharCode(FIRST_CODE + index));
  else for (const child of children) child.label(found);
}
