// What each edit makes of a file's text, which has no BOM here. Pure.
import { PatchError } from "../problem.js";
import { type Ending, endingOf, firstAtLeast, wholeLines } from "../text/lines.js";
import { listOf, plural } from "../text/words.js";
import type { InsertEdit, LinesEdit, StrReplaceEdit } from "./edit.js";

const MOST_LINES_LISTED = 8;
const MOST_ARGUMENTS = 10_000;

/** Gives the ending of the line at an offset, or else of the last line that has one. Offsets must not go back. */
function endingsIn(text: string): (offset: number) => Ending {
  const last = endingOf(text.slice(0, Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1)) || "\n";
  const pattern = /\r\n?|\n/g;
  let next: { at: number; ending: Ending } = { at: -1, ending: last };
  return (offset) => {
    if (next.at < offset) {
      pattern.lastIndex = offset;
      const found = pattern.exec(text);
      next = found ? { at: found.index, ending: found[0] as Ending } : { at: text.length, ending: last };
    }
    return next.ending;
  };
}

/** Text with only LF takes the file's ending. Text that holds a CR means what it says. */
const adapted = (content: string, ending: Ending): string =>
  content.includes("\r") ? content : content.replaceAll("\n", ending);

export const append = (text: string, content: string): string => text + adapted(content, endingsIn(text)(text.length));

/** Changes `lines`, and returns them. */
export function editLines(lines: string[], edit: InsertEdit | LinesEdit): string[] {
  const [first, last] = edit.kind === "insert" ? [edit.line, edit.line - 1] : [edit.startLine, edit.endLine];
  if (edit.kind !== "insert" && last < first)
    throw new PatchError({ code: "syntax", message: `endLine ${last} is before startLine ${first}` });
  if (last > lines.length) {
    throw new PatchError({
      code: "chunk-not-found",
      message: `${edit.path} has ${plural(lines.length, "line")}, so line ${Math.max(first, last)} is out of range`,
      help: edit.kind === "insert" ? `to add at the end, use line ${lines.length + 1}` : "reread the file",
    });
  }
  // Only the nearest lines bear on the result.
  const [from, to] = [Math.max(0, first - 3), Math.min(lines.length, last + 1)];
  const near = lines.slice(from, to);
  const edited = wholeLines(editNear(near, first - from, last - from, edit));
  if (edited.length > MOST_ARGUMENTS) return lines.slice(0, from).concat(edited, lines.slice(to));
  lines.splice(from, to - from, ...edited);
  return lines;
}

function editNear(lines: readonly string[], first: number, last: number, edit: InsertEdit | LinesEdit): string {
  const text = lines.join("");
  const [head, tail] = [lines.slice(0, first - 1).join(""), lines.slice(last).join("")];
  // As in a patch, a new line ends like the one that it replaces, or else like the one above.
  const neighbour = edit.kind === "insert" ? head.length - (lines[first - 2]?.length ?? 0) : head.length;
  const ending = endingsIn(text)(neighbour);
  const content = edit.kind === "delete_lines" ? "" : adapted(edit.content, ending);
  const endsOpen = tail === "" && endingOf(text) === "";
  if (content === "") return (endsOpen ? head.slice(0, head.length - endingOf(head).length) : head) + tail;
  const opening = head !== "" && endingOf(head) === "" ? ending : "";
  const closing = endingOf(content) === "" && !endsOpen ? ending : "";
  return head + opening + content + closing + tail;
}

interface ReplaceOptions {
  /** Is given the length of the result before that is built. */
  requireFits(length: number): void;
  readonly wholeLinesOnly: boolean;
}

export function replaceText(
  text: string,
  edit: StrReplaceEdit,
  { requireFits, wholeLinesOnly }: ReplaceOptions,
): string {
  const { path, oldText, newText, replaceAll } = edit;
  const literal = oldText.includes("\r");
  const searched = literal ? text : text.replace(/\r\n?/g, "\n");
  const starts: number[] = [];
  const isLineEdge = (at: number) => /[\r\n]/.test((searched[at - 1] ?? "\n") + (searched[at] ?? "\n"));
  // Matches that overlap are as ambiguous as any, but cannot all be replaced.
  for (let at = searched.indexOf(oldText); at >= 0; ) {
    const counts = !wholeLinesOnly || (isLineEdge(at) && isLineEdge(at + oldText.length));
    if (counts) starts.push(at);
    const skipsMatch = counts && (replaceAll || starts.length > MOST_LINES_LISTED);
    at = searched.indexOf(oldText, at + (skipsMatch ? oldText.length : 1));
  }
  if (starts.length === 0) {
    const spaced = searched.replace(/\s+/g, "").includes(oldText.replace(/\s+/g, "") || oldText);
    throw new PatchError({
      code: "chunk-not-found",
      message: `oldText is not in ${path}${spaced ? ", though it is there with other spacing" : ""}`,
      help: "reread the file and copy the text exactly, with its indentation",
    });
  }
  if (starts.length > 1 && !replaceAll) {
    const lines = starts.slice(0, MOST_LINES_LISTED).map((at) => wholeLines(searched.slice(0, at + 1)).length);
    throw new PatchError({
      code: "chunk-ambiguous",
      message: `oldText is in ${path} at lines ${listOf(lines, MOST_LINES_LISTED, starts.length)}`,
      help: "add text that only one place has, or set replaceAll",
    });
  }
  requireFits(text.length + starts.length * (newText.length - oldText.length));

  // Where `searched` has one character for a CRLF.
  const shortened = literal ? [] : Array.from(text.matchAll(/\r\n/g), ({ index }, count) => index - count);
  const offsetOf = (at: number) => at + firstAtLeast(shortened, at);
  const endingAt = endingsIn(text);
  let [result, done] = ["", 0];
  for (const at of starts) {
    const start = offsetOf(at);
    result += text.slice(done, start) + (literal ? newText : adapted(newText, endingAt(start)));
    done = offsetOf(at + oldText.length);
  }
  return result + text.slice(done);
}
