// The splices that each edit makes in a file's UTF-8 bytes. Pure.
// Strings here hold one character for each byte, so that an index into one is an offset into the file.
import { PatchError } from "../problem.js";
import { utf8BomLength } from "../text/encoding.js";
import { type Ending, endingOf, firstAtLeast, Lines, wholeLines } from "../text/lines.js";
import { type Splice, Splices } from "../text/splice.js";
import { listOf, plural } from "../text/words.js";
import type { Excerpt } from "../text/working-text.js";
import type { InsertEdit, LinesEdit, StrReplaceEdit } from "./edit.js";

const MAX_LINES_LISTED = 8;
/** A splice takes far more memory than a match, so past this many, neighbouring matches share one. */
const MAX_SPLICES = 100_000;

const narrow = (text: string): string => Buffer.from(text).toString("latin1");
const bytesOf = (narrowed: string): Buffer => Buffer.from(narrowed, "latin1");
const bomLength = ({ bytes, offset }: Excerpt): number => (offset === 0 ? utf8BomLength(bytes) : 0);

/** Gives the ending of the line at an offset, or else of the last line that has one. Offsets must not go back. */
function endingsIn(text: string, beyond: () => Ending): (offset: number) => Ending {
  const pattern = /\r\n?|\n/g;
  let next: { at: number; ending: Ending } = { at: -1, ending: "\n" };
  return (offset) => {
    if (next.at < offset) {
      pattern.lastIndex = offset;
      const found = pattern.exec(text);
      next = found
        ? { at: found.index, ending: found[0] as Ending }
        : { at: text.length, ending: beyond() || lastEnding(text) || "\n" };
    }
    return next.ending;
  };
}

const lastEnding = (text: string): Ending =>
  endingOf(text.slice(0, Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1));

/** Text with only LF takes the file's ending. Text that holds a CR means what it says. */
const adapted = (content: string, ending: Ending): string =>
  content.includes("\r") ? content : content.replaceAll("\n", ending);

/**
 * `excerpt` is the end of the file, and `ending` the file's last, which may lie before it. With `onNewLine`, a last line
 * that has no ending gets one first.
 */
export function append(excerpt: Excerpt, content: string, ending: Ending, { onNewLine = false } = {}): Splices {
  const text = excerpt.bytes.toString("latin1", bomLength(excerpt));
  const opening = onNewLine && text !== "" && endingOf(text) === "" ? "\n" : "";
  const bytes = Buffer.from(adapted(opening + content, ending || lastEnding(text) || "\n"));
  const end = excerpt.bytes.length;
  return new Splices(bytes.length > 0 ? [{ start: end, end, bytes }] : []);
}

/** The lines that an edit removes, from 1. An insertion's last line is the one before its first. */
export const linesOfEdit = (edit: InsertEdit | LinesEdit): { first: number; last: number } =>
  edit.kind === "insert" ? { first: edit.line, last: edit.line - 1 } : { first: edit.startLine, last: edit.endLine };

export function editLines(excerpt: Excerpt, edit: InsertEdit | LinesEdit): Splices {
  const { first, last } = linesOfEdit(edit);
  if (edit.kind !== "insert" && last < first)
    throw new PatchError({ code: "syntax", message: `endLine ${last} is before startLine ${first}` });
  const lines = new Lines(excerpt.bytes, bomLength(excerpt));
  const count = excerpt.line + lines.count;
  if (last > count) {
    throw new PatchError({
      code: "chunk-not-found",
      message: `${edit.path} has ${plural(count, "line")}, so line ${Math.max(first, last)} is out of range`,
      help: edit.kind === "insert" ? `to add at the end, use line ${count + 1}` : "reread the file",
    });
  }
  const [from, to] = [first - 1 - excerpt.line, last - excerpt.line];
  const [start, end] = [lines.start(from), lines.start(to)];
  // As in a patch, a new line ends like the one that it replaces, or else like the one above.
  const endingAt = (line: number) => (line >= 0 && line < lines.count ? lines.ending(line) : "");
  const neighbour = edit.kind === "insert" ? Math.max(0, from - 1) : from;
  const ending = endingAt(neighbour) || endingAt(neighbour - 1) || "\n";
  const content = edit.kind === "delete_lines" ? "" : adapted(edit.content, ending);
  const endsOpen = to === lines.count && endingAt(to - 1) === "";
  if (content === "") {
    const cutFrom = endsOpen && from > 0 ? lines.end(from - 1) : start;
    return new Splices(cutFrom < end ? [{ start: cutFrom, end, bytes: Buffer.alloc(0) }] : []);
  }
  const opening = from > 0 && endingAt(from - 1) === "" ? ending : "";
  const closing = endingOf(content) === "" && !endsOpen ? ending : "";
  return new Splices([{ start, end, bytes: Buffer.from(opening + content + closing) }]);
}

