// JSON.parse knows no comments, and for most errors it gives no place.

import { CLEAN, type Parsed } from "./parsed.js";
import type { CheckedFile } from "./port.js";

/** Files whose readers take comments and trailing commas. */
const WITH_COMMENTS = new RegExp(
  `(?:${[
    String.raw`\.jsonc`,
    String.raw`[/.](?:[tj]sconfig|api-extractor)(?:[.-][^/]*)?\.json`,
    String.raw`/\.(?:vscode|devcontainer|zed)/.*\.json`,
    String.raw`/\.?(?:devcontainer|eslintrc|oxlintrc|babelrc|swcrc|jshintrc|markdownlint|cspell|luarc)\.json`,
    String.raw`/(?:deno|turbo|nx|rush|tslint|tsdoc|typedoc|pyrightconfig|language-configuration|babel\.config)\.json`,
    String.raw`/(?:appsettings(?:\.[^/]*)?|launchSettings|coc-settings)\.json`,
  ].join("|")})$`,
  "i",
);

const SPACE = /[ \t\r\n]*/y;
const COMMENT = /\/\/[^\r\n]*|\/\*[\s\S]*?\*\//y;
const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in a string
const STRING_PART = /[^"\\\x00-\x1f]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4}/y;

export function parseJson({ path, text }: CheckedFile): Parsed {
  // What a tsconfig.json extends can have any name.
  const lenient = WITH_COMMENTS.test(path.replaceAll("\\", "/")) || /^[ \t]*"compilerOptions":/m.test(text);
  const scanner = new Scanner(text, lenient);
  const expected = scanner.document();
  if (expected === undefined) return CLEAN;
  const lines = text.slice(0, scanner.at).split(/\r\n?|\n/);
  const column = (lines.at(-1) as string).length + 1;
  return { kind: "error", line: lines.length, column, message: `expected ${expected}` };
}

/** A method that returns text has failed: that is what it expected at `at`. It does not recurse, so any depth is safe. */
class Scanner {
  at = 0;
  private readonly closers: string[] = [];

  constructor(
    private readonly text: string,
    private readonly lenient: boolean,
  ) {}

  document(): string | undefined {
    if (this.lenient && this.atEnd()) return undefined;
    const { closers } = this;
    for (;;) {
      const depth = closers.length;
      const fault = (closers.at(-1) === "}" ? this.key() : undefined) ?? this.valueStart();
      if (fault) return fault;
      if (closers.length > depth) continue;

      // After a value: close what ends here, up to the comma before the next.
      for (;;) {
        const closer = closers.at(-1);
        if (!closer) return this.atEnd() ? undefined : "the end of the file";
        const comma = this.take(",");
        if ((!comma || this.lenient) && this.take(closer)) closers.pop();
        else if (comma) break;
        else return `"," or "${closer}"`;
      }
    }
  }

  private key(): string | undefined {
    if (!this.take('"')) return "a key in double quotes";
    return this.restOfString() ?? (this.take(":") ? undefined : '":"');
  }

  /** Reads a whole value, or opens an array or object that has members. */
  private valueStart(): string | undefined {
    if (this.take('"')) return this.restOfString();
    const closer = this.take("[") ? "]" : this.take("{") ? "}" : undefined;
    if (!closer) return this.match(SCALAR) ? undefined : "a value";
    if (!this.take(closer)) this.closers.push(closer);
    return undefined;
  }

  private restOfString(): string | undefined {
    while (this.match(STRING_PART));
    if (this.text[this.at] !== '"') return this.text[this.at] === "\\" ? "a valid escape" : "a closing quote";
    this.at++;
    return undefined;
  }

  private take(character: string): boolean {
    if (this.atEnd() || this.text[this.at] !== character) return false;
    this.at++;
    return true;
  }

  /** Skips what means nothing. */
  private atEnd(): boolean {
    do this.match(SPACE);
    while (this.lenient && this.match(COMMENT));
    return this.at === this.text.length;
  }

  private match(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }
}
