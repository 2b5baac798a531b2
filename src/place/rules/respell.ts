// What a removed line and an added one share was not meant to change, so it keeps the file's spelling.
import { diffArrays } from "diff";
import { ALIKE, likeness, MAX_COMPARED, wordsOf } from "../search/spelling.js";
import type { Row } from "../target.js";

/** A line that the patch spells as `text`, and the file as `found`. */
export interface Spelling extends Pick<Row, "text"> {
  readonly found: string;
}

/** Tokens from `from` up to `to` give way to `text`. */
interface Replacement {
  from: number;
  to: number;
  text: string;
}

/** Lines that differ in more tokens than this are not versions of each other. */
const MAX_DIFFERENCES = 200;
/** An added line is compared with this many removed ones, so that large chunks stay linear. */
export const MAX_PARTNERS = 40;

const tokensOf = (text: string): string[] => text.match(/\w+|\s+|./gsu) ?? [];

function replacements(old: string[], changed: string): Replacement[] | undefined {
  const found: Replacement[] = [];
  let at = 0;
  const parts = diffArrays(old, tokensOf(changed), { maxEditLength: MAX_DIFFERENCES });
  for (const { added, removed, value } of parts ?? []) {
    if ((added || removed) && found.at(-1)?.to !== at) found.push({ from: at, to: at, text: "" });
    if (!added) at += value.length;
    const open = found.at(-1) as Replacement;
    if (added) open.text += value.join("");
    if (removed) open.to = at;
  }
  return parts && found;
}

/**
 * An added line, with the file's spelling of what it shares with the likest of the removed lines. It is a three-way merge:
 *
 *     removed  "Late," at nine      file    “Late,” at nine
 *     added    "Late," at ten       result  “Late,” at ten
 *
 * `fresh` is the text that comes from the added line alone.
 */
export function respell(added: string, removed: readonly Spelling[]): { text: string; fresh: string } {
  const words = wordsOf(added);
  const scores = removed.map(({ text }) => (text.length > MAX_COMPARED ? 0 : likeness(words, wordsOf(text))));
  const partner = removed[scores.indexOf(Math.max(ALIKE, ...scores))];
  const old = tokensOf(partner?.text.trim() ?? "");
  const [meant, spelled] = [added, partner?.found].map((it) => partner && it && replacements(old, it.trim()));
  if (!meant || !spelled) return { text: added, fresh: added };

  const meets = (a: Replacement, b: Replacement) =>
    (a.from < b.to && b.from < a.to) || (a.from === b.from && (a.to === b.to || b.from === b.to) && a.from === a.to);
  const lost = spelled.filter((it) =>
    meant.some((edit) => meets(edit, it) || (it.from === it.to && edit.from <= it.from && it.from < edit.to)),
  );
  let [text, at] = ["", 0];
  for (const edit of [...meant, ...spelled.filter((it) => !lost.includes(it))].sort(
    (a, b) => a.from - b.from || a.to - b.to,
  )) {
    text += old.slice(at, edit.from).join("") + edit.text;
    at = edit.to;
  }
  const fresh = meant.map((it) => it.text).concat(lost.flatMap(({ from, to }) => old.slice(from, to)));
  return { text: added.replace(added.trim(), () => text + old.slice(at).join("")), fresh: fresh.join(" ") };
}
