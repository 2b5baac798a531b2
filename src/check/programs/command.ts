import fs from "node:fs";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { CommandSpec } from "../../policy/policy.js";
import type { Checker, CheckRequest, CheckResult, Diagnostic } from "../port.js";
import { orUnavailable, runToEnd } from "./child.js";
import { externalChecker } from "./external.js";

export type CommandOptions = Omit<CommandSpec, "type">;

const FILES = "{files}";
const MAX_LINE_LENGTH = 4000;
/** "path:line:column: message" or "path(line,column): message". The column may be missing. */
const LOCATED = /^(.+?)(?::(\d+)(?::(\d+))?(?::| -)|\((\d+)(?:,(\d+))?\):) *(\S.*)/;
/** Among located errors, other lines are mostly excerpts and totals. These say that the rest went unchecked. */
const FATAL = /^(?:fatal|panic|traceback|internal error)\b/i;
const NOT_AN_ERROR = /^(?:warning|note|info|information|hint)\b/i;

/** Runs a program in the workspace, without a shell. Exit code 0 means no errors. */
export function commandChecker(options: CommandOptions): Checker {
  return externalChecker({ ...options, type: "command" }, (cwd) => ({
    check: (request) => orUnavailable(run(options.command, cwd, request)),
  }));
}

async function run(command: readonly string[], cwd: string, { files, signal }: CheckRequest): Promise<CheckResult> {
  if (command.includes(FILES) && files.length === 0) return { status: "ok", diagnostics: [] };
  // Absolute paths, so that no name can pass for an option, such as "-rf", or for a file of options, such as "@args".
  const argv = command.flatMap((word) => (word === FILES ? files.map(({ path }) => path) : word));
  const { code, stdout, stderr, ending } = await runToEnd(argv, cwd, signal);
  if (code === 0) return { status: "ok", diagnostics: [] };

  const lines = `${stdout}\n${stderr}`
    .split(/[\r\n]+/)
    .map((line) => stripVTControlCharacters(line.slice(0, MAX_LINE_LENGTH)).trim())
    .filter(Boolean);
  const located = lines.flatMap((line) => locatedError(line, cwd) ?? []);
  // A failure in a form that is not understood is still a failure.
  const unlocated = located.length > 0 ? lines.filter((line) => FATAL.test(line)) : [ending, ...lines];
  return { status: "ok", diagnostics: [...located, ...unlocated.map((message) => ({ message }))] };
}

function locatedError(text: string, cwd: string): Diagnostic | undefined {
  const [, name, line1, column1, line2, column2, message] = LOCATED.exec(text) ?? [];
  if (name === undefined || message === undefined || NOT_AN_ERROR.test(message)) return undefined;
  const path = resolve(cwd, name);
  if (!fs.existsSync(path)) return undefined;
  const column = column1 ?? column2;
  return {
    path,
    line: Number(line1 ?? line2),
    column: column === undefined ? undefined : Number(column),
    message: message.replace(/^error:? +/i, ""),
  };
}
