// Debris that a tool, or the patch itself, puts around real text.
import type { Passage } from "./passage.js";
import { isCode, isProse, linesIn, type Suspect } from "./suspect.js";

/** "    12→", "12\t", "12 | ", "L12: ", "12:a3|". */
const LINE_NUMBER = /^ *L?(\d+)([:#]\w{2,4}[|:]| ?[|\u2502\u2192\t]|[:.](?= |\r?$)| (?= *\S))/;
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

  const bare = run.map((line) => line.replace(LINE_NUMBER, "").trimEnd());
  const isIndented = !passage.isWhole && suspect.line.startsWith(" ");
  // Indented, they may be the keys of a map, unless the old lines follow them with all their own indentation.
  const isOld = (text: string) =>
    passage.removed.lines.has(text.trim()) &&
    (!isIndented || `\n${passage.removed.text}`.includes(`\n${text.replace(/^ /, "")}`));
  const repeatsOldLines = run.length > 1 && bare.filter((text) => text !== "" && isOld(text)).length * 2 >= run.length;
  // "1. " and "1 " number the items of a list.
  if (/^[. ]$/.test(separator)) return repeatsOldLines && isCode(passage);
  if (repeatsOldLines) return true;
  const isKey = separator === ":" && (run.length < 2 || /ya?ml$/.test(passage.path));
  return (
    isCode(passage) &&
    !isIndented &&
    !isKey &&
    (run.length > 1 || (opensPassage && !passage.isWhole && separator === "\t"))
  );
}

const CLOSING_TAG =
  /<\/((?:[\w|\uff5c]+[:|\uff5c])?(?:content|invoke|parameter|function(?:_calls?)?|tool_(?:calls?|use)|write_to_file|replace_in_file|arg_value|file_text|new_str(?:ing)?|apply_patch|patch))>$|<[|\uff5c](?:tool[\w\u2581]*end|call|im_end)[|\uff5c]>$/;

export function isStrayTag(suspect: Suspect, passage: Passage): boolean {
  // In a language without tags, any name will do.
  const anyTag =
    passage.isWhole && suspect.isLast && isCode(passage) && !/(?:html?|xml|vue|svelte|php|sx)$/.test(passage.path);
  const { 0: tag, 1: name } =
    CLOSING_TAG.exec(suspect.line.slice(-80)) ?? (anyTag ? /^<\/(\w+)>$/.exec(suspect.line) : null) ?? [];
  if (tag === undefined || !(suspect.isLast || (/^\s*<\/\S*$/.test(suspect.line) && !suspect.isQuoted))) return false;
  if (name === undefined) return isCode(passage);
  const opening = new RegExp(`<${name.replaceAll("|", "\\|")}[\\s>=]`);
  return !opening.test(passage.added) && (passage.isWhole || !passage.file.matches(opening));
}

export function isWrappingFence(suspect: Suspect, passage: Passage): boolean {
  if (
    (isProse(passage) && !passage.path.endsWith(".txt")) ||
    !/^(?:`{3,}|~{3}) ?[\w+#./:-]*(?: \S+)?$/.test(suspect.line)
  )
    return false;
  const { added, isWhole, file } = passage;
  if (suspect.isFirst && /\n(?:`{3,}|~{3})$/.test(added.trimEnd()))
    return isWhole ? !isProse(passage) || added.split("```").length === 3 : isCode(passage) && !file.matches(/```|"""/);
  return isWhole && isCode(passage) && (suspect.isFirst || (suspect.isLast && !suspect.above.includes("```")));
}

export function isStrayMarker(suspect: Suspect, passage: Passage): boolean {
  if (/\.(diff|patch)$/.test(passage.path) || /\*\*\* Begin Patch/.test(suspect.above)) return false;
  if (suspect.line.startsWith("@@") && (!isCode(passage) || /^--- /m.test(suspect.above))) return false;
  return !suspect.isQuoted && (passage.isWhole || !passage.file.matches(/\*\*\* \w+ (?:Patch|File)|^@@/m));
}

export const hasPlusOnEachLine = (_: Suspect, passage: Passage): boolean =>
  passage.isWhole && isCode(passage) && /\n\+/.test(passage.added) && !/^[^+\r\n]/m.test(passage.added);

/** The item "+ tea" takes a space before it as context. Without that it reads as the added line " tea". */
export const isListItem = ({ line }: Suspect, { path, file, removed, isWhole }: Passage): boolean =>
  /\.(?:mdx?|markdown|rst|txt)$/i.test(path) &&
  file.lines.has(`+${line}`) &&
  (isWhole || !removed.lines.has(`+${line}`));
