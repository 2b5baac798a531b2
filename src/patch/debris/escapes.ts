// Text that was escaped once too often.
import type { Passage } from "./passage.js";
import { isCode, isProse, type Suspect, withoutStrings } from "./suspect.js";

export const hasEscapedIndent = (suspect: Suspect, passage: Passage): boolean =>
  (isCode(passage) || (passage.file.matches(/^\t/m) && !isProse(passage))) &&
  !suspect.isQuoted &&
  !passage.file.matches(/^ *\\t/m);

/** After the end of a statement or before an indented line: "a();\nb();", "def f():\n    pass". */
const ESCAPED_BREAK = /[;{}](?:\\r)?\\n|[\w:,)"](?:\\r)?(?:\\n){1,4}(?: {2,}[\w"}]|\\t)/;
/** These have no use for a backslash before a letter, outside strings and comments. */
const NO_BARE_ESCAPES = /\.(?:py|go|java|kt|json)$/;
/** In these, text needs no quotes. */
const UNQUOTED_TEXT = /(?:ml?|sh|\.p[lm]|\.rb|ini|cfg|conf|env|mk|file)$/;

export function hasEscapedBreaks(suspect: Suspect, passage: Passage): boolean {
  const { line } = suspect;
  const { path } = passage;
  // In a regular expression, "\n" needs no quotes.
  const code = withoutStrings(line).replace(/(?<=[=(,:~!&|?;[{sn>] ?)\/(?:[^/\\]|\\.)+\//g, "");
  if (passage.isWhole && suspect.isFirst && suspect.isLast) {
    if (!/\\n.*\\n/.test(isProse(passage) ? line : code) || /\.tex$|\.min\./.test(path)) return false;
    return line.endsWith("\\n") || isProse(passage) || (isCode(passage) && !/['`]/.test(code) && line.length < 20_000);
  }
  if (/\.ya?ml$/.test(path)) return /^ *[\w-]+:\\n/.test(line);
  if (!isCode(passage) || UNQUOTED_TEXT.test(path) || !code.includes("\\n")) return false;
  const isInComment = /\/[/*]|#|^\s*(?:[*;]|--)/.test(code.slice(0, code.indexOf("\\n")));
  const isInString = /["']/.test(code.replaceAll('""', "")) || /`|\$\{|"""/.test(line);
  const isBreak =
    ESCAPED_BREAK.test(code) ||
    (!passage.isWhole && NO_BARE_ESCAPES.test(path) && /^[^=]*=(?:(?!\\n).)*\\n.*=|^ *\\n /.test(code));
  return isBreak && !isInComment && !isInString && !suspect.isQuoted;
}
