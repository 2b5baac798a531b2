// Debris that a tool, or the patch itself, puts around real text.
import type { Passage } from "./passage.js";
import { isCode, isProse, linesIn, type Suspect } from "./suspect.js";

/** "    12→", "12\t", "12 | ", "L12: ", "12:a3|". */
const LINE_NUMBER = /^ *L?(\d+)([:#]\w{2,4}[|:]| ?[|\u2502\u2192\t]|:(?= |\r?$))/;
/** As `cat -n` and agents' readers pad them. "    10|11 =>" is a pattern of two numbers. */
const PADDED_NUMBER = /^(?: *\d+\u2192|(?=[ \d]{6}\D) +\d+[|\t](?!\d)|0\d{4}\|)/;

export function isNumbered(suspect: Suspect, passage: Passage): boolean {
  const lines = linesIn(passage.added.slice(suspect.start, suspect.start + 20_000)).slice(0, 20);
  const [, first, separator] = LINE_NUMBER.exec(lines[0] ?? "") ?? [];
  if (separator === undefined) return false;
  const end = lines.findIndex((line, index) => Number(LINE_NUMBER.exec(line)?.[1]) !== Number(first) + index);
  const run = end < 0 ? lines : lines.slice(0, end);
  const opensPassage = suspect.isFirst && (end < 0 || end > 2);
  if (passage.isWhole ? !opensPassage : suspect.isQuoted) return false;
  if (passage.file.matches(separator === ":" ? /^\d+:/m : /^ *\d+[|\u2192\t]|^\d+ \|/m)) return false;
  if (PADDED_NUMBER.test(suspect.line)) return opensPassage || isCode(passage);

  // Indented, they may be the keys of a map or the arms of a match.
  if (run.length < 2 || (!passage.isWhole && suspect.line.startsWith(" "))) return false;
  const repeated = run
    .map((line) => line.replace(LINE_NUMBER, "").trim())
    .filter((it) => it && passage.removed.lines.has(it));
  return repeated.length * 2 >= run.length || (isCode(passage) && !(separator === ":" && /ya?ml$/.test(passage.path)));
}

const CLOSING_TAG =
  /<\/((?:[\w|\uff5c]+[:|\uff5c])?(?:content|invoke|parameter|function(?:_calls?)?|tool_(?:calls?|use)|write_to_file|replace_in_file|arg_value|file_text|new_str(?:ing)?|apply_patch|patch))>$|<[|\uff5c](?:tool[\w\u2581]*end|call|im_end)[|\uff5c]>$/;

export function isStrayTag(suspect: Suspect, passage: Passage): boolean {
  const { 0: tag, 1: name } = CLOSING_TAG.exec(suspect.line.slice(-80)) ?? [];
  if (tag === undefined || !(suspect.isLast || (/^\s*<\/\S*$/.test(suspect.line) && !suspect.isQuoted))) return false;
  if (name === undefined) return isCode(passage);
  const opening = new RegExp(`<${name.replaceAll("|", "\\|")}[\\s>=]`);
  return !opening.test(passage.added) && (passage.isWhole || !passage.file.matches(opening));
}

export function isWrappingFence(suspect: Suspect, passage: Passage): boolean {
  if (isProse(passage) || !/^(?:`{3,}|~{3}) ?[\w+#./:-]*(?: \S+)?$/.test(suspect.line)) return false;
  const { added, isWhole, file } = passage;
  if (suspect.isFirst && /\n(?:`{3,}|~{3})$/.test(added.trimEnd()))
    return isWhole || (isCode(passage) && !file.matches(/```|"""/));
  return isWhole && isCode(passage) && (suspect.isFirst || (suspect.isLast && !suspect.above.includes("```")));
}

export function isStrayMarker(suspect: Suspect, passage: Passage): boolean {
  if (/\.(diff|patch)$/.test(passage.path) || /\*\*\* Begin Patch/.test(suspect.above)) return false;
  if (suspect.line.startsWith("@@") && (!isCode(passage) || /^--- /m.test(suspect.above))) return false;
  return !suspect.isQuoted && (passage.isWhole || !passage.file.matches(/\*\*\* \w+ (?:Patch|File)|^@@/m));
}

export const hasPlusOnEachLine = (_: Suspect, passage: Passage): boolean =>
  passage.isWhole && isCode(passage) && /\n\+/.test(passage.added) && !/^[^+\r\n]/m.test(passage.added);
