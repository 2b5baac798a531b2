// Debris that stands in the place of real text.
import type { Passage } from "./passage.js";
import { differenceOf, isCode, isProse, type Suspect, withoutStrings } from "./suspect.js";

// ---- Placeholders

const COMMENT_START = /^(?:\/\/+|#+|\{?\/\*+|<!--|--|;+|%+|' |\*|"""|[[(<])\s*[[(<]?/;
const COMMENT_END = /[\])>]?\s*(?:\*\/\}?|-->|"""|[\])>])$/;
const DECORATION = /\.{3,}|\u2026|[-=*]{2,}|[()[\]`]|\.$/g;
/** After code, a comment counts only if it starts as a placeholder does. */
const TRAILING_COMMENT = /\s(?:\/\/|#|\/\*) ?(?:\.{3} ?\w|\u2026 ?\w|[Rr]est )[^"']*$/;
/** "rest of the parser", "existing imports", "keep the other methods". */
const NAMES_OLD_TEXT =
  /^(?:(?:keep|all|the|your|and) )*(?:rest|remainder|existing|remaining|previous|original|unchanged|other|same|more)\b/;
/** "… stays the same", "… omitted for brevity". */
const SAYS_KEPT =
  /\b(?:un(?:changed|modified|touched)|(?:remains?|stays?|is|are) (?:the )?same|(?:same )?as (?:before|above|is)|omitted|elided|snip(?:ped)?|for brevity|no changes?)(?: (?:here|above|below|for brevity))?$/;
const NAMES_CODE =
  /\b(?:code|file|content|implementation|logic|body|function|method|class|import|component|module|line|section|document|test|config|style|route|field)(?:e?s)?(?: (?:goes )?here)?$/;

const endsLongerComment = ({ above }: Suspect): boolean => /(?:^|\n)[ \t]*(?:\/\/|#|\*) .*\n$/.test(above.slice(-200));

export function isPlaceholder(suspect: Suspect, passage: Passage): boolean {
  if (suspect.line.length > 300) return false;
  const line = TRAILING_COMMENT.exec(suspect.line)?.[0].trim() ?? suspect.line.trim();
  const inner = line.replace(COMMENT_START, "").replace(COMMENT_END, "").trim();
  const words = inner.replace(DECORATION, " ").replace(/ +/g, " ").trim().toLowerCase();
  const leadsWithEllipsis = /^(?:\.{3}|\u2026)/.test(inner);
  const hasEllipsis = leadsWithEllipsis || /(?:\.{3}|\u2026)$/.test(inner);
  const isComment = COMMENT_START.test(line) && !/^[[(]\.{3}\w/.test(line);
  // "...rest" is a spread, and a bare "..." is a body in Python and the end of a document in YAML.
  if (!isComment && (!/^(?:\.{3}|\u2026)(?: |$)/.test(line) || (words === "" && /\.(pyi?|ya?ml)$/.test(passage.path))))
    return false;
  if (words.length > 70 || /[=;{}"]|^[\x21-\x2f]/.test(words)) return false;

  const [namesOld, saysKept] = [NAMES_OLD_TEXT.test(words), SAYS_KEPT.test(words)];
  const isStockPhrase = hasEllipsis
    ? namesOld && !/^(?:other|more|same)\b/.test(words) && (saysKept || NAMES_CODE.test(words))
    : /^(?:the )?rest of (?:the )?(?:code|file) (?:\w+ ){0,2}(?:same|unchanged)$/.test(words);
  if (isStockPhrase && !isProse(passage) && !line.startsWith("*") && !suspect.isQuoted) return true;
  // Vaguer words count only where lines go missing.
  const isBrief = words.split(" ").length <= 5;
  const isVague = hasEllipsis
    ? (leadsWithEllipsis && isBrief && (isComment || words === "")) || namesOld || saysKept
    : (saysKept && (namesOld || (isBrief && !endsLongerComment(suspect)))) ||
      (namesOld && isBrief && NAMES_CODE.test(words));
  if (!isVague || (isProse(passage) && suspect.isQuoted)) return false;
  const difference = differenceOf(passage);
  const [lost, fresh] = [difference.lost.length, Math.max(0, difference.fresh.length - 1)];
  if (words === "") return lost > fresh + 1;
  return lost > fresh || (lost > 1 && (hasEllipsis ? namesOld || saysKept : namesOld && saysKept));
}

// ---- Truncation markers

const CUT = String.raw`(?:[\w,]+ ){0,4}(?:truncated|clipped)\b[\w ,.:;-]{0,80}|\+?\d[\d,]* (?:more )?(?:lines|char(?:acter)?s|bytes|tokens) (?:omitted|hidden|skipped)|\+?\d[\d,]* more (?:lines|char(?:acter)?s|bytes|tokens)`;
const DOTS = String.raw`(?:\.{3}|\u2026) ?`;
const NOTICE = `(?:${DOTS})?(?:${CUT}) ?(?:${DOTS})?`;
const AT_END_OF_LINE = [
  // "...[truncated]", "... 14 more lines"
  String.raw`${DOTS}[[(<]${NOTICE}[\])>](?: ?${DOTS})?|${DOTS}(?:${CUT}) ?${DOTS}|^\W*${DOTS}(?:${CUT})`,
  // "[truncated]" alone on its line. After code it may be an index.
  String.raw`^\W*[[<]${NOTICE}[\]>]+|^\W*\((?:(?:output|file|content) truncated[^)]*|truncated)\)`,
  String.raw` <truncated>|\[(?:\.{3}|\u2026) ?${NOTICE}\]|\([^)]*\[truncated\]`,
  // What a reader says of the lines that it left out.
  String.raw`^[[(](?:Showing lines \d|File has more lines).*`,
];
const TRUNCATION = new RegExp(
  String.raw`(?:${AT_END_OF_LINE.join("|")})(?: ?\*\/| ?-->)?$|\u2026\d+ (?:tokens|chars) truncated\u2026`,
  "i",
);

export function isTruncated(suspect: Suspect, passage: Passage): boolean {
  if (!TRUNCATION.test(withoutStrings(suspect.line).slice(-300))) return false;
  if (suspect.isLast && (passage.isWhole || !isProse(passage))) return true;
  return !suspect.isQuoted && (isCode(passage) || differenceOf(passage).lost.length > 1);
}

// ---- Masks

const MASK =
  /[[<*({]{0,4}\w{0,20}(?:REDACTED|MASKED)|[[<*]{1,4}(?:masked|hidden|HIDDEN|FILTERED)\b|[[<*]{0,4}(?<![\w.])[Rr]edacted\b(?=[\]>*"':]|$)|\*{4,}|(?<!\*)\*{3}(?![\w*])|\u2022{3,}|x{8,}|(?<=\w\w)\.{3}(?=\w\w)/;
const SECRET_NAME = /pass|pwd|secret|token|key|auth|credential|dsn|:\/\//i;

/** Whether a line that is lost had a real value where this one has a mask. */
export function hidesValue({ line }: Suspect, passage: Passage): boolean {
  const text = line.trim();
  const { 0: mask = "", index = 0 } = MASK.exec(text) ?? {};
  const lead = text.slice(0, index);
  const isAssigned = /[=:>]/.test(lead);
  // Rows of stars also draw boxes and make Markdown bold.
  const isNamed = /[a-wyz]/i.test(mask);
  if (!/[a-z]/i.test(lead) || !(isNamed ? isAssigned || passage.isWhole : isAssigned && SECRET_NAME.test(lead)))
    return false;

  // A rewrite may also have respaced the line, or changed what stands before the key.
  const key = passage.isWhole ? /(\w+)["']? *[=:] *["']?$/.exec(lead.slice(-100))?.[1] : undefined;
  const afterKey = new RegExp(String.raw`\b${key}["']? *[=:] *(.*)`);
  return differenceOf(passage).lost.some((old) => {
    const value = old.startsWith(lead) ? old.slice(lead.length) : key && afterKey.exec(old)?.[1];
    return value && /^["'`]?[^\s"'`]/.test(value) && !MASK.test(old);
  });
}
