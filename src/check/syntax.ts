import { orUnavailable } from "./child.js";
import { parseJavaScript } from "./javascript.js";
import { parseJson } from "./json.js";
import { parseLua } from "./lua.js";
import type { Parsed } from "./parsed.js";
import type { CheckedFile, Checker, CheckResult } from "./port.js";
import { parsePython } from "./python.js";

/** Answers for each file, in order. */
type Parser = (files: readonly CheckedFile[], signal: AbortSignal) => Promise<readonly Parsed[]>;

const oneByOne =
  (parse: (file: CheckedFile, signal: AbortSignal) => Parsed | Promise<Parsed>): Parser =>
  async (files, signal) => {
    const answers: Parsed[] = [];
    for (const file of files) answers.push(await parse(file, signal));
    return answers;
  };

function syntaxChecker(name: string, names: RegExp, parse: Parser): Checker {
  async function check(files: readonly CheckedFile[], signal: AbortSignal): Promise<CheckResult> {
    const parsed = files.length > 0 ? await parse(files, signal) : [];
    const answers = files.map(({ path }, index) => ({ path, ...(parsed[index] as Parsed) }));
    return {
      status: "ok",
      diagnostics: answers.filter((answer) => answer.kind === "error"),
      unchecked: answers.filter((answer) => answer.kind === "unknown"),
    };
  }
  return {
    name,
    handles: (path) => names.test(path),
    start: () => ({ check: ({ files, signal }) => orUnavailable(check(files, signal)) }),
  };
}

export const jsonSyntax: Checker = syntaxChecker("json", /\.jsonc?$/i, oneByOne(parseJson));
export const javascriptSyntax: Checker = syntaxChecker("javascript", /\.[cm]?js$/i, parseJavaScript);
export const pythonSyntax: Checker = syntaxChecker("python", /\.py[iw]?$/i, parsePython);
export const luaSyntax: Checker = syntaxChecker("lua", /\.lua$/i, oneByOne(parseLua));

/** All four. They parse the text that they are given, and neither run it nor read or write a file. */
export const syntaxCheckers = (): Checker[] => [jsonSyntax, javascriptSyntax, pythonSyntax, luaSyntax];
