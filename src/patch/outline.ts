// Ohm needs seconds and hundreds of megabytes to walk 1 MB, so it is never shown a payload. Each line is replaced by
// the shortest one that the grammar treats alike, its "sketch". A property test holds the two readings equal.
import { ENDING_NOTES } from "./patch.js";

const PAD = "[ \\t\\r\\u00A0\\u3000]";
const KEYWORDS = "Begin Patch|End Patch|End of File|Environment ID:|Add File:|Delete File:|Update File:|Move to:";

const KEYWORD_LINE = new RegExp(`^(${PAD}*)(\\*\\*\\* (?:${KEYWORDS}))(.*)$`, "s");
const LOOKALIKE = new RegExp(
  `^(?:\\*\\*\\* ${PAD}*[a-zA-Z]|(?! )[*# ]*(?:(?:Add|Update|Delete) File|Move to):|\\{.*\\*\\*\\* Begin Patch)`,
  "s",
);
const ONLY_PADS = new RegExp(`^${PAD}*$`);
const ONLY_STARS = new RegExp(`^${PAD}*\\*\\*\\*${PAD}*$`);
const NOTES = new Set(Object.values(ENDING_NOTES));

const isPad = (code: number): boolean => code === 32 || code === 9 || code === 13 || code === 0xa0 || code === 0x3000;

/** Strips the grammar's padding, which is less than `String.trim` strips. */
export function trimPads(text: string): string {
  let [start, end] = [0, text.length];
  while (end > 0 && isPad(text.charCodeAt(end - 1))) end--;
  while (start < end && isPad(text.charCodeAt(start))) start++;
  return text.slice(start, end);
}

/** A body line's sketch is short. All that matters about a run of them is which sketches occur, and in what order first. */
export const isMarker = (sketch: string): boolean => sketch.startsWith("@") || sketch.includes("*");

/** The sketch of the line from `start` up to the line feed at `end`. */
export function sketchOf(text: string, start: number, end: number): string {
  const first = text.charCodeAt(start);
  if (first === 43) return "+";
  if (first === 45) return "-";
  let at = start;
  while (at < end && isPad(text.charCodeAt(at))) at++;
  const next = text.charCodeAt(at);
  if (next === 43) return first === 32 ? " +" : "\t+";
  if (first === 32 && at < end && next !== 42) return " _";

  const line = text.slice(start, end);
  const indent = first === 32 ? " " : at > start ? "\t" : "";
  if (at === end) return /^\r*$/.test(line) ? "" : indent;
  if (line.startsWith("@@")) return line[2] === " " || ONLY_PADS.test(line.slice(2)) ? "@@" : "@@_";
  if (first === 92 && NOTES.has(trimPads(line))) return ENDING_NOTES["\n"];

  const [, , keyword, rest = ""] = KEYWORD_LINE.exec(line) ?? [];
  if (keyword) return indent + keyword + (ONLY_PADS.test(rest) ? "" : ONLY_STARS.test(rest) ? " ***" : " _");
  if (LOOKALIKE.test(line)) return "*** x";
  return first === 32 ? " _" : "_";
}
