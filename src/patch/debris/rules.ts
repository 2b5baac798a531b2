// A false alarm costs a retry, so each rule has two steps: a quick sign, then a test of the line in its surroundings.
// A line that the file already has is never debris.
import { hasEscapedBreaks, hasEscapedIndent } from "./escapes.js";
import { hidesValue, isPlaceholder, isTruncated } from "./omissions.js";
import type { Passage } from "./passage.js";
import type { Suspect } from "./suspect.js";
import { hasPlusOnEachLine, isListItem, isNumbered, isStrayMarker, isStrayTag, isWrappingFence } from "./wrapping.js";

interface Rule {
  readonly name: string;
  /** Global. It matches within the line. */
  readonly sign: RegExp;
  confirm(suspect: Suspect, passage: Passage): boolean;
  readonly help: string;
}

export const RULES: readonly Rule[] = [
  {
    name: "a truncation marker",
    sign: /(?:runcated|RUNCATED|clipped|(?:Showing|more|\d) (?:lines|char\w*|bytes|tokens))\b/g,
    confirm: isTruncated,
    help: "the text was cut off when it was read or written; send all of it",
  },
  {
    name: "a placeholder that stands for text that was left out",
    sign: /\.\.\.(?!\w)|\u2026|\b(?:[Rr]est of|[Ee]xisting|[Pp]revious|[Oo]riginal|[Uu]n(?:changed|touched)|[Ss]ame|omitted|brevity|as before)\b/g,
    confirm: isPlaceholder,
    help: "write those lines out, or leave them in the file by changing only the lines around them",
  },
  {
    name: "a mask in place of a real value",
    sign: /REDACTED|MASKED|HIDDEN|FILTERED|[Rr]edacted|[[<*](?:masked|hidden)|x{8}|\w\.\.\.\w|[^*\n]\*\*\*|\u2022\u2022\u2022/g,
    confirm: hidesValue,
    help: "the value was hidden from you and would be lost; change only the other lines",
  },
  {
    name: "a reader's line numbers",
    sign: /^ *L?\d+[ |\u2502\u2192\t:#.]/gm,
    confirm: isNumbered,
    help: "send the lines without their numbers",
  },
  {
    name: "a closing tag of a tool call",
    sign: /<\/(?:[\w|\uff5c]+[:|\uff5c])?(?:content|invoke|param|func|tool_|write_|replace_|arg_|file_|new_|apply_|patch)|<[|\uff5c]|^<\//gm,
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
    sign: /^(?:\*\*\* ?(?:End (?:Patch|of File) *$|(?:(?:Add|Update|Delete) File|Move to|Mode): )|@@(?: [a-z]|$))/gm,
    confirm: isStrayMarker,
    help: 'remove the "+" from that line',
  },
  { name: 'a second "+" on each line', sign: /^\+/g, confirm: hasPlusOnEachLine, help: 'start each line with one "+"' },
  {
    name: 'an item of its list without the "+" that marks it',
    sign: /^ \S/gm,
    confirm: isListItem,
    help: 'the first character of each line belongs to the patch: write " + item" to keep an item, and "++ item" to add one',
  },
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
