// Indentation is the only structure that placement sees, so it works alike for every language.
import type { Lines } from "../text/lines.js";

const CLOSER = /^\s*(?:[)\]}]|<\/|\/>|(?:end\w*|fi|done|esac)\b)/i;

const depthOf = (file: Lines, line: number): number => file.textStart(line) - file.start(line);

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

/** The line that opens the next block beside or outside the one that `opener` opens: the next function, say. */
export function nextSibling(file: Lines, opener: number): number {
  const depth = depthOf(file, opener);
  let line = nextFilled(file, opener);
  for (; line < file.count; line = nextFilled(file, line)) {
    if (depthOf(file, line) > depth || !/[\w$]/.test(firstCharacter(file, line)) || !opensBlock(file, line)) continue;
    if (
      !/^\s*(else|elif|elsif|except|catch|finally|rescue|where|public:|private:|protected:)(?!\w)/.test(file.text(line))
    )
      break;
  }
  return line;
}