interface ReplaceOptions {
  /** Is told how many bytes the file would grow by, before the splices are built. */
  requireFits(growth: number): void;
  readonly wholeLinesOnly: boolean;
  /** The ending of the line in which an excerpt stops. */
  endingAfter(excerpt: Excerpt): Ending;
}

export function replaceText(excerpt: Excerpt, edit: StrReplaceEdit, options: ReplaceOptions): Splices {
  const skipped = bomLength(excerpt);
  const text = excerpt.bytes.toString("latin1", skipped);
  const [oldText, newText] = [narrow(edit.oldText), narrow(edit.newText)];
  const literal = oldText.includes("\r");
  const normalised = !literal && text.includes("\r");
  const searched = normalised ? text.replace(/\r\n?/g, "\n") : text;
  const starts = matchesIn(searched, { ...edit, oldText }, options.wholeLinesOnly);
  options.requireFits(starts.length * (newText.length - oldText.length));

  // Where `searched` has one character for a CRLF.
  const shortened = normalised ? Array.from(text.matchAll(/\r\n/g), ({ index }, count) => index - count) : [];
  const offsetOf = (at: number) => at + firstAtLeast(shortened, at);
  const endingAt = endingsIn(text, () => options.endingAfter(excerpt));
  const splices: Splice[] = [];
  const together = Math.ceil(starts.length / MAX_SPLICES);
  for (let index = 0; index < starts.length; index += together) {
    const group = starts.slice(index, index + together);
    const start = offsetOf(group[0] as number);
    let [result, end] = ["", start];
    for (const at of group) {
      result += text.slice(end, offsetOf(at)) + (literal ? newText : adapted(newText, endingAt(offsetOf(at))));
      end = offsetOf(at + oldText.length);
    }
    splices.push({ start, end, bytes: bytesOf(result) });
  }
  return new Splices(splices).shifted(skipped);
}

/** Where `oldText` is. Throws `PatchError` if it is nowhere, or in several places without `replaceAll`. */
function matchesIn(text: string, { path, oldText, replaceAll }: StrReplaceEdit, wholeLinesOnly: boolean): number[] {
  const starts: number[] = [];
  const isLineEdge = (at: number) => /[\r\n]/.test((text[at - 1] ?? "\n") + (text[at] ?? "\n"));
  // Matches that overlap are as ambiguous as any, but cannot all be replaced.
  for (let at = text.indexOf(oldText); at >= 0;) {
    const counts = !wholeLinesOnly || (isLineEdge(at) && isLineEdge(at + oldText.length));
    if (counts) starts.push(at);
    const skipsMatch = counts && (replaceAll || starts.length > MAX_LINES_LISTED);
    at = text.indexOf(oldText, at + (skipsMatch ? oldText.length : 1));
  }
  if (starts.length === 0) {
    const unspaced = (it: string) => it.replace(/[ \t-\r]+|\xc2\xa0/g, "");
    const spaced = unspaced(text).includes(unspaced(oldText) || oldText);
    throw new PatchError({
      code: "chunk-not-found",
      message: `the text to replace is not in ${path}${spaced ? ", though it is there with other spacing" : ""}`,
      help: "reread the file and copy the text exactly, with its indentation",
    });
  }
  if (starts.length > 1 && !replaceAll) {
    const lines = starts.slice(0, MAX_LINES_LISTED).map((at) => new Lines(bytesOf(text.slice(0, at + 1))).count);
    throw new PatchError({
      code: "chunk-ambiguous",
      message: `the text to replace is in ${path} at lines ${listOf(lines, MAX_LINES_LISTED, starts.length)}`,
      help: "add text that only one place has, or set replaceAll",
    });
  }
  return starts;
}

/** The lines of an edit's `oldText`, without their endings, which the file may spell otherwise. */
export const oldLinesOf = ({ oldText }: StrReplaceEdit): string[] => wholeLines(oldText).map((line) => line.trim());
