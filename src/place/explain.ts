import type { Problem } from "../problem.js";
import { clip, listOf } from "../text/words.js";
import { landmark, nearMiss, quote } from "./evidence.js";
import { lineHolding, mostAlikeLine } from "./nearest.js";
import { lookalike } from "./retries.js";
import type { Search } from "./search.js";
import type { Miss } from "./target.js";

type Explanation = Pick<Problem, "code" | "message" | "evidence" | "help">;

export interface Audience {
  readonly path: string;
  /** False when the reader may learn nothing of the file's content. */
  readonly mayQuote: boolean;
  readonly strict: boolean;
}

/** Each search for a similar line reads the whole file, so only the first few misses get one. */
const MOST_FUZZY_SEARCHES = 10;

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
      const { evidence, help } = nearMiss(search, miss, audience.strict, fuzzy);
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
