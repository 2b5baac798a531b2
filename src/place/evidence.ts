import type { Lines } from "../text/lines.js";
import { clip, escapeCharacter } from "../text/words.js";
import { depthOf } from "./blocks.js";
import { lineHolding, mostAgreeingStart, mostAlikeLine } from "./nearest.js";
import type { Search } from "./search.js";
import type { Miss, Target } from "./target.js";

const MOST_QUOTED_LINES = 12;

export const NUL_HELP = "it holds NUL bytes, so it is binary, or UTF-16 without a BOM, which needs --encoding utf-16le";

export function nearMiss(
  search: Search,
  miss: Miss & { kind: "missing" },
  strict: boolean,
  fuzzy: boolean,
): { evidence: string[]; help: string } {
  const { file } = search;
  const { target } = miss;
  const start = mostAgreeingStart(search, target, miss.cursor) ?? (fuzzy ? alikeStart(file, target) : undefined);
  if (start === undefined) {
    const help = file.bytes.includes(0) ? NUL_HELP : "reread the file and copy its lines exactly";
    const first = target.old.find((line) => line.text.trim() !== "") ?? target.old[0];
    return {
      evidence: [`not in the file | ${clip(first?.text ?? "")}`],
      help,
    };
  }

  const { wanted, file: ids } = search.looseIds(target.index);
  const inFile = (at: number) => start + at >= 0 && start + at < file.count;
  const differs = (at: number) =>
    strict ? !inFile(at) || file.text(start + at) !== target.old[at]?.text : ids[start + at] !== wanted[at];
  const differing = [...wanted.keys()].filter(differs);
  const at = differing[0] ?? 0;
  const expected = target.old[at]?.text ?? "";
  const pair = contrast(expected, inFile(at) ? file.text(start + at) : undefined);
  const labels = [
    `${patchLineOf(target, at)} expects`,
    inFile(at) ? `file line ${start + at + 1} has` : "the file has",
  ];
  const width = Math.max(...labels.map((label) => label.length));
  const evidence = labels.map((label, index) => `${label.padEnd(width)} | ${pair[index]}`);

  const [from, to] = [Math.max(0, start), Math.min(file.count, start + wanted.length)];
  evidence.push(
    `nearest place: lines ${from + 1}-${to}, where ${wanted.length - differing.length} of ${wanted.length} lines match`,
  );
  if (differing.length > 1) evidence.push(...quote(file, Math.max(from, start + at - 2), to + 1));
  const garbled = expected.includes("\uFFFD")
    ? "the chunk holds U+FFFD, so the file was read in the wrong encoding; "
    : "";
  return { evidence, help: `${garbled}if that is the place, copy its lines into the chunk and resend the whole patch` };
}

function alikeStart(file: Lines, { old }: Target): number | undefined {
  const longest = old.reduce((a, b) => (b.text.trim().length > a.text.trim().length ? b : a));
  const line = lineHolding(file, longest.text.trim()) ?? mostAlikeLine(file, longest.text);
  return line === undefined ? undefined : line - old.indexOf(longest);
}

function patchLineOf({ chunk, lines }: Target, oldIndex: number): string {
  if (chunk.patchLine === undefined) return "the chunk";
  let [number, passed] = [chunk.patchLine, 0];
  for (const line of lines) {
    if (line.kind !== "added" && passed++ === oldIndex) break;
    number += line.ending === undefined ? 1 : 2;
  }
  return `patch line ${number}`;
}

/** Two lines, clipped around their first difference, with what cannot be seen made visible. */
function contrast(expected: string, found: string | undefined): [string, string] {
  let focus = 0;
  while (focus < expected.length && expected[focus] === found?.[focus]) focus++;
  const onlySpaceDiffers = expected.replace(/\s/g, "") === found?.replace(/\s/g, "");
  const show = (text: string): string => {
    const shown = clip(text, focus).replace(/[\p{Cf}\u00a0\u2000-\u200a\u202f\u3000]/gu, escapeCharacter);
    if (onlySpaceDiffers) return shown.replaceAll(" ", "·").replaceAll("\t", "→") || "(an empty line)";
    return shown.trim() === "" ? "(an empty line)" : shown;
  };
  return [show(expected), found === undefined ? "(no line there)" : show(found)];
}

export function quote(file: Lines, from: number, to: number): string[] {
  const first = Math.max(0, from);
  const length = Math.min(to, file.count, first + MOST_QUOTED_LINES) - first;
  return Array.from({ length }, (_, index) => `${first + index + 1} | ${clip(file.text(first + index))}`);
}

/** The nearest line above `start` that is less indented, else the one just above: a ready anchor. */
export function landmark(file: Lines, start: number): string[] {
  const above: number[] = [];
  for (let line = start - 1; line >= Math.max(0, start - 200); line--) if (!file.isBlank(line)) above.push(line);
  const line =
    above.find((candidate) => start < file.count && depthOf(file, candidate) < depthOf(file, start)) ?? above[0];
  return line === undefined ? [] : [`line ${start + 1} is under ${line + 1} | ${clip(file.text(line))}`];
}
