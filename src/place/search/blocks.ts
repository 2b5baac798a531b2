// The structure that placement sees. It comes from indentation, brackets and headings, so it is the same for every language.
import type { Lines } from "../../text/lines.js";

/** `done` and `endif` close a block. `done()`, `end = 3` and `endpoint` do not. */
const CLOSER =
  /^\s*(?:[)\]}]|<\/|\/>|(?:end|fi|done|esac)\b(?!\s*[(=:[])|end(?:if|for|foreach|while|switch|case|def|function|macro|module)\b)/i;
/** An INI or TOML section, or a Markdown heading. */
export const HEADING = /^(?:\[(?=.*\]\s*$)|#+(?= ))/;
/** The delimiters of strings that span lines. What lies between them may stand at any depth. */
const LONG_QUOTE = /"""|'''|`/g;
/** A statement or a decorator is part of a definition, and no definition itself. */
const STATEMENT = /^\s*(?:@|(?:if|else|elif|for|while|with|try|except|catch|finally|switch|case|return)\b)/;
/** Looking further for the next definition would cost too much in a file that has none. */
const MAX_REACH_SCAN = 1000;
/** Enough of a line to see what kind it is. */
const MAX_READ = 500;

const headOf = (file: Lines, line: number): string =>
  file.bytes.toString("latin1", file.start(line), Math.min(file.end(line), file.start(line) + MAX_READ));

export const closes = (file: Lines, line: number): boolean => CLOSER.test(headOf(file, line));

/** The "[" or the "#" signs of a heading. A single "#" starts a comment, unless blank lines set it apart. */
export function headingOf(file: Lines, line: number): string | undefined {
  const signs = HEADING.exec(headOf(file, line))?.[0];
  const isApart = () => [line - 1, line + 1].every((it) => it < 0 || (it < file.count && file.isBlank(it)));
  return signs !== "#" || isApart() ? signs : undefined;
}

export const depthOf = (file: Lines, line: number): number => file.textStart(line) - file.start(line);

export function nextFilled(file: Lines, after: number): number {
  let line = after + 1;
  while (line < file.count && file.isBlank(line)) line++;
  return line;
}

/** -1 if there is none. */
export function previousFilled(file: Lines, before: number): number {
  let line = before - 1;
  while (line >= 0 && file.isBlank(line)) line--;
  return line;
}

export class Blocks {
  private readonly ends = new Map<number, number>();
  private readonly reaches = new Map<number, number>();

  constructor(private readonly file: Lines) {}

  opens(line: number): boolean {
    return this.isHeading(line) || this.nests(line);
  }

  /** Whether deeper lines, or a "{" on a line of its own, come next. */
  nests(line: number): boolean {
    const { file } = this;
    const next = nextFilled(file, line);
    return next < file.count && (depthOf(file, next) > depthOf(file, line) || headOf(this.file, next).trim() === "{");
  }

  isHeading(line: number): boolean {
    return headingOf(this.file, line) !== undefined;
  }

  /** The line after the block that this line opens. A line that opens nothing is a block by itself. */
  end(opener: number): number {
    return this.ends.getOrInsertComputed(opener, () => this.findEnd(opener));
  }

  /** Where the next definition beside or outside this line starts. Up to there, a line may still be known by this one. */
  reach(opener: number): number {
    return this.reaches.getOrInsertComputed(opener, () => this.findReach(opener));
  }

  private findEnd(opener: number): number {
    const { file } = this;
    const heading = headingOf(file, opener);
    if (!heading && !this.nests(opener)) return opener + 1;
    const depth = depthOf(file, opener);
    let braced = false;
    // Strings are counted only where a line would end the block, since most lines do not.
    let [counted, quoted] = [opener, false];
    for (let line = opener, last = opener; ; last = line) {
      line = nextFilled(file, line);
      if (line >= file.count) return heading ? file.count : last + 1;
      if (depthOf(file, last) <= depth) braced ||= headOf(file, last).trimEnd().endsWith("{");
      if (depthOf(file, line) > depth) continue;
      const text = headOf(file, line);
      if (heading && !heading.startsWith(headingOf(file, line) ?? " ")) continue;
      const quotes = file.bytes.toString("latin1", file.start(counted), file.start(line)).match(LONG_QUOTE);
      [counted, quoted] = [line, quoted !== ((quotes?.length ?? 0) % 2 === 1)];
      if (quoted) continue;
      if (heading) return line;
      // A "{" on its own line, the ") {" after a long signature and "} else {" all carry the block on.
      if (/^\s*[{)\]}]/.test(text) && depthOf(file, line) === depth && this.nests(line)) continue;
      if (CLOSER.test(text)) return depthOf(file, line) === depth ? line + 1 : last + 1;
      // Between braces, a label or a heredoc may stand flush left.
      if (!braced) return last + 1;
    }
  }

  private findReach(opener: number): number {
    const { file } = this;
    const end = this.end(opener);
    if (this.isHeading(opener)) return end;
    const [depth, text] = [depthOf(file, opener), headOf(file, opener)];
    for (
      let line = nextFilled(file, end - 1);
      line < Math.min(file.count, end + MAX_REACH_SCAN);
      line = nextFilled(file, line)
    ) {
      if (depthOf(file, line) > depth) continue;
      if (this.isHeading(line)) return line;
      if (!this.nests(line) || closes(file, line)) continue;
      if (depthOf(file, line) < depth || areAlike(text, headOf(file, line))) return line;
    }
    return file.count;
  }
}

/** Definitions of one kind start with the same word, as `def` does, or end with the same sign, as `{`. */
function areAlike(a: string, b: string): boolean {
  const same = (pattern: RegExp) => pattern.test(a) && pattern.exec(a)?.[1] === pattern.exec(b)?.[1];
  return !STATEMENT.test(a) && !STATEMENT.test(b) && (same(/^\s*(\w+)/) || same(/([^\w\s])\s*$/));
}
