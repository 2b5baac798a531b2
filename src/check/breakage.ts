// Which files a patch breaks, for the syntax gate and the quiet check.
import { shownPath } from "../fs/paths.js";
import type { Problem } from "../problem.js";
import { clip } from "../text/words.js";
import { type PlanFiles, TOO_LARGE } from "./files.js";
import type { Checker, Diagnostic, Unchecked } from "./port.js";
import { type CheckContext, hasAnswer, runChecker } from "./run.js";
import { WITHHELD } from "./screen.js";
import { oneLine } from "./summary.js";

export interface Breakage {
  readonly name: string;
  /** One for each file that is new or parsed before, and does not parse now. */
  readonly errors: readonly Diagnostic[];
  /** Files in the checker's language that could not be judged. */
  readonly unchecked: readonly Unchecked[];
}

/** A parser stops at its first error, so a file that was broken before never counts: mending one error reveals the next. */
export async function breakage(checker: Checker, files: PlanFiles, context: CheckContext): Promise<Breakage> {
  const { name } = checker;
  const { cwd } = files.plan;
  const run = (stage: "before" | "after", paths: readonly string[]) => {
    const given = paths.flatMap((path) => (checker.handles(path, cwd) && files.at(path, stage)) || []);
    if (given.length === 0) return { status: "ok", diagnostics: [], unchecked: [] } as const;
    return runChecker(checker, { stage, files: given }, context);
  };
  const paths = files.remaining().filter((path) => checker.handles(path, cwd));
  const allUnchecked = (reason: string) => ({ name, errors: [], unchecked: paths.map((path) => ({ path, reason })) });

  const after = await run("after", paths);
  if (!hasAnswer(after)) return allUnchecked(after.reason);
  const originOf = ({ path }: Diagnostic) => files.originOf(path as string);
  const before = await run("before", after.diagnostics.map(originOf));
  if (!hasAnswer(before)) return allUnchecked(before.reason);

  const broken = new Set(before.diagnostics.map(({ path }) => path));
  const large = paths.filter((path) => !files.has(path, "after")).map((path) => ({ path, reason: TOO_LARGE }));
  const errors = after.diagnostics.filter((error) => !broken.has(originOf(error)));
  return { name, errors, unchecked: [...(after.unchecked ?? []), ...large] };
}

export function refusal(error: Diagnostic, files: PlanFiles): Problem {
  const canonical = error.path as string;
  const path = shownPath(files.plan.cwd, canonical);
  return {
    code: "new-syntax-error",
    path,
    message: `the patch would leave a syntax error in ${path}`,
    evidence: files.mayQuote(canonical) ? evidence(error, files.at(canonical, "after")?.text ?? "") : [WITHHELD],
    help: "correct the patch and resend all of it",
  };
}

/** The planned text is nowhere to be read, so the line is quoted. */
function evidence({ line, column = 1, message }: Diagnostic, text: string): string[] {
  const source = line === undefined ? undefined : text.split(/\r\n?|\n/, line)[line - 1];
  const quoted = source?.trim() ? [`line ${line} would be | ${clip(source, column - 1)}`] : [];
  return [`${line === undefined ? "" : `line ${line}: `}${oneLine(message)}`, ...quoted];
}
