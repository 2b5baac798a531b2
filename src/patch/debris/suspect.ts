import type { Passage } from "./passage.js";

/** More than a model writes in one answer. Of a longer passage only this much of the end is examined. */
export const MAX_EXAMINED = 256 * 1024;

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
    return this.text.slice(Math.max(0, this.start - MAX_EXAMINED), this.start);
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
      [/(?<!\\)`/g, /"""/g, /'''/g].some(isOpen) ||
      above.lastIndexOf('r#"') > above.lastIndexOf('"#') ||
      above.lastIndexOf('R"(') > above.lastIndexOf(')"') ||
      /\\\r?\n$/.test(above.slice(-3)) ||
      (heredoc !== undefined && !above.includes(heredoc[1] as string, heredoc.index + heredoc[0].length))
    );
  }
}

/** Documents, and records of programs' output. Either may show any of these things as an example. */
const PROSE =
  /(\.(md[cx]?|markdown|[qr]md|rst|te?xt|adoc|org|pod|tex|log|out|snap|stderr|stdout|golden|expected|diff|patch|prompt|\w*rules)|(^|[\\/])(readme|changelog|changes|news|notes|todo))(\.(j2|jinja2?|tm?pl|hbs|in))?$/i;
/** Programs and their settings, as opposed to data and to typesetting, where "1|a" and "\title" are ordinary. */
const CODE =
  /(\.([cm]?[jt]sx?|pyi?|go|rs|java|kts?|scala|swift|dart|cs|[ch](pp|c|xx)?|mm?|rb|php|p[lm]|lua|r|exs?|zig|(ba|z)?sh|ps1|sql|s?css|less|html?|xml|vue|svelte|jsonc?|ya?ml|toml|ini|cfg|conf|env|tf|gradle|proto|mk)|(make|docker)file)$/i;

export const isProse = ({ path }: Passage): boolean => PROSE.test(path);
export const isCode = ({ path }: Passage): boolean => CODE.test(path);
export const linesIn = (text: string): string[] => text.split("\n").filter((line) => line.trim() !== "");

const differences = new WeakMap<Passage, { lost: string[]; fresh: string[] }>();

/** The lines that the passage removes and does not bring back, and those that it brings anew. */
export function differenceOf(passage: Passage): { lost: string[]; fresh: string[] } {
  const { added, removed } = passage;
  const known = differences.get(passage);
  if (known || removed.text === "") return known ?? { lost: [], fresh: [] };
  const kept = new Set(linesIn(added).map((line) => line.trim()));
  const lost = [...removed.lines].filter((line) => line !== "" && !kept.has(line));
  const difference = { lost, fresh: [...kept.difference(removed.lines)] };
  differences.set(passage, difference);
  return difference;
}

/** A line of code without its strings. An escape outside them stays, and so does a quote that is never closed. */
export const withoutStrings = (line: string): string =>
  line.replace(/(\\.)|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`/g, (_, escaped = '""') => escaped);
