import type { Problem } from "../../problem.js";
import { clip } from "../../text/words.js";
import type { Miss, PlaceOptions } from "../place.js";
import type { Candidate } from "../rules/situation.js";
import { MAX_TWINS } from "../search/candidates.js";
import { lookalikes } from "../search/seeds.js";
import { ALIKE } from "../search/spelling.js";
import { nearMiss } from "./near-miss.js";
import { linesNamed, quote } from "./quote.js";
import { describeRivals } from "./rivals.js";

type Explanation = Pick<Problem, "code" | "message" | "evidence" | "help">;

const MAX_RIVALS_SHOWN = 8;

export interface ExplainOptions extends PlaceOptions {
  readonly path: string;
  /** What to call the chunk, if its author knows it by another name than "chunk 1". */
  readonly subject?: string | undefined;
}

/** Puts misses into words that let a model mend them all in one retry. */
export function explain(misses: readonly Miss[], { path, mayQuote, subject }: ExplainOptions): Problem[] {
  return misses
    .toSorted((a, b) => a.target.index - b.target.index)
    .map((miss) => {
      const { patchLine } = miss.target.chunk;
      const chunk = subject ?? `chunk ${miss.target.index + 1}`;
      const explanation = mayQuote ? describe(miss, chunk, path) : withhold(chunk, path);
      return { ...explanation, path, ...(patchLine === undefined ? {} : { line: patchLine }) };
    });
}

function withhold(chunk: string, path: string): Explanation {
  return {
    code: "chunk-not-found",
    message: `${chunk} cannot be placed in ${path}`,
    help: "this path needs approval, so its content is not shown; read the file, and copy enough lines to fit in one place",
  };
}

function describe(miss: Miss, chunk: string, path: string): Explanation {
  const { file, search } = miss.situation;
  switch (miss.kind) {
    case "no-winner":
      return describeContest(miss, chunk, path);
    case "no-anchor": {
      const alike = search.mayScan() ? lookalikes(file, miss.anchor, { from: 0, to: file.count }, ALIKE / 2) : [];
      const where = miss.target.chunk.anchors[0] === miss.anchor ? path : `${path} under the anchor before it`;
      return {
        code: "anchor-not-found",
        message: `the anchor "${clip(miss.anchor.trim())}" of ${chunk} is not in ${where}`,
        evidence: alike.slice(0, 3).flatMap((line) => quote(file, line)),
        help: 'copy a line of the file after "@@ ", or use a bare "@@" with context lines',
      };
    }
    case "applied":
      return {
        code: "already-applied",
        message: `${chunk} looks already applied: its result is in ${path} at ${linesNamed([miss.line])}`,
        help: "if that is the change you meant, leave this chunk out; if not, add context, and any lines that are to be repeated",
      };
    default: {
      const { start, end } = miss.place;
      const [code, difference, help] = UNCLEAR[miss.kind];
      const message = `${chunk} fits ${path} at ${linesNamed([start])} only apart from ${difference}, and how to write its added lines cannot be told`;
      return { code, message, evidence: quote(file, start, end), help };
    }
  }
}

const UNCLEAR = {
  indentation: ["indentation-unclear", "indentation", "resend it with the file's own indentation on every line"],
  escapes: [
    "chunk-not-found",
    "escaped backslashes or quotes",
    "resend it with every line written as the file would have it",
  ],
  garbled: ["encoding", "garbled text", "read the file again as UTF-8, and resend it with the real text"],
} as const;

function describeContest(miss: Miss & { kind: "no-winner" }, chunk: string, path: string): Explanation {
  const { situation, target, contenders } = miss;
  const { file, search, strict } = situation;
  const sound = contenders.filter(({ flaw }) => !flaw);
  const nearest = contenders.find(({ isResult }) => !isResult);
  const rivalsOf = (places: readonly Candidate[]) => {
    const shown = places.toSorted((a, b) => a.start - b.start);
    const evidence = search.mayScan() ? describeRivals(situation, target, shown.slice(0, MAX_RIVALS_SHOWN)) : [];
    return { at: linesNamed(shown.map(({ start }) => start)), evidence };
  };
  const differing = contenders.find(
    ({ flaw, tolerance, isResult }) => flaw && !isResult && ("at" in flaw || tolerance === "stale-context"),
  );
  if (sound.filter(({ isResult }) => !isResult).length > 0 && sound.length > 1) {
    const { at, evidence } = rivalsOf(sound);
    const help =
      'replace the chunk\'s "@@" line with the one shown for the place that you mean, or add context that only that place has';
    const copies = search.at("exact").starts(target).length;
    const more = copies > MAX_TWINS ? `, among ${copies} places that have its lines` : "";
    return { code: "chunk-ambiguous", message: `${chunk} fits ${path} at ${at}${more}`, evidence, help };
  }
  if (target.old.length === 0) {
    const help = 'put a context line before them, or "*** End of File" after them to append';
    return { code: "needs-context", message: `${chunk} only adds lines, and it is not clear where in ${path}`, help };
  }

  const flaw = differing ? undefined : nearest?.flaw;
  const at = linesNamed([nearest?.start ?? 0]);
  if (flaw?.kind === "overlap") {
    const message = `${chunk} and chunk ${flaw.other.index + 1} meet on changed lines of ${path}, near ${at}`;
    return { code: "chunks-overlap", message, help: "merge them into one chunk" };
  }
  const notFound = (message: string, help: string, evidence: string[] = []): Explanation => ({
    code: "chunk-not-found",
    message: `${chunk} ${message}`,
    evidence,
    help,
  });
  if (flaw?.kind === "out-of-order")
    return notFound(`fits ${path} only at ${at}, before the chunk above it`, "put the chunks in the order of the file");
  if (flaw?.kind === "not-at-end") {
    const help = 'remove "*** End of File", or use the last lines as context';
    return notFound(
      `says End of File but fits ${path} only at ${at} of ${file.count}`,
      help,
      quote(file, file.count - 3, file.count),
    );
  }
  if (flaw?.kind === "outside-anchor") {
    const { at, evidence } = rivalsOf(contenders.filter(({ isResult }) => !isResult));
    const help = "if you meant that place, change or remove the anchor; otherwise reread the anchored block";
    return notFound(`is not under its anchor in ${path}; it fits at ${at}`, help, evidence);
  }

  const { evidence, help } = nearMiss(file, target, differing ?? nearest);
  const [other] = sound;
  if (other && !other.isResult)
    evidence.push(...rivalsOf([other]).evidence.map((line) => `it also fits elsewhere; ${line}`));
  else if (other && !differing)
    evidence.push(`its result is at ${linesNamed([other.start])}, so it may be applied already`);
  const isLoose = strict && differing?.tolerance !== "stale-context" && differing !== undefined;
  return notFound(`does not match ${path}${isLoose ? " exactly, as strict mode requires" : ""}`, help, evidence);
}
