// Debris that stands in the place of real text.
import type { Passage } from "./passage.js";
import { differenceOf, isCode, isProse, type Suspect, withoutStrings } from "./suspect.js";

// ---- Placeholders

const COMMENT_START = /^(?:\/\/+|#+|\{?\/\*+|<!--|--|;+|%+|\*|"""|[[(<])\s*[[(<]?/;
const COMMENT_END = /[\])>]?\s*(?:\*\/\}?|-->|"""|[\])>])$/;
const ELLIPSES = /\.{3,}|\u2026/g;
/** "rest of the parser", "existing imports", "keep the other methods". */
const NAMES_OLD_TEXT =
  /^(?:(?:keep|all|the|your|and) )*(?:rest|remainder|existing|remaining|previous|original|unchanged|other|same|more)\b/;
/** "… stays the same", "… omitted for brevity". */
const SAYS_KEPT =
  /\b(?:un(?:changed|modified|touched)|(?:remains?|stays?|is|are) (?:the )?same|(?:same )?as (?:before|is)|omitted|elided|snip(?:ped)?|for brevity|no changes?)(?: (?:here|above|below|for brevity))?$/;
const NAMES_CODE =
  /\b(?:code|file|content|implementation|logic|body|function|method|class|import|component|module|line|section|document|test|config|style|route|field)(?:e?s)?(?: (?:goes )?here)?$/;

export function isPlaceholder(suspect: Suspect, passage: Passage): boolean {
  if (suspect.line.length > 300) return false;
  // After code, a comment counts only if it starts with an ellipsis and goes on in words.
  const line = /\s(?:\/\/|#|\/\*) ?(?:\.{3}|\u2026) ?\w[^"'`]*$/.exec(suspect.line)?.[0].trim() ?? suspect.line.trim();
  const inner = line.replace(COMMENT_START, "").replace(COMMENT_END, "").trim();
  const words = inner
    .replace(ELLIPSES, " ")
    .replace(/[()[\]]|\.$/g, "")
    .trim()
    .toLowerCase();
  const hasEllipsis = /^(?:\.{3}|\u2026)|(?:\.{3}|\u2026)$/.test(inner);
  const isComment = inner !== line && !/^[[(]\.{3}\w/.test(line);
  // "...rest" is a spread, and a bare "..." is a body in Python and the end of a document in YAML.
  if (!isComment && (!/^(?:\.{3}|\u2026)(?: |$)/.test(line) || (words === "" && /\.(pyi?|ya?ml)$/.test(passage.path))))
    return false;
  if (!/^[\w ,'/-]{0,70}$/.test(words)) return false;

  const [namesOld, saysKept] = [NAMES_OLD_TEXT.test(words), SAYS_KEPT.test(words)];
  const isStockPhrase = hasEllipsis
    ? namesOld && !/^(?:other|more|same)\b/.test(words) && (saysKept || NAMES_CODE.test(words))
    : /^(?:the )?rest of (?:the )?(?:code|file) (?:\w+ ){0,2}(?:same|unchanged)$/.test(words);
  if (isStockPhrase && !isProse(passage) && !line.startsWith("*") && !suspect.isQuoted) return true;
  // Vaguer words count only where lines go missing.
  const isBrief = words.split(" ").length <= 5;
  const isVague = hasEllipsis
    ? words === "" || namesOld || saysKept
    : (saysKept && (namesOld || isBrief)) || (namesOld && isBrief && NAMES_CODE.test(words));
  if (!isVague || (isProse(passage) && suspect.isQuoted)) return false;
  const difference = differenceOf(passage);
  const [lost, fresh] = [difference.lost.length, Math.max(0, difference.fresh.length - 1)];
  return words === "" ? lost > fresh + 1 : lost > fresh || (lost > 1 && (hasEllipsis || (namesOld && saysKept)));
}

// ---- Truncation markers

const CUT = String.raw`(?:[\w,]+ ){0,4}(?:truncated|clipped)\b[\w ,.:;-]{0,80}|\+?\d[\d,]* (?:more )?(?:lines|char(?:acter)?s|bytes|tokens) (?:omitted|hidden|skipped)|\+?\d[\d,]* more (?:lines|char(?:acter)?s|bytes|tokens)`;
const DOTS = String.raw`(?:\.{3}|\u2026) ?`;
/** "...[truncated]", "[... 120 lines omitted ...]", "<response clipped>", "…512 tokens truncated…". */
const TRUNCATION = new RegExp(
  String.raw`(?:${DOTS}[[(<](?:${DOTS})?(?:${CUT}) ?(?:${DOTS})?[\])>](?: ?${DOTS})?|^\W*[[<](?:${DOTS})?(?:${CUT}) ?(?:${DOTS})?[\]>]|^\W*\((?:output|file|content) truncated[^)]*\)|${DOTS}(?:${CUT}) ?${DOTS})(?: ?\*\/| ?-->)?$|\u2026\d+ (?:tokens|chars) truncated\u2026`,
  "i",
);

export function isTruncated(suspect: Suspect, passage: Passage): boolean {
  if (!TRUNCATION.test(withoutStrings(suspect.line).slice(-300))) return false;
  if (suspect.isLast && (passage.isWhole || !isProse(passage))) return true;
  return !suspect.isQuoted && (isCode(passage) || differenceOf(passage).lost.length > 1);
}

// ---- Masks

const MASK =
  /[[<*_({]{0,4}(?:REDACTED|MASKED)|[[<*]{1,4}(?:[Rr]edacted|masked|hidden|HIDDEN|FILTERED)\b|\*{4,}|(?<!\*)\*{3}(?![\w*])|\u2022{3,}/;
const SECRET_NAME = /pass|pwd|secret|token|key|auth|credential|:\/\//i;

/** Whether a line that is lost had a real value where this one has a mask. */
export function hidesValue({ line }: Suspect, passage: Passage): boolean {
  const text = line.trim();
  const { 0: mask = "", index = 0 } = MASK.exec(text) ?? {};
  const lead = text.slice(0, index);
  // Rows of stars also draw boxes and make Markdown bold.
  if (!/[a-z]/i.test(lead) || (!/[a-z]/i.test(mask) && !(SECRET_NAME.test(lead) && /[=:]/.test(lead)))) return false;
  if (!passage.isWhole && !/[=:]/.test(lead)) return false;
  const hasValue = (old: string) => /^["'`]?[^\s"'`]/.test(old.slice(lead.length)) && !MASK.test(old);
  return differenceOf(passage).lost.some((old) => old.startsWith(lead) && hasValue(old));
}
