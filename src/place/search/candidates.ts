// The places that are worth weighing for one chunk.
import { firstAtLeast } from "../../text/lines.js";
import type { Row, Target } from "../target.js";
import { align, rowOf, type Wanted } from "./align.js";
import type { Pass, Search, Side } from "./search.js";
import { lookalikes, type Range, votedSeeds } from "./seeds.js";
import { ALIKE, hasGarble, isSubstantial } from "./spelling.js";

/** Up to this many equal matches are all weighed. */
export const MAX_TWINS = 24;

/** Equal matches differ only in where they lie, so of many it is enough to weigh those around the lines that matter. */
export function sample(starts: readonly number[], marks: () => readonly number[]): readonly number[] {
  if (starts.length <= MAX_TWINS) return starts;
  const around = [0, ...marks(), Number.POSITIVE_INFINITY].flatMap((mark) => {
    const at = firstAtLeast(starts, mark);
    return starts.slice(Math.max(0, at - 1), at + 3);
  });
  return [...new Set(around)].sort((a, b) => a - b);
}

/** The strictest loose reading of the file that gives the chunk a further match, else the loosest that can help. */
export function loosePass(search: Search, target: Target): Pass {
  const exact = search.at("exact").starts(target).length;
  for (const level of ["trimmed", "folded"] as const) {
    if (search.at(level).starts(target).length > exact) return search.at(level);
  }
  // A console that knows only ASCII prints "?" for the rest.
  const garbled = target.old.some(({ text }) => hasGarble(text) || text.includes("?")) && !search.isAscii;
  return search.at(garbled ? "garbled" : "folded");
}

export function wantedOf(pass: Pass, target: Target, side: Side): Wanted {
  const lines = side === "old" ? target.old : target.chunk.lines.filter(({ kind }) => kind !== "removed");
  return {
    pass,
    lines,
    ids: pass.idsOf(target, side),
    isGarbled: pass.level === "garbled" && lines.some(({ text }) => hasGarble(text)),
  };
}

export const rowsFrom = (search: Search, wanted: Wanted, start: number): Row[] =>
  wanted.lines.map((_, at) => rowOf(search.file, wanted, at, start + at));

/** Alignments of the chunk's old lines with the places that have some of them, or a line like one, in these ranges. `whole` needs none. */
export function nearRows(search: Search, wanted: Wanted, whole: readonly number[], ranges: readonly Range[]): Row[][] {
  const { file } = search;
  const { pass } = wanted;
  const texts = wanted.lines.map(({ text }) => text);
  const seeds = votedSeeds(wanted, ranges);
  const telling = [...texts.keys()].filter((at) => isSubstantial(texts[at] as string));
  const isLost = !telling.some((at) => pass.linesWithId(wanted.ids[at] as number).length > 0);
  // Where one line is misremembered, a short chunk has no other to vote for its place.
  if (telling.length <= 2 || isLost) {
    const at = telling.find((it) => wanted.lines[it]?.kind === "removed") ?? telling[0] ?? 0;
    const found = ranges.map((range) => lookalikes(file, texts[at] as string, range));
    if (isLost && search.mayScan())
      found.push(lookalikes(file, texts[at] as string, { from: 0, to: file.count }, ALIKE / 2));
    seeds.push(...found.flatMap((lines) => lines.slice(0, 2).map((line) => ({ at, line }))));
  }
  // Models often take the final newline for one more, empty line.
  const last = { at: texts.length - 2, line: file.count - 1 };
  if (texts.at(-1) === "" && pass.idOfLine[last.line] === wanted.ids[last.at]) seeds.push(last);

  const found: Row[][] = [];
  for (const seed of seeds) {
    const start = seed.line - seed.at;
    if (found.some((rows) => rows[seed.at]?.line === seed.line) || whole[firstAtLeast(whole, start)] === start)
      continue;
    found.push(align(file, wanted, seed));
  }
  return found;
}
