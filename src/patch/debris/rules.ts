// A false alarm costs a retry, so each rule has two steps: a quick sign, then a test of the line in its surroundings.
// A line that the file already has is never debris.
import type { Passage } from "./passage.js";

/** The added line on which a rule's sign was found. */
export class Suspect {
  readonly start: number;
  readonly end: number;
  readonly line: string;
  private readonly text: string;

  constructor({ added }: Passage, at: number) {
    this.text = added;
    this.start = at === 0 ? 0 : added.lastIndexOf("\n", at - 1) + 1;
    this.end = added.includes("\n", at) ? added.indexOf("\n", at) : added.length;
    this.line = added.slice(this.start, this.end).trimEnd();
  }

  get above(): string {
    return this.text.slice(0, this.start);
  }

  get isFirst(): boolean {
    return this.above.trim() === "";
  }

  get isLast(): boolean {
    return this.text.slice(this.end).trim() === "";
  }

  /** Whether an added line above opens a fence, a heredoc or a string of several lines, as around an example. */
  get isQuoted(): boolean {
    const { above } = this;
    const isOpen = (mark: RegExp) => (above.match(mark)?.length ?? 0) % 2 === 1;
    const heredoc = [...above.matchAll(/<<[-~<]?\s?["']?([A-Z_]+)\b/g)].at(-1);
    return (
      [/(?<!\\)`/g, /"""/g, /'''/g, /r#"|"#/g, /R"\w*\(|\)\w*";/g].some(isOpen) ||
      /\\\r?\n$/.test(above.slice(-3)) ||
      (heredoc !== undefined && !above.includes(heredoc[1] as string, heredoc.index + heredoc[0].length))
    );
  }
}

interface Rule {
  readonly name: string;
  /** Global. It matches within the line. */
  readonly sign: RegExp;
  confirm(suspect: Suspect, passage: Passage): boolean;
  readonly help: string;
}

/** Documents, and records of programs' output. Either may show any of these things as an example. */
const PROSE =
  /(\.(md[cx]?|markdown|[qr]md|rst|te?xt|adoc|org|pod|tex|log|out|snap|stderr|stdout|golden|expected|diff|patch|prompt|\w*rules)|(^|[\\/])(readme|changelog|changes|news|notes|todo))(\.(j2|jinja2?|tm?pl|hbs|in))?$/i;
/** Programs and their settings, as opposed to data and to typesetting, where "1|a" and "\title" are ordinary. */
const CODE =
  /(\.([cm]?[jt]sx?|pyi?|go|rs|java|kts?|scala|swift|dart|cs|[ch](pp|c|xx)?|mm?|rb|php|p[lm]|lua|r|exs?|zig|(ba|z)?sh|ps1|sql|s?css|less|html?|xml|vue|svelte|jsonc?|ya?ml|toml|ini|cfg|conf|env|tf|gradle|proto|mk)|(make|docker)file)$/i;

const isProse = ({ path }: Passage): boolean => PROSE.test(path);
const isCode = ({ path }: Passage): boolean => CODE.test(path);
const linesIn = (text: string): string[] => text.split("\n").filter((line) => line.trim() !== "");

/** The lines that the passage removes and does not bring back. */
function lostLines({ added, removed }: Passage): string[] {
  if (removed.text === "") return [];
  const kept = new Set(linesIn(added).map((line) => line.trim()));
  return [...removed.lines].filter((line) => line !== "" && !kept.has(line));
}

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

function isPlaceholder(suspect: Suspect, passage: Passage): boolean {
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
  const isStockPhrase =
    hasEllipsis && namesOld && !/^(?:other|more|same) /.test(words) && (saysKept || NAMES_CODE.test(words));
  if (isStockPhrase && !isProse(passage) && !line.startsWith("*") && !suspect.isQuoted) return true;
  // Vaguer words count only where lines go missing.
  const isBrief = words.split(" ").length <= 5;
  const isVague = hasEllipsis
    ? words === "" || namesOld || saysKept
    : (saysKept && (namesOld || isBrief)) || (namesOld && isBrief && NAMES_CODE.test(words));
  if (!isVague || (isProse(passage) && suspect.isQuoted)) return false;
  const lost = lostLines(passage).length;
  const fresh = linesIn(passage.added).filter((it) => !passage.removed.lines.has(it.trim())).length - 1;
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

function isTruncated(suspect: Suspect, passage: Passage): boolean {
  if (!TRUNCATION.test(withoutStrings(suspect.line).slice(-300))) return false;
  if (suspect.isLast && (passage.isWhole || !isProse(passage))) return true;
  return !suspect.isQuoted && (isCode(passage) || lostLines(passage).length > 1);
}

/** A line of code without its strings. An escape outside them stays, and so does a quote that is never closed. */
const withoutStrings = (line: string): string =>
  line.replace(/(\\.)|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`/g, (_, escaped = '""') => escaped);

// ---- Masks

const MASK =
  /[[<*_({]*(?:REDACTED|MASKED)|[[<*]+(?:[Rr]edacted|masked|hidden|HIDDEN|FILTERED)\b|\*{4,}|(?<!\*)\*{3}(?![\w*])|\u2022{3,}/;
const SECRET_NAME = /pass|pwd|secret|token|key|auth|credential|:\/\//i;

/** Whether a line that is lost had a real value where this one has a mask. */
function hidesValue({ line }: Suspect, passage: Passage): boolean {
  const text = line.trim();
  const { 0: mask = "", index = 0 } = MASK.exec(text) ?? {};
  const lead = text.slice(0, index);
  // Rows of stars also draw boxes and make Markdown bold.
  if (!/[a-z]/i.test(lead) || (!/[a-z]/i.test(mask) && !(SECRET_NAME.test(lead) && /[=:]/.test(lead)))) return false;
  if (!passage.isWhole && !/[=:]/.test(lead)) return false;
  const hasValue = (old: string) => /^["'`]?[^\s"'`]/.test(old.slice(lead.length)) && !MASK.test(old);
  return lostLines(passage).some((old) => old.startsWith(lead) && hasValue(old));
}

// ---- Line numbers

/** "    12→", "12\t", "12 | ", "L12: ", "12:a3|". */
const LINE_NUMBER = /^ *L?(\d+)([:#]\w{2,4}[|:]| ?[|\u2502\u2192\t]|:(?= |\r?$))/;
/** As `cat -n` and agents' readers pad them. "    10|11 =>" is a pattern of two numbers. */
const PADDED_NUMBER = /^(?: *\d+\u2192|(?=[ \d]{6}\D) +\d+[|\t](?!\d)|0\d{4}\|)/;

function isNumbered(suspect: Suspect, passage: Passage): boolean {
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

// ---- The rest

const CLOSING_TAG =
  /<\/((?:[\w|\uff5c]+[:|\uff5c])?(?:content|invoke|parameter|function(?:_calls?)?|tool_(?:calls?|use)|write_to_file|replace_in_file|arg_value|file_text|new_str(?:ing)?|apply_patch|patch))>$|<[|\uff5c](?:tool[\w\u2581]*end|call|im_end)[|\uff5c]>$/;

function isStrayTag(suspect: Suspect, passage: Passage): boolean {
  const { 0: tag, 1: name } = CLOSING_TAG.exec(suspect.line.slice(-80)) ?? [];
  if (tag === undefined || !(suspect.isLast || (/^\s*<\/\S*$/.test(suspect.line) && !suspect.isQuoted))) return false;
  if (name === undefined) return isCode(passage);
  const opening = new RegExp(`<${name.replaceAll("|", "\\|")}[\\s>=]`);
  return !opening.test(passage.added) && (passage.isWhole || !passage.file.matches(opening));
}

function isWrappingFence(suspect: Suspect, passage: Passage): boolean {
  if (isProse(passage) || !/^(?:`{3,}|~{3}) ?[\w+#./:-]*(?: \S+)?$/.test(suspect.line)) return false;
  const { added, isWhole, file } = passage;
  if (suspect.isFirst && /\n(?:`{3,}|~{3})$/.test(added.trimEnd()))
    return isWhole || (isCode(passage) && !file.matches(/```|"""/));
  return isWhole && isCode(passage) && (suspect.isFirst || (suspect.isLast && !suspect.above.includes("```")));
}

function isStrayMarker(suspect: Suspect, passage: Passage): boolean {
  if (/\.(diff|patch)$/.test(passage.path) || /\*\*\* Begin Patch/.test(suspect.above)) return false;
  if (suspect.line.startsWith("@@") && (!isCode(passage) || /^--- /m.test(suspect.above))) return false;
  return !suspect.isQuoted && (passage.isWhole || !passage.file.matches(/\*\*\* \w+ (?:Patch|File)|^@@/m));
}

const hasEscapedIndent = (suspect: Suspect, passage: Passage): boolean =>
  (isCode(passage) || (passage.file.matches(/^\t/m) && !isProse(passage))) &&
  !suspect.isQuoted &&
  !passage.file.matches(/^ *\\t/m);

/** After the end of a statement or before an indented line: "a();\nb();", "def f():\n    pass". */
const ESCAPED_BREAK = /[;{}](?:\\r)?\\n|[\w:,)"](?:\\r)?(?:\\n)+(?: {2,}[\w"}]|\\t)/;

function hasEscapedBreaks(suspect: Suspect, passage: Passage): boolean {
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

const hasPlusOnEachLine = (_: Suspect, passage: Passage): boolean =>
  passage.isWhole && isCode(passage) && /\n\+/.test(passage.added) && !/^[^+\r\n]/m.test(passage.added);

export const RULES: readonly Rule[] = [
  {
    name: "a truncation marker",
    sign: /(?:runcated|RUNCATED|clipped|\d (?:more )?(?:lines|char|bytes|tokens))\b/g,
    confirm: isTruncated,
    help: "the text was cut off when it was read or written; send all of it",
  },
  {
    name: "a placeholder that stands for text that was left out",
    sign: /\.\.\.(?!\w)|\u2026|\b(?:[Rr]est of|[Ee]xisting|[Uu]nchanged|same|omitted|brevity|as before)\b/g,
    confirm: isPlaceholder,
    help: "write those lines out, or leave them in the file by changing only the lines around them",
  },
  {
    name: "a mask in place of a real value",
    sign: /REDACTED|MASKED|HIDDEN|FILTERED|[[<*](?:[Rr]edacted|masked|hidden)|[^*\n]\*\*\*|\u2022\u2022\u2022/g,
    confirm: hidesValue,
    help: "the value was hidden from you and would be lost; change only the other lines",
  },
  {
    name: "a reader's line numbers",
    sign: /^ *L?\d+(?: ?[|\u2502\u2192\t]|[:#])/gm,
    confirm: isNumbered,
    help: "send the lines without their numbers",
  },
  {
    name: "a closing tag of a tool call",
    sign: /<\/(?:[\w|\uff5c]+[:|\uff5c])?(?:content|invoke|param|func|tool_|write_|replace_|arg_|file_|new_|apply_|patch)|<[|\uff5c]/g,
    confirm: isStrayTag,
    help: "remove the tag",
  },
  {
    name: "a Markdown fence around its lines",
    sign: /^(?:```|~~~)/gm,
    confirm: isWrappingFence,
    help: "remove the fence",
  },
  {
    name: 'a marker of the patch with a "+" before it',
    sign: /^(?:\*\*\* (?:End (?:Patch|of File) *$|(?:(?:Add|Update|Delete) File|Move to|Mode): )|@@$)/gm,
    confirm: isStrayMarker,
    help: 'remove the "+" from that line',
  },
  { name: 'a second "+" on each line', sign: /^\+/g, confirm: hasPlusOnEachLine, help: 'start each line with one "+"' },
  {
    name: 'an escape, "\\t", in place of indentation',
    sign: /^[ \t]*\\t/gm,
    confirm: hasEscapedIndent,
    help: "indent with real tabs",
  },
  {
    name: 'escapes, "\\n", in place of line breaks',
    sign: /\\n/g,
    confirm: hasEscapedBreaks,
    help: "send real line breaks",
  },
];
