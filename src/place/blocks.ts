// Indentation and headings are the only structure that placement sees, so it works alike for every language.
import type { Lines } from "../text/lines.js";

const CLOSER = /^\s*(?:[)\]}]|<\/|\/>|(?:end\w*|fi|done|esac)\b)/i;
const CONTINUATION = /^\s*(?:else|elif|elsif|except|catch|finally|rescue|where)(?!\w)/;
const KEY = /^\s*[\w.-]+:(?:\s|$)/;
/** An INI or TOML section, or a Markdown heading. A single "#" is more often a comment. */
const HEADING = /^(?:\[(?=.*\]\s*$)|#{2,}(?= ))/;

export const depthOf = (file: Lines, line: number): number => file.textStart(line) - file.start(line);

const firstCharacter = (file: Lines, line: number): string =>
  String.fromCharCode(file.bytes[file.textStart(line)] ?? 0);

export function nextFilled(file: Lines, after: number): number {
  let line = after + 1;
  while (line < file.count && file.isBlank(line)) line++;
  return line;
}

export function opensBlock(file: Lines, line: number): boolean {
  const next = nextFilled(file, line);
  return next < file.count && (depthOf(file, next) > depthOf(file, line) || firstCharacter(file, next) === "{");
}

/** The last line of the block which the lines from `start` up to `end` open. It is sought no further than `limit`. */
export function closingLine(file: Lines, start: number, end: number, limit: number): number {
  let depth = Number.POSITIVE_INFINITY;
  for (let line = start; line < end; line++) if (!file.isBlank(line)) depth = Math.min(depth, depthOf(file, line));
  let line = nextFilled(file, end - 1);
  for (; line <= limit && line < file.count; line = nextFilled(file, line)) {
    const here = depthOf(file, line);
    // "{" on its own line, and the ") {" after a long signature, still belong to the opening.
    const continues = here === depth && "{)".includes(firstCharacter(file, line)) && opensBlock(file, line);
    // Where only indentation ends a block, as in Python, the next line is no part of it.
    if (here <= depth && !continues) return CLOSER.test(file.text(line)) ? line : line - 1;
  }
  return line;
}

/** Where an anchor stops counting: at the next heading, function or the like. Undefined if it opens nothing. */
export function scopeEnd(file: Lines, anchor: number): number | undefined {
  const heading = HEADING.exec(file.text(anchor))?.[0];
  if (!heading && !opensBlock(file, anchor)) return undefined;
  let line = nextFilled(file, anchor);
  while (line < file.count && !(heading ? isHeading(file, line, heading) : isSibling(file, line, anchor))) {
    line = nextFilled(file, line);
  }
  return line;
}

function isHeading(file: Lines, line: number, mark: string): boolean {
  return firstCharacter(file, line) === mark[0] && mark.startsWith(HEADING.exec(file.text(line))?.[0] ?? " ");
}

/** Whether a line opens a block beside or outside the opener's. A label, or a string that starts flush left, does not. */
function isSibling(file: Lines, line: number, opener: number): boolean {
  if (depthOf(file, line) > depthOf(file, opener)) return false;
  if (!/[\w$]/.test(firstCharacter(file, line)) || !opensBlock(file, line)) return false;
  const [text, openerText] = [file.text(line), file.text(opener)];
  if (CONTINUATION.test(text)) return false;
  if (/^\s*\w+:\s*$/.test(text) || KEY.test(openerText)) return KEY.test(openerText);
  const firstWord = (of: string) => /[\w$]+/.exec(of)?.[0];
  return firstWord(text) === firstWord(openerText) || !/["'`(]\s*$/.test(file.text(line - 1));
}
