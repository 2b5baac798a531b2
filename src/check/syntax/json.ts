import { type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { CLEAN, errorAt, type Parsed, type Parser } from "./parsed.js";

const anyOf = (...names: string[]) => new RegExp(`(?:${names.join("|")})$`, "i");

/** Files whose readers take comments and trailing commas. */
const LENIENT = anyOf(
  String.raw`\.(?:jsonc|code-workspace|code-snippets)`,
  String.raw`[/.](?:[tj]sconfig|api-extractor)(?:[.-][^/]*)?\.json`,
  String.raw`/(?:\.vscode|\.devcontainer|\.?zed|User)/.*\.json`,
  String.raw`/\.?(?:devcontainer|eslintrc|oxlintrc|babelrc|swcrc|jshintrc|markdownlint|cspell|luarc)\.json`,
  String.raw`/(?:deno|turbo|nx|rush|tslint|tsdoc|typedoc|pyrightconfig|language-configuration|babel\.config)\.json`,
  String.raw`/(?:appsettings(?:\.[^/]*)?|launchSettings|coc-settings|opencode|wrangler|[^/]*color-theme)\.json`,
);

/** Files whose readers are known to refuse comments. */
const STRICT = anyOf(String.raw`/(?:package|package-lock|composer|patchgate)\.json`, String.raw`\.ipynb`);

const MESSAGES: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: "unexpected text",
  PropertyNameExpected: "expected a key in double quotes",
  ValueExpected: "expected a value",
  ColonExpected: 'expected ":"',
  CommaExpected: 'expected ","',
  CloseBraceExpected: 'expected "}"',
  CloseBracketExpected: 'expected "]"',
  EndOfFileExpected: "expected the end of the file",
  InvalidCommentToken: "comments are not allowed here",
  UnexpectedEndOfComment: "the comment is never closed",
  UnexpectedEndOfString: "expected a closing quote",
  InvalidUnicode: "invalid escape",
  InvalidEscapeCharacter: "invalid escape",
  InvalidCharacter: "a control character in a string must be escaped",
};

export const parseJson: Parser = ({ path, text }) => {
  // Much faster, but it knows no comments, and for most errors it gives no place.
  if (isJson(text)) return CLEAN;
  const name = path.replaceAll("\\", "/");
  if (STRICT.test(name)) return firstError(text, false);
  // What a tsconfig.json extends can have any name.
  if (LENIENT.test(name) || /^[ \t]*"compilerOptions":/m.test(text)) return firstError(text, true);
  if (!hasComments(text)) return firstError(text, false);

  const parsed = firstError(text, true);
  return parsed.kind === "clean"
    ? { kind: "unknown", reason: "it has comments, which not every reader accepts" }
    : parsed;
};

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function errorsIn(text: string, lenient: boolean): ParseError[] {
  const errors: ParseError[] = [];
  parseTree(text, errors, { disallowComments: !lenient, allowTrailingComma: lenient, allowEmptyContent: lenient });
  return errors;
}

const hasComments = (text: string): boolean =>
  errorsIn(text, false).some(({ error }) => printParseErrorCode(error) === "InvalidCommentToken");

function firstError(text: string, lenient: boolean): Parsed {
  const [first] = errorsIn(text, lenient);
  return first ? errorAt(text, first.offset, MESSAGES[printParseErrorCode(first.error)] ?? "invalid number") : CLEAN;
}
