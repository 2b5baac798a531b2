// Added lines are shifted with the rest of a chunk, but only when one reading is possible.
import type { Lines } from "../../text/lines.js";
import { depthOf, nextFilled, previousFilled } from "../search/blocks.js";
import { type Edit, isBlank, isMatched, type Row, type Target } from "../target.js";

/** The indentation of one old line as the patch has it, and as the file has it. */
interface Sample {
  readonly patch: string;
  readonly file: string;
  readonly removed: boolean;
}

/** Gives the file's indentation for the patch's, if there is one. */
type Shift = (indent: string) => string | undefined;

const indentOf = (text: string): string => text.slice(0, text.search(/[^ \t\u00a0]|$/)).replaceAll("\u00a0", " ");
const filledOf = ({ added }: Edit) => added.filter((line) => !isBlank(line));
const OPENER = /(?:[([{:>]|\bdo|\bthen)\s*$/;

/** The edits with their added lines at the file's indentation. Undefined when that cannot be told. */
export function reindent(
  file: Lines,
  target: Target,
  rows: readonly Row[],
  edits: readonly Edit[],
): readonly Edit[] | undefined {
  const samples = rows.flatMap((row, at): Sample[] => {
    const removed = target.old[at]?.kind === "removed";
    return isMatched(row) && !isBlank(row)
      ? [{ patch: indentOf(row.text), file: indentOf(file.text(row.line)), removed }]
      : [];
  });
  const written = edits.flatMap(filledOf).map(({ text }) => indentOf(text));
  // No-break spaces that stood for the file's spaces in the old lines do so in the new ones too.
  const nonBreaking = rows.some((row) => row.text.startsWith("\u00a0") && !file.text(row.line).startsWith("\u00a0"));
  const asWritten = nonBreaking ? shifted(edits, (indent) => indent) : edits;
  // A context line that lost its prefix space looks one space short, while the other lines are right.
  const isRight = ({ patch, file, removed }: Sample) => patch === file || (!removed && file === ` ${patch}`);
  if (written.length === 0 || samples.every(isRight)) return asWritten;

  const shift = shiftsFor(samples, written, indentUnit(file, rows[0]?.line ?? 0)).find((it) =>
    samples.every((sample) => it(sample.patch) === sample.file),
  );
  const moved = shift && shifted(edits, shift);
  const [writtenFits, movedFits] = [asWritten, moved].map((reading) => reading?.every((edit) => fits(file, edit)));
  if (!writtenFits) return moved;
  if (!moved || (!movedFits && samples.length === 1)) return asWritten;
  // A new paragraph or block may well be meant for an outer level:
  //     assert total == 0          context, typed without its indentation
  //   +def test_next():            nested in the old test, or a new one beside it?
  const endsChunk = edits.every(({ change }) => target.old.slice(change.to).every(isBlank));
  const isInsertion = edits.every((edit) => edit.removed === 0 && startsAnew(edit));
  return isInsertion && endsChunk && samples.every(({ patch }) => patch === "") ? undefined : moved;
}

/** Whether the added lines start with a blank one, or open a block of their own. */
function startsAnew(edit: Edit): boolean {
  const depths = filledOf(edit).map(({ text }) => indentOf(text).length);
  return edit.added[0] !== filledOf(edit)[0] || depths.some((depth) => depth > (depths[0] as number));
}

function shifted(edits: readonly Edit[], shift: Shift): Edit[] | undefined {
  let possible = true;
  const result = edits.map((edit) => ({
    ...edit,
    added: edit.added.map((line) => {
      const indent = isBlank(line) ? "" : indentOf(line.text);
      const moved = isBlank(line) ? "" : shift(indent);
      possible &&= moved !== undefined;
      return { ...line, text: moved + line.text.slice(indent.length) };
    }),
  }));
  return possible ? result : undefined;
}

/** Whether an edit's first added line is as deep as the line that it replaces or one beside it, or inside one that opens. */
function fits(file: Lines, edit: Edit): boolean {
  const [first] = filledOf(edit);
  if (!first) return true;
  const [above, here] = [previousFilled(file, edit.line), nextFilled(file, edit.line - 1)];
  const indent = indentOf(first.text);
  const indentAt = (line: number) => (line >= 0 && line < file.count ? indentOf(file.text(line)) : "");
  if (indent === indentAt(here) && (here < file.count || startsAnew(edit))) return true;
  if (above < 0 || (here < file.count && depthOf(file, here) > depthOf(file, above))) return false;
  return OPENER.test(file.text(above)) ? indent.length >= indentAt(above).length : indent === indentAt(above);
}

/** The ways in which a whole chunk can be off, simplest first. */
function shiftsFor(samples: readonly Sample[], added: readonly string[], unit: number): Shift[] {
  const { patch, file } = samples.reduce((a, b) => (b.file.length > a.file.length ? b : a));
  const written = samples.map((sample) => sample.patch).concat(added);
  const [patchTabs, fileTabs] = [written.some((indent) => indent.includes("\t")), file.includes("\t")];
  const step = smallestStep(written);
  const shifts: Shift[] = [];

  // Too shallow or too deep. With no indented old line to compare, the file's tabs must not be put before the patch's spaces.
  if (patchTabs === fileTabs || patch !== "" || written.every((indent) => indent === "")) {
    const extra = Math.abs(file.length - patch.length);
    const surplus = patch.slice(0, extra);
    if (file.endsWith(patch)) shifts.push((indent) => file.slice(0, extra) + indent);
    else shifts.push((indent) => (indent.startsWith(surplus) ? indent.slice(extra) : undefined));
  }
  if (patchTabs !== fileTabs) {
    // Tabs for spaces, or the reverse. A tab is as wide as the chunk's own steps say, else as wide as makes the depths agree.
    const columns = (indent: string, tab: number) => indent.replaceAll("\t", " ".repeat(tab)).length;
    const widths = fileTabs
      ? [step, patch.length / file.length]
      : [smallestStep(samples.map((sample) => sample.file)), file.length / patch.length];
    for (const tab of [...widths, 4, 2, 8].filter((width) => Number.isInteger(width) && width >= 2)) {
      shifts.push((indent) => {
        const width = columns(indent, tab) + columns(file, tab) - columns(patch, tab);
        if (width < 0) return undefined;
        return fileTabs ? "\t".repeat(Math.floor(width / tab)) + " ".repeat(width % tab) : " ".repeat(width);
      });
    }
  } else if (!fileTabs) {
    // Two spaces for four, or the reverse.
    const [doubled, halved] = [2, 0.5].map(
      (scale): Shift =>
        (indent) => {
          const width = (indent.length - patch.length) * scale + file.length;
          return Number.isInteger(width) && width >= 0 ? " ".repeat(width) : undefined;
        },
    ) as [Shift, Shift];
    shifts.push(doubled, halved);
    // Two spaces are not one indent of a file in fours, so such a chunk is in twos rather than shallow.
    if (step === 2 && patch.length % 4 === 2 && file.length === 2 * patch.length && unit === 4) shifts.unshift(doubled);
  }
  return shifts;
}

function smallestStep(indents: readonly string[]): number {
  const sorted = [...new Set(indents.map(({ length }) => length))].sort((a, b) => a - b);
  const steps = sorted.slice(1).map((width, index) => width - (sorted[index] as number));
  return steps.filter((step) => step > 1).reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
}

const NEARBY_LINES = 30;

/** The smallest step of indentation in the file, around this line. */
function indentUnit(file: Lines, line: number): number {
  const from = Math.max(0, line - NEARBY_LINES);
  const nearby = Array.from({ length: Math.min(file.count - from, 2 * NEARBY_LINES) }, (_, index) => from + index);
  return smallestStep(nearby.filter((it) => !file.isBlank(it)).map((it) => " ".repeat(depthOf(file, it))));
}
