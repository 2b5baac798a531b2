import type { ChunkLine } from "../patch/patch.js";
import { likeness } from "./nearest.js";
import type { Search } from "./search.js";
import { type Fit, type Target, targetOf } from "./target.js";
import { ENOUGH_EVIDENCE, isSubstantial, type Rung } from "./tolerance.js";

/** Beyond this many candidates the lines are too common to be evidence. */
const MOST_CANDIDATES = 200;

/** How a chunk's old lines differ from the file at `start`. `at` is an index into the old lines. */
interface Flaw {
  readonly kind: "differs" | "skipped-blank" | "extra-blank";
  readonly at: number;
  readonly start: number;
}

/** Forgives one flaw in the context, if enough else matches and no other place comes as close. */
export function forgiveStaleContext(search: Search, target: Target): Fit | undefined {
  const { wanted } = search.looseIds(target.index);
  const substantial = target.old.flatMap((line, at) => (isSubstantial(line.text) ? [at] : []));
  if (substantial.length < ENOUGH_EVIDENCE) return undefined;

  // A place with one flaw has at least one of any two lines.
  const linesLike = (at: number) => search.linesWithId(wanted[at] as number);
  const rarest = substantial.toSorted((a, b) => linesLike(a).length - linesLike(b).length).slice(0, 2);
  if (rarest.some((at) => linesLike(at).length > MOST_CANDIDATES)) return undefined;
  const starts = new Set(
    rarest.flatMap((at) => linesLike(at).flatMap((line) => [line - at - 1, line - at, line - at + 1])),
  );
  const flaws = [...starts].flatMap((start) => flawAt(search, target, start) ?? []);

  // A miscounted blank next to the edge also reads as an edge line that differs, one line off. The blank explains more.
  const flaw = flaws.find(({ kind }) => kind !== "differs") ?? flaws[0];
  if (!flaw || flaws.some(({ start }) => Math.abs(start - flaw.start) > 1)) return undefined;
  if (substantial.filter((at) => flaw.kind !== "differs" || at !== flaw.at).length < ENOUGH_EVIDENCE) return undefined;
  const lines = mend(search, target, flaw);
  if (!lines) return undefined;
  const start = flaw.kind === "differs" && flaw.at === 0 ? flaw.start + 1 : flaw.start;
  return { target: targetOf(target.chunk, target.index, lines), starts: [start], tolerance: "stale-context" };
}

/** The single flaw of the chunk at `start`, if it has just one there. */
function flawAt(search: Search, target: Target, start: number): Flaw | undefined {
  const { wanted, file } = search.looseIds(target.index);
  const at = wanted.findIndex((id, index) => file[start + index] !== id);
  if (at < 0) return undefined;
  const restFits = (from: number, shift: number) =>
    wanted.every((id, index) => index < from || file[start + index + shift] === id);
  const line = start + at;
  const inside = at > 0 && line < search.file.count;
  if (inside && search.file.isBlank(line) && restFits(at, 1)) return { kind: "skipped-blank", at, start };
  if (restFits(at + 1, 0)) return { kind: "differs", at, start };
  if (inside && target.old[at]?.text.trim() === "" && restFits(at + 1, -1)) return { kind: "extra-blank", at, start };
  return undefined;
}

/** The chunk's lines as they should have been, unless the flaw leaves the change itself in doubt. */
function mend({ file }: Search, { lines, old }: Target, flaw: Flaw): ChunkLine[] | undefined {
  let oldLines = 0;
  const index = lines.findIndex((line) => line.kind !== "added" && oldLines++ === flaw.at);
  const [before, line, after] = [lines[index - 1], lines[index] as ChunkLine, lines[index + 1]];
  if (flaw.kind === "skipped-blank") {
    const previousOld = old[flaw.at - 1]?.kind;
    const sideUnclear = before?.kind === "added" && previousOld === "context";
    if (sideUnclear || (line.kind === "removed" && previousOld === "removed")) return undefined;
    return lines.toSpliced(index, 0, { kind: "context", text: "" });
  }
  if (line.kind !== "context") return undefined;
  if (flaw.kind === "extra-blank") return lines.toSpliced(index, 1);

  const outermost = index === 0 || index === lines.length - 1;
  // An insertion that leans on the stale line needs the file's line to be recognisably the same one.
  const leans =
    flaw.at === 0 ? after?.kind === "added" : before?.kind === "added" && old[flaw.at - 1]?.kind === "context";
  const fileLine = flaw.start + flaw.at;
  const recognisable =
    fileLine >= 0 && fileLine < file.count && likeness(Buffer.from(line.text.trim()), file, fileLine) >= 0.5;
  return outermost && (!leans || recognisable) ? lines.toSpliced(index, 1) : undefined;
}

/** Models often take the final newline for one more, empty line. */
export function atEndWithoutLastBlank(search: Search, target: Target, rung: Rung): Fit | undefined {
  const { lines, old, index } = target;
  const [length, { count }] = [old.length - 1, search.file];
  if (old[length]?.text !== "" || (length === 0 && count > 0) || !search.endsWith(index, length, rung))
    return undefined;
  const at = lines.findLastIndex((line) => line.kind !== "added");
  // Where lines are added after it, the author wants it to be there.
  const wanted = lines[at]?.kind === "context" && at < lines.length - 1 && count > 0;
  const mended = wanted ? lines.with(at, { kind: "added", text: "" }) : lines.toSpliced(at, 1);
  return { target: targetOf(target.chunk, index, mended), starts: [count - length], tolerance: rung };
}

/** As in Codex, a chunk may end with a blank context line that is not there. */
export function withoutLastBlank(search: Search, target: Target): Fit | undefined {
  const last = target.lines.at(-1);
  if (last?.kind !== "context" || last.text.trim() !== "" || target.old.length < 2) return undefined;
  const { wanted, file } = search.looseIds(target.index);
  const rest = wanted.slice(0, -1);
  const counts = rest.map((id) => search.linesWithId(id).length);
  const rarest = counts.indexOf(counts.reduce((a, b) => Math.min(a, b)));
  if ((counts[rarest] as number) > MOST_CANDIDATES) return undefined;
  const starts = search
    .linesWithId(rest[rarest] as number)
    .map((line) => line - rarest)
    .filter((start) => rest.every((id, index) => file[start + index] === id));
  if (starts.length !== 1) return undefined;
  return {
    target: targetOf(target.chunk, target.index, target.lines.slice(0, -1)),
    starts,
    tolerance: "stale-context",
  };
}
