// The syntax checks. They parse the text that they are given in this process, and start, read and write nothing.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { CheckedFile, Checker, CheckRequest, CheckResult } from "../port.js";
import { errorAt, type Parsed, type Parser } from "./parsed.js";
import { stoppedAtTag } from "./templates.js";

/** `load` runs with the first file in that language, since a parser can take longer to load than a patch to apply. */
function syntaxChecker(name: string, names: RegExp, load: () => Promise<Parser>): Checker {
  async function check({ files, signal }: CheckRequest): Promise<CheckResult> {
    const answers: (Parsed & { path: string })[] = [];
    for (const file of files) {
      // A parser blocks, so the timeout and the host's other work get their turn between files.
      if (answers.length > 0) await nextTurn(undefined, { signal });
      answers.push({ path: file.path, ...(await verdict(await load(), file)) });
    }
    return {
      status: "ok",
      diagnostics: answers.filter((answer) => answer.kind === "error"),
      unchecked: answers.filter((answer) => answer.kind === "unknown"),
    };
  }
  return { name, handles: (path) => names.test(path), start: () => ({ check }) };
}

async function verdict(parse: Parser, file: CheckedFile): Promise<Parsed> {
  try {
    const parsed = await parse(file);
    if (parsed.kind !== "error") return parsed;
    if (stoppedAtTag(file, parsed)) return { kind: "unknown", reason: "it seems to be a template" };
    // What is never closed is noticed after the last line, where there is nothing to show.
    const atEnd = errorAt(file.text, file.text.trimEnd().length, parsed.message);
    return parsed.line > atEnd.line ? atEnd : parsed;
  } catch {
    return { kind: "unknown", reason: "the parser gave up on it" };
  }
}

export const jsonSyntax = syntaxChecker(
  "json",
  /\.(?:jsonc?|code-workspace|code-snippets)$/i,
  async () => (await import("./json.js")).parseJson,
);
export const javascriptSyntax = syntaxChecker(
  "javascript",
  /\.(?:[cm]?js|jsx)$/i,
  async () => (await import("./javascript.js")).parseJavaScript,
);
export const typescriptSyntax = syntaxChecker(
  "typescript",
  /\.(?:[cm]?ts|tsx)$/i,
  async () => (await import("./javascript.js")).parseTypeScript,
);
export const notebookSyntax = syntaxChecker(
  "notebook",
  /\.ipynb$/i,
  async () => (await import("./notebook.js")).parseNotebook,
);
export const pythonSyntax = syntaxChecker(
  "python",
  /\.py[iw]?$/i,
  async () => (await import("./python.js")).parsePython,
);
export const yamlSyntax = syntaxChecker("yaml", /\.ya?ml$/i, async () => (await import("./yaml.js")).parseYaml);
export const tomlSyntax = syntaxChecker("toml", /\.toml$/i, async () => (await import("./toml.js")).parseToml);
export const luaSyntax = syntaxChecker("lua", /\.lua$/i, async () => (await import("./lua.js")).parseLua);

export const syntaxCheckers = (): Checker[] => [
  jsonSyntax,
  javascriptSyntax,
  typescriptSyntax,
  notebookSyntax,
  pythonSyntax,
  yamlSyntax,
  tomlSyntax,
  luaSyntax,
];
