// Text that was escaped once too often.
import type { Passage } from "./passage.js";
import { isCode, isProse, type Suspect, withoutStrings } from "./suspect.js";

export const hasEscapedIndent = (suspect: Suspect, passage: Passage): boolean =>
  (isCode(passage) || (passage.file.matches(/^\t/m) && !isProse(passage))) &&
  !suspect.isQuoted &&
  !passage.file.matches(/^ *\\t/m);

/** After the end of a statement or before an indented line: "a();\nb();", "def f():\n    pass". */
const ESCAPED_BREAK = /[;{}](?:\\r)?\\n|[\w:,)"](?:\\r)?(?:\\n){1,4}(?: {2,}[\w"}]|\\t)/;

export function hasEscapedBreaks(suspect: Suspect, passage: Passage): boolean {
  const { line } = suspect;
  const isOnlyLine = passage.isWhole && suspect.isFirst && suspect.isLast;
  if (isProse(passage)) return isOnlyLine && /\\n.*\\n/.test(line) && !passage.path.endsWith(".tex");
  if (!isCode(passage)) return false;
  // In a regular expression, "\n" needs no quotes.
  const code = withoutStrings(line).replace(/(?<=[=(,:~!&|?;[{sn>] ?)\/(?:[^/\\]|\\.)+\//g, "");
  if (isOnlyLine)
    return /\\n.*\\n/.test(code) && !/['`]/.test(code) && line.length < 20_000 && !/\.min\./.test(passage.path);
  // Nor does it in a comment, in YAML or markup, in a shell or in Perl.
  if (
    /\/[/*]|#|^\s*(?:[*;]|--)/.test(code.slice(0, code.indexOf("\\n"))) ||
    /(?:ml?|sh|\.p[lm]|\.rb|ini|cfg|conf|env|mk|file)$/.test(passage.path)
  )
    return false;
  const isInString = /["']/.test(code.replaceAll('""', "")) || /`|\$\{/.test(line);
  return ESCAPED_BREAK.test(code) && !isInString && !suspect.isQuoted;
}
