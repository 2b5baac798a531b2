import type { Problem } from "../problem.js";
import type { Lines } from "../text/lines.js";
import { clip, escapeCharacter, listOf } from "../text/words.js";
import { depthOf } from "./blocks.js";
import { lineHolding, mostAgreeingStart, mostAlikeLine } from "./nearest.js";
import { lookalike } from "./retries.js";
import type { Search } from "./search.js";
import type { Miss, Target } from "./target.js";

type Explanation = Pick<Problem, "code" | "message" | "evidence" | "help">;

export interface Audience {
  readonly path: string;
  /** False when the reader may learn nothing of the file's content. */
  readonly mayQuote: boolean;
  readonly strict: boolean;
}

/** Each search for a similar line reads the whole file, so only the first few misses get one. */
const MOST_FUZZY_SEARCHES = 10;
const MOST_QUOTED_LINES = 12;

export const NUL_HELP = "it holds NUL bytes, so it is binary, or UTF-16 without a BOM, which needs --encoding utf-16le";

/** Puts misses into words that let a model mend them all in one retry. */
export function explain(search: Search, misses: readonly Miss[], audience: Audience): Problem[] {
  const { path } = audience;
  return misses
    .toSorted((a, b) => a.target.index - b.target.index)
    .map((miss, index) => {
      const { patchLine } = miss.target.chunk;
      const explanation = audience.mayQuote
        ? describe(search, miss, audience, index < MOST_FUZZY_SEARCHES)
        : withhold(miss, path);
      return { ...explanation, path, ...(patchLine === undefined ? {} : { line: patchLine }) };
    });
}

function withhold({ target }: Miss, path: string): Explanation {
  return {
    code: "chunk-not-found",
    message: `chunk ${target.index + 1} cannot be placed in ${path}`,
    help: "this path needs approval, so its content is not shown; read the file, and copy enough lines to fit in one place",
  };
}

function describe(search: Search, miss: Miss, audience: Audience, fuzzy: boolean): Explanation {
  const { file } = search;
  const { path } = audience;
  const chunk = `chunk ${miss.target.index + 1}`;
  const at = (starts: readonly number[]) =>
    `line${starts.length > 1 ? "s" : ""} ${listOf(
      starts.slice(0, 8).map((start) => start + 1),
      8,
      starts.length,
    )}`;
  switch (miss.kind) {
    case "missing": {
      const { evidence, help } = nearMiss(search, miss, audience, fuzzy);
      const result = lookalike(search, miss.target);
      const retry = result === undefined ? [] : [`its result is at ${at([result])}, so it may be applied already`];
      const loose = audience.strict && search.starts(miss.target.index, "old", "typography").length > 0;
      const message = `${chunk} does not match ${path}${loose ? " exactly, as strict mode requires" : ""}`;
      return { code: "chunk-not-found", message, evidence: [...evidence, ...retry], help };
    }
    case "ambiguous":
      return {
        code: "chunk-ambiguous",
        message: `${chunk} fits ${path} at ${at(miss.starts)}`,
        evidence: miss.starts.slice(0, 4).flatMap((start) => landmark(file, start)),
        help: 'add context that only one place has, or start the chunk with "@@ " and a line above that place',
      };
    case "out-of-order":
      return {
        code: "chunk-not-found",
        message: `${chunk} fits ${path} only at ${at([miss.start])}, before the chunk above it`,
        help: "put the chunks in the order of the file, or reread the place that the chunk above points to",
      };
    case "not-at-end":
      return {
        code: "chunk-not-found",
        message: `${chunk} says End of File but fits ${path} only at ${at(miss.starts)} of ${file.count}`,
        evidence: quote(file, file.count - 3, file.count),
        help: 'remove "*** End of File", or use the last lines as context',
      };
    case "no-anchor": {
      const alike = fuzzy
        ? (lineHolding(file, /\w+(?=\W*$)/.exec(miss.anchor.slice(-200).replace(/\(.*/, ""))?.[0]) ??
          mostAlikeLine(file, miss.anchor))
        : undefined;
      const where = miss.target.chunk.anchors[0] === miss.anchor ? path : `${path} under the anchor before it`;
      return {
        code: "anchor-not-found",
        message: `the anchor "${clip(miss.anchor.trim())}" of ${chunk} is not in ${where}`,
        evidence: alike === undefined ? [] : quote(file, alike, alike + 1),
        help: 'copy a line of the file after "@@ ", or use a bare "@@" with context lines',
      };
    }
    case "outside-anchor":
      return {
        code: "chunk-not-found",
        message: `${chunk} is not under its anchor in ${path}; it fits at ${at(miss.starts)}`,
        evidence: miss.starts.slice(0, 4).flatMap((start) => landmark(file, start)),
        help: "if you meant that place, change or remove the anchor; otherwise reread the anchored block",
      };
    case "bare-insertion":
      return {
        code: "needs-context",
        message: `${chunk} only adds lines, and it is not clear where in ${path}`,
        help: 'put a context line before them, or "*** End of File" after them to append',
      };
    case "applied":
      return {
        code: "already-applied",
        message: `${chunk} looks already applied: its result is in ${path} at ${at([miss.start])}`,
        help: "if that is the change you meant, leave this chunk out; if not, add context, and any lines that are to be repeated",
      };
    case "overlap":
      return {
        code: "chunks-overlap",
        message: `${chunk} and chunk ${miss.other.index + 1} meet on changed lines of ${path}, near ${at([miss.start])}`,
        help: "merge them into one chunk",
      };
    case "indentation":
      return {
        code: "indentation-unclear",
        message: `${chunk} fits ${path} at ${at([miss.start])} only with other indentation, and that of its added lines cannot be told`,
        evidence: quote(file, miss.start, miss.start + miss.target.old.length),
        help: "resend it with the file's own indentation on every line",
      };
  }
}

function nearMiss(
  search: Search,
  miss: Miss & { kind: "missing" },
  { strict }: Audience,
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

function quote(file: Lines, from: number, to: number): string[] {
  const first = Math.max(0, from);
  const length = Math.min(to, file.count, first + MOST_QUOTED_LINES) - first;
  return Array.from({ length }, (_, index) => `${first + index + 1} | ${clip(file.text(first + index))}`);
}

/** The nearest line above `start` that is less indented, else the one just above: a ready anchor. */
function landmark(file: Lines, start: number): string[] {
  const above: number[] = [];
  for (let line = start - 1; line >= Math.max(0, start - 200); line--) if (!file.isBlank(line)) above.push(line);
  const line =
    above.find((candidate) => start < file.count && depthOf(file, candidate) < depthOf(file, start)) ?? above[0];
  return line === undefined ? [] : [`line ${start + 1} is under ${line + 1} | ${clip(file.text(line))}`];
}
