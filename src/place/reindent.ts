import type { ChunkLine } from "../patch/patch.js";
import type { Lines } from "../text/lines.js";
import { depthOf, nextFilled } from "./blocks.js";
import type { Placement } from "./target.js";

/** The indentation of one old line as the patch has it, and as the file has it. */
interface Sample {
  readonly patch: string;
  readonly file: string;
  readonly line: number;
  readonly removed: boolean;
}

/** Gives the file's indentation for the patch's, if there is one. */
type Shift = (indent: string) => string | undefined;

const indentOf = (text: string): string => text.slice(0, text.search(/[^ \t\u00a0]|$/)).replaceAll("\u00a0", " ");
const isFilled = (line: ChunkLine): boolean => line.text.trim() !== "";
const isNew = (line: ChunkLine): boolean => line.kind === "added" && isFilled(line);
const NEARBY_LINES = 30;
const AS_WRITTEN: Shift = (indent) => indent;

/** The chunk's lines with the added ones at the file's indentation. Undefined when that cannot be told. */
export function reindent(file: Lines, { target, start, tolerance }: Placement): readonly ChunkLine[] | undefined {
  const { lines, old } = target;
  if (tolerance === "exact" || tolerance === "trailing-space" || !lines.some(isNew)) return lines;
  const samples = old.flatMap((line, at): Sample[] => {
    const sample = { patch: indentOf(line.text), file: indentOf(file.text(start + at)), line: start + at };
    return isFilled(line) ? [{ ...sample, removed: line.kind === "removed" }] : [];
  });
  const shift = chooseShift(file, lines, samples);
  // No-break spaces that stood for the file's spaces in the old lines do so in the new ones too.
  const nonBreaking = old.some(
    (line, at) => line.text.startsWith("\u00a0") && !file.text(start + at).startsWith("\u00a0"),
  );
  if (shift === AS_WRITTEN && !nonBreaking) return lines;

  const shifted: ChunkLine[] = [];
  for (const line of lines) {
    const written = indentOf(line.text);
    const indent = isNew(line) ? shift?.(written) : written;
    if (indent === undefined) return undefined;
    shifted.push({ ...line, text: indent + line.text.slice(written.length) });
  }
  return shifted;
}

function chooseShift(file: Lines, lines: readonly ChunkLine[], samples: readonly Sample[]): Shift | undefined {
  const isRight = (sample: Sample) => sample.patch === sample.file;
  // A context line that lost its prefix space looks one space short, while the other lines are right.
  if (samples.every((sample) => isRight(sample) || (!sample.removed && sample.file === ` ${sample.patch}`)))
    return AS_WRITTEN;

  const shift = shiftsFor(lines, samples, indentUnit(file, samples)).find((candidate) =>
    samples.every((sample) => candidate(sample.patch) === sample.file),
  );
  const [only] = samples;
  if (only && samples.length === 1 && shift) return judgeLoneLine(file, lines, only, shift);
  return shift ?? (changesSitRight(lines, samples) ? AS_WRITTEN : undefined);
}

