import type { Lines } from "../text/lines.js";

/** How unlike two lines may be and still match, strictest first. Each includes the ones before it. */
export const LADDER = ["exact", "trailing-space", "indentation", "typography"] as const;

export type Rung = (typeof LADDER)[number];

export type Tolerance = Rung | "stale-context";

/** Maps typographic punctuation and spaces to ASCII, and composes accents. Line breaks stay where they are. */
export function foldTypography(text: string): string {
  return text
    .normalize("NFC")
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/g, " ")
    .replaceAll("\u2026", "...");
}

export const keyStart = (lines: Lines, line: number, rung: Rung): number =>
  rung === "exact" || rung === "trailing-space" ? lines.start(line) : lines.textStart(line);

export const keyEnd = (lines: Lines, line: number, rung: Rung): number =>
  rung === "exact" ? lines.end(line) : lines.textEnd(line);

/** Whether a line says enough to count as evidence of a place: a lone bracket or `end` does not. */
export const isSubstantial = (text: string): boolean =>
  text.trim().length > 8 || /(?:[\p{L}\p{N}][^\p{L}\p{N}]*){4}/u.test(text);

/** How many substantial lines, matching in just one place, outweigh one detail that is off. */
export const ENOUGH_EVIDENCE = 4;
