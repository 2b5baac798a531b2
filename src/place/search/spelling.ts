// When two lines count as the same, and how alike they are when they do not.
import { isAscii } from "node:buffer";
import { Lines } from "../../text/lines.js";

/** Maps typographic punctuation and spaces to ASCII, and composes accents. Line breaks stay where they are. */
function foldTypography(text: string): string {
  return text
    .normalize("NFC")
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/g, " ")
    .replaceAll("\u2026", "...");
}

/** What a console leaves of text that it cannot decode: U+FFFD, control characters, or UTF-8 read as Latin-1, as in "Ã©". */
export const hasGarble = (text: string): boolean =>
  /\ufffd|(?!\s)\p{Cc}|[\xc2-\xc3][\xa0-\xbf]|\xe2[\u2020\u0153]|(?!\p{ASCII})\p{L}\u20ac/u.test(text);

const [TAB, LF, SPACE, QUESTION_MARK, BACKSLASH] = [9, 10, 32, 63, 92];
/** 0 to 9, A to Z, "_", and a to z. */
const WORD_BYTES = new Uint8Array(256).fill(1, 48, 58).fill(1, 65, 91).fill(1, 95, 96).fill(1, 97, 123);
export const isWordByte = (byte = 0): boolean => WORD_BYTES[byte] === 1;

/**
 * The same lines without backslashes, and with spaces only between words: `f( \"a\" )` becomes `f("a")`.
 * Text that is not ASCII has its typography folded, or with `garbled` becomes one "?" for each run of it.
 */
export function fold(lines: Lines, garbled: boolean): Lines {
  const source =
    garbled || isAscii(lines.bytes)
      ? lines
      : new Lines(Buffer.from(foldTypography(lines.bytes.toString("utf8", lines.start(0)))));
  const { bytes } = source;
  const folded = Buffer.allocUnsafe(bytes.length + 1);
  let length = 0;
  for (let line = 0; line < source.count; line++) {
    let previous = LF;
    for (let at = source.start(line), end = source.end(line); at < end; at++) {
      let byte = bytes[at] as number;
      if (byte === TAB) byte = SPACE;
      else if (garbled && (byte > 127 || byte < SPACE)) byte = QUESTION_MARK;
      if (byte === BACKSLASH || (byte === SPACE && !(isWordByte(previous) && isWordByte(bytes[at + 1])))) continue;
      if (garbled && byte === QUESTION_MARK && previous === byte) continue;
      folded[length++] = byte;
      previous = byte;
    }
    folded[length++] = LF;
  }
  return new Lines(folded.subarray(0, length));
}

/** Lines are compared by this much of their start, so that a minified file costs no more than any other. */
export const MAX_COMPARED = 2000;

export const startOf = (file: Lines, line: number): string =>
  file.bytes.toString("utf8", file.start(line), Math.min(file.end(line), file.start(line) + MAX_COMPARED));

/** Over how many lines a formatter may have spread one. */
export const MAX_WRAPPED = 12;

/** A text without what wrapping it may add or take away: spaces and commas. */
export const squeeze = (text: string): string => text.replace(/[\s,]+/g, "");

/** The parts of names and the numbers in a line: `getUser(id2)` has get, User, id and 2. Without any, its signs. */
export function wordsOf(text: string): string[] {
  const start = text.slice(0, MAX_COMPARED);
  return start.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|\p{L}/gu) ?? start.match(/\S/g) ?? [];
}

export const wordsAt = (file: Lines, line: number): string[] => wordsOf(startOf(file, line));

/** The share of two lines' letters that lie in words which both have, from 0 to 1. */
export function likeness(a: readonly string[], b: readonly string[]): number {
  const unpaired = [...b];
  let [shared, total] = [0, 0];
  for (const word of b) total += word.length;
  for (const word of a) {
    total += word.length;
    const index = unpaired.indexOf(word);
    if (index < 0) continue;
    unpaired[index] = "";
    shared += 2 * word.length;
  }
  return total === 0 ? 0 : shared / total;
}

/** From this likeness on, one line may be a slip for the other. */
export const ALIKE = 0.45;
/** From this one on it surely is, so the line can pin an insertion. */
export const NEARLY_THE_SAME = 0.75;

/** How like a line of the file a text is. A line that holds it whole, say with a comment after it, is nearly the same. */
export function likenessAt(file: Lines, text: string, line: number): number {
  const found = startOf(file, line);
  const isHeld = isSubstantial(text) && found.includes(text.trim());
  return Math.max(isHeld ? NEARLY_THE_SAME : 0, likeness(wordsOf(text), wordsOf(found)));
}

/** Whether a line says enough to tell a place: a lone bracket or `end` does not. */
export const isSubstantial = (text: string): boolean =>
  /(?:[\p{L}\p{N}][^\p{L}\p{N}]*){4}/u.test(text.slice(0, MAX_COMPARED));
