// V8 compiles the text, and nothing calls the result.
import { compileFunction } from "node:vm";
import { neutralPlace, runToEnd, Unavailable } from "./child.js";
import { CLEAN, GAVE_UP, type Parsed, type ParseError } from "./parsed.js";
import type { CheckedFile } from "./port.js";

const COMMONJS_NAMES = ["exports", "require", "module", "__filename", "__dirname"];

const COMPILE_MODULES = `
  const texts = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
  const compiles = (text) => { try { return Boolean(new (require("node:vm").SourceTextModule)(text)); } catch { return false; } };
  process.stdout.write(JSON.stringify(texts.map(compiles)));`;

/** A bundler may read a .js file either way, whatever package.json says, so either will do. */
export async function parseJavaScript(files: readonly CheckedFile[], signal: AbortSignal): Promise<Parsed[]> {
  const readings = files.map(({ path, text }) => ({
    path,
    text,
    answers: /\.mjs$/i.test(path) ? [] : [asCommonJs(text)],
  }));
  const modules = readings.filter(({ path, answers }) => !/\.cjs$/i.test(path) && answers[0] !== CLEAN);
  const compiled = await compileAsModules(
    modules.map(({ text }) => text),
    signal,
  );
  for (const [index, { text, answers }] of modules.entries())
    answers.push(compiled[index] ? CLEAN : await moduleError(text, signal));
  return readings.map(({ text, answers }) => verdict(answers, text));
}

function verdict(answers: Parsed[], text: string): Parsed {
  if (answers.includes(CLEAN)) return CLEAN;
  if (!answers.every((answer) => answer.kind === "error")) return GAVE_UP;

  // The reading that got further is the one that was meant.
  const error = answers.sort((a, b) => (a.line ?? 0) - (b.line ?? 0) || columnOrder(a, b)).at(-1) as ParseError;
  const dialect = dialectAt(error, text);
  return dialect ? { kind: "unknown", reason: `it seems to use ${dialect}, which Node cannot parse` } : error;
}

/** Node gives no column far along a line. */
const columnOrder = (a: ParseError, b: ParseError): number => (a.column ?? 1e9) - (b.column ?? 1e9);

function asCommonJs(text: string): Parsed {
  try {
    compileFunction(text, COMMONJS_NAMES, { filename: "[stdin]" });
    return CLEAN;
  } catch (error) {
    return errorIn((error as Error).stack ?? "");
  }
}

/** Which of them compile. That takes a flag, and so a process of its own: one for all of them. */
async function compileAsModules(texts: readonly string[], signal: AbortSignal): Promise<boolean[]> {
  if (texts.length === 0) return [];
  const argv = [process.execPath, "--experimental-vm-modules", "--input-type=commonjs", "--eval", COMPILE_MODULES];
  const { code, stdout, ending } = await runToEnd(argv, neutralPlace(), JSON.stringify(texts), signal);
  if (code !== 0) throw new Unavailable(ending);
  return JSON.parse(stdout);
}

/** Only --check tells where a module's error is. */
async function moduleError(text: string, signal: AbortSignal): Promise<Parsed> {
  const argv = [process.execPath, "--no-warnings", "--input-type=module", "--check"];
  const { code, stderr } = await runToEnd(argv, neutralPlace(), text, signal);
  return code === 0 ? CLEAN : errorIn(stderr);
}

/** Node prints "[stdin]:LINE", the source line, carets under the fault, and then the error. */
function errorIn(report: string): Parsed {
  const [, line, rest = ""] = /^\[stdin\]:(\d+)\r?\n[^\n]*\n([\s\S]*)/m.exec(report) ?? [];
  const message = /^SyntaxError: (.*)/m.exec(rest)?.[1];
  if (message === undefined) return GAVE_UP;
  const indent = /^([ \t]*)\^/.exec(rest)?.[1];
  return { kind: "error", line: Number(line), column: indent === undefined ? undefined : indent.length + 1, message };
}

/** What a compiler would take, if that is where V8 stopped. Nothing is then known about the rest of the file. */
function dialectAt({ line = 1, column = 1, message }: ParseError, text: string): string | undefined {
  const rest = text.split(/\r\n?|[\n\u2028\u2029]/, line)[line - 1]?.slice(column - 1) ?? "";
  if (message === "Unexpected token '<'" && /<(?:[\p{L}_$>]|$)/u.test(rest)) return "JSX";
  if (/^@[\p{L}_$(]/u.test(rest)) return "decorators";
  return /^[ \t/*]*@(?:no)?flow\b/m.test(text.slice(0, 2000)) ? "Flow" : undefined;
}
