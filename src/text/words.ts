const CLIP_AT = 160;

/** Shortens a long line to the part around `focus`. */
export function clip(text: string, focus = 0): string {
  if (text.length <= CLIP_AT) return text;
  const from = Math.max(0, focus - CLIP_AT / 2);
  const part = text.slice(from, from + CLIP_AT).toWellFormed();
  return `${from > 0 ? "…" : ""}${part}${from + CLIP_AT < text.length ? "…" : ""}`;
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** "a, b and c", with any past the first `most` only counted. */
export function listOf(items: readonly (string | number)[], most = 8, total = items.length): string {
  const shown = items.slice(0, most).map(String);
  if (total > shown.length) shown.push(`${total - shown.length} more`);
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}

/** "a, b or c". */
export const oneOf = (items: readonly string[]): string =>
  items.length > 1 ? `${items.slice(0, -1).join(", ")} or ${items.at(-1)}` : items.join("");

export function escapeCharacter(character: string): string {
  return `\\u{${(character.codePointAt(0) as number).toString(16)}}`;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
export const UNSAFE_CHARACTERS = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** One line of users' text with its control and bidi characters escaped, so that it cannot repaint a terminal. */
export const printable = (line: string): string => line.replace(UNSAFE_CHARACTERS, escapeCharacter);
