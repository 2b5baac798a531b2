// Indentation and headings are the only structure that placement sees, so it works alike for every language.
import type { Lines } from "../text/lines.js";

const CLOSER = /^\s*(?:[)\]}]|<\/|\/>|(?:end\w*|fi|done|esac)\b)/i;
const CONTINUATION = /^\s*(?:else|elif|elsif|except|catch|finally|rescue|where)(?!\w)/;
const KEY = /^\s*[\w.-]+:(?:\s|$)/;
/** Decorators and imports stand before what they are a guide to. */
const LANDMARK = /^\s*(?:@|(?:import|from|use)\b)/;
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
  if (HEADING.test(file.text(start)) && !opensBlock(file, end - 1))
    return Math.max(end, nextHeading(file, start, limit + 1)) - 1;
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
  const text = file.text(anchor);
  if (HEADING.test(text)) return nextHeading(file, anchor, file.count);
  return opensBlock(file, anchor) && !LANDMARK.test(text) ? nextSibling(file, anchor) : undefined;
}

function nextHeading(file: Lines, heading: number, limit: number): number {
  const mark = HEADING.exec(file.text(heading))?.[0] ?? "";
  const ends = (line: number) =>
    firstCharacter(file, line) === mark[0] && mark.startsWith(HEADING.exec(file.text(line))?.[0] ?? " ");
  let line = heading + 1;
  while (line < Math.min(file.count, limit) && !ends(line)) line++;
  return line;
}

/** The next line that opens a block like the opener's, beside or outside it. A label, or a string that starts flush left, is none. */
function nextSibling(file: Lines, opener: number): number {
  const openerText = file.text(opener);
  const firstWord = (text: string) => /[\w$]+/.exec(text)?.[0];
  let closed = false;
  let line = nextFilled(file, opener);
  for (; line < file.count; line = nextFilled(file, line)) {
    if (depthOf(file, line) > depthOf(file, opener)) continue;
    const text = file.text(line);
    closed ||= file.isBlank(line - 1) || CLOSER.test(text);
    if (!/^\s*[\w$]/.test(text) || CONTINUATION.test(text) || !opensBlock(file, line)) continue;
    if (
      KEY.test(openerText) ? KEY.test(text) : !KEY.test(text) && (closed || firstWord(text) === firstWord(openerText))
    )
      break;
  }
  return line;
}
