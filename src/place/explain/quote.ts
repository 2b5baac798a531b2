// Showing lines to a model: short, and with what cannot be seen made visible.
import type { Lines } from "../../text/lines.js";
import { clip, escapeCharacter, listOf } from "../../text/words.js";

const MAX_QUOTED_LINES = 12;
const MAX_LISTED = 8;

// A function, since to load Unicode's classes would slow every start.
export const invisible = (): RegExp => /[\p{Cf}\p{Co}\u00a0\u2000-\u200a\u202f\u3000]/gu;

/** "line 3", or "lines 3, 7 and 12", for lines that count from 0. */
export function linesNamed(lines: readonly number[], total = lines.length): string {
  const numbers = lines.slice(0, MAX_LISTED).map((line) => line + 1);
  return `line${total > 1 ? "s" : ""} ${listOf(numbers, MAX_LISTED, total)}`;
}

export function quote(file: Lines, from: number, to = from + 1): string[] {
  const first = Math.max(0, from);
  const length = Math.min(to, file.count, first + MAX_QUOTED_LINES) - first;
  return Array.from({ length }, (_, index) => `${first + index + 1} | ${clip(file.text(first + index))}`);
}

/** Two labelled lines, one above the other, clipped around their first difference. */
export function contrast(
  [label, expected]: [string, string],
  [otherLabel, found]: [string, string | undefined],
): string[] {
  let focus = Math.max(0, found?.indexOf(expected.trim()) ?? 0);
  if (focus === 0) while (focus < expected.length && expected[focus] === found?.[focus]) focus++;
  const [left, right] = [clip(expected, focus), found === undefined ? undefined : clip(found, focus)];
  const onlySpaceDiffers = left.replace(/\s/g, "") === right?.replace(/\s/g, "");
  const show = (text: string): string => {
    const shown = text.replace(invisible(), escapeCharacter);
    if (onlySpaceDiffers) return shown.replaceAll(" ", "·").replaceAll("\t", "→") || "(an empty line)";
    return shown.trim() === "" ? "(an empty line)" : shown;
  };
  const width = Math.max(label.length, otherLabel.length);
  return [
    `${label.padEnd(width)} | ${show(left)}`,
    `${otherLabel.padEnd(width)} | ${right === undefined ? "(no line there)" : show(right)}`,
  ];
}