/** The ways in which a whole chunk can be off, simplest first. */
function shiftsFor(lines: readonly ChunkLine[], samples: readonly Sample[], unit: number): Shift[] {
  const { patch, file } = samples.reduce((a, b) => (b.file.length > a.file.length ? b : a));
  const written = lines.filter(isFilled).map((line) => indentOf(line.text));
  const patchTabs = written.some((indent) => indent.includes("\t"));
  const fileTabs = file.includes("\t");
  const columns = (indent: string, tab: number) => indent.replaceAll("\t", " ".repeat(tab)).length;
  const shifts: Shift[] = [];

  // With no indented old line to compare, the file's tabs must not be put before the patch's spaces.
  if (patchTabs === fileTabs || patch !== "" || written.every((indent) => indent === "")) {
    const extra = Math.abs(file.length - patch.length);
    const surplus = patch.slice(0, extra);
    if (file.endsWith(patch)) shifts.push((indent) => file.slice(0, extra) + indent);
    else shifts.push((indent) => (indent.startsWith(surplus) ? indent.slice(extra) : undefined));
  }
  if (patchTabs !== fileTabs) {
    // A tab is as wide as the chunk's own steps say, else as wide as makes the depths agree.
    const spaced = fileTabs ? written : samples.map((sample) => sample.file);
    const step = smallestStep(spaced.map((indent) => indent.length));
    const agreeing = fileTabs ? patch.length / file.length : file.length / patch.length;
    for (const tab of [step, agreeing, 4, 2, 8].filter((width) => Number.isInteger(width) && width >= 2)) {
      shifts.push((indent) => {
        const width = columns(indent, tab) + columns(file, tab) - columns(patch, tab);
        if (width < 0) return undefined;
        return fileTabs ? "\t".repeat(Math.floor(width / tab)) + " ".repeat(width % tab) : " ".repeat(width);
      });
    }
  } else if (!fileTabs) {
    // Two spaces for four, or the reverse.
    for (const scale of [2, 0.5]) {
      const scaled: Shift = (indent) => {
        const width = (indent.length - patch.length) * scale + file.length;
        return Number.isInteger(width) && width >= 0 ? " ".repeat(width) : undefined;
      };
      // Two spaces are not one indent of a file in fours, so such a chunk is in twos rather than shallow.
      const halved =
        unit === 4 &&
        patch.length % 4 === 2 &&
        file.length === 2 * patch.length &&
        smallestStep(written.map(({ length }) => length)) === 2;
      if (scale === 2 && halved) shifts.unshift(scaled);
      else shifts.push(scaled);
    }
  }
  return shifts;
}

/** The smallest step of indentation in the file, around these lines. */
function indentUnit(file: Lines, [first]: readonly Sample[]): number {
  const from = Math.max(0, (first?.line ?? 0) - NEARBY_LINES);
  const nearby = Array.from({ length: Math.min(file.count - from, 2 * NEARBY_LINES) }, (_, index) => from + index);
  return smallestStep(nearby.filter((line) => !file.isBlank(line)).map((line) => depthOf(file, line)));
}

function smallestStep(widths: readonly number[]): number {
  const sorted = [...new Set(widths)].sort((a, b) => a - b);
  const steps = sorted.slice(1).map((width, index) => width - (sorted[index] as number));
  return steps.filter((step) => step > 1).reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
}

/** A lone old line may stand for a chunk that is off, or be the only line that is. The depth that the file expects decides. */
function judgeLoneLine(file: Lines, lines: readonly ChunkLine[], sample: Sample, shift: Shift): Shift | undefined {
  const added = lines.filter(isNew).map((line) => indentOf(line.text));
  // Lines that start where the old one does, or could not be right as written, are off with it.
  if (added[0] === sample.patch || sample.patch.length > sample.file.length) return shift;
  if (added.some((indent) => indent.length < sample.file.length)) return shift;
  const next = nextFilled(file, sample.line);
  const follows = !sample.removed && lines.findIndex(isNew) > lines.findIndex(isFilled) && next < file.count;
  const below = follows ? indentOf(file.text(next)) : "";
  // An opening bracket with nothing under it yet: the file does not show how deep its content goes.
  if (follows && below.length <= sample.file.length && /[([{:]\s*$/.test(file.text(sample.line))) {
    return added[0] === sample.file || sample.patch !== "" ? shift : undefined;
  }
  const expected = below.length > sample.file.length ? below : sample.file;
  return [AS_WRITTEN, shift].find((candidate) => candidate(added[0] as string) === expected);
}

/** Whether every added line stands by an old line that has the file's indentation: a removed one, else a neighbour. */
function changesSitRight(lines: readonly ChunkLine[], samples: readonly Sample[]): boolean {
  const isRight = (sample: Sample | undefined) => sample !== undefined && sample.patch === sample.file;
  let passed = 0;
  return lines.filter(isFilled).every((line) => {
    if (line.kind !== "added") return ++passed;
    const [before, after] = [samples[passed - 1], samples[passed]];
    if (before?.removed && before.file !== "" && indentOf(line.text) === before.file && isRight(after)) return true;
    // The first line of a chunk is the one that most often loses its indentation.
    if (before && !(passed === 1 && before.patch === ""))
      return isRight(before) && (before.removed || !after || isRight(after) || passed > 1);
    return isRight(after) && !before?.removed;
  });
}
