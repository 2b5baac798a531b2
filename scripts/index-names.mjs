// Files each guarded name under a word that every path which matches it must hold. A path is then tried only against the
// names of its own words, which are usually none: to compile them all takes longer than to apply a patch.
import { expand } from "brace-expansion";

/** The runs of letters and digits that no wildcard can lengthen, as "csv" in `*accesskeys.csv`. */
function wordsOf(spelling) {
  const words = spelling.replaceAll("**/", "/").match(/(?<![a-z\d*])[a-z\d]+(?![a-z\d*])/g);
  if (!words && !spelling.startsWith("~/.")) throw new Error(`the guarded name ${spelling} needs a whole word`);
  return words ?? ["~/."];
}

/** By a name's rarest word, its number and its next rarest: [["pgpass", "212 ,213 conf"]]. */
export function indexNames(listed) {
  const spellings = listed.flatMap(({ name }, number) => expand(name).map((it) => ({ number, words: wordsOf(it) })));
  // A word that many names hold, such as "config", is in many ordinary paths too.
  const counts = new Map();
  for (const { words } of spellings) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  const index = new Map();
  for (const { number, words } of spellings) {
    const [word, other = ""] = words.toSorted((a, b) => counts.get(a) - counts.get(b) || b.length - a.length);
    index.set(word, (index.get(word) ?? new Set()).add(`${number} ${other}`));
  }
  return [...index].map(([word, entries]) => [word, [...entries].join()]);
}
