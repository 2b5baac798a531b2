// From what the checkers found to what a model is told.

import { shownPath } from "../fs/paths.js";
import type { CheckerReport, Diagnostics, FileErrors, ReportedError } from "../report/diagnostics.js";
import type { Context } from "../workspace/context.js";
import { type PlanFiles, TOO_LARGE } from "./files.js";
import { newErrors } from "./novelty.js";
import type { Diagnostic, Unchecked } from "./port.js";
import { hasAnswer, type RunResult } from "./run.js";
import { mayQuoteFile, mayQuoteText, namesGuardedFile, WITHHELD } from "./screen.js";

const MAX_ERRORS_PER_FILE = 20;
const MAX_OTHER_FILES = 5;
const MAX_CHARACTERS = 400;
const WORST_FIRST = ["timeout", "unavailable", "unconfirmed"] as const;

export interface CheckerRun {
  readonly name: string;
  /** Whether it may have read more than the files that it was given. */
  readonly readsDisk: boolean;
  /** The patch's paths that it handles. */
  readonly paths: readonly string[];
  readonly before: RunResult | undefined;
  readonly after: RunResult;
}

interface Found extends Diagnostic {
  readonly checker: string;
  readonly isNew: boolean | undefined;
}

export async function summarise(
  runs: readonly CheckerRun[],
  files: PlanFiles,
  workspace: Context,
): Promise<Diagnostics> {
  const found = runs.flatMap((run) => foundBy(run, files));
  const mayLeak = found.length > 0 && runs.some(({ readsDisk }) => readsDisk);
  const mask = mayLeak ? (await import("./secret-words.js")).secretMask(found, workspace) : undefined;
  // What concerns no one file is listed under the workspace itself.
  const byPath = Map.groupBy(found, (error) => error.path ?? workspace.cwd);
  const first = [...files.changes.keys(), workspace.cwd].filter((path) => byPath.has(path));
  const others = newFirst(
    [...byPath.keys()].filter((path) => path !== workspace.cwd && !files.changes.has(path)),
    (path) => byPath.get(path)?.some(({ isNew }) => isNew),
  );
  const listed = [...first, ...others.slice(0, MAX_OTHER_FILES)];

  const checkers = await Promise.all(runs.map((run) => checkerReport(run, files, workspace)));
  const unchecked = uncheckedFiles(runs, files);
  const handled = new Set(runs.flatMap(({ paths }) => paths));
  const skipped = runs.length === 0 || unchecked.some(({ path }) => handled.has(path));
  const statuses = [...checkers.map(({ status }) => status), ...(skipped ? ["unavailable"] : [])];
  return {
    status: WORST_FIRST.find((status) => statuses.includes(status)) ?? "ok",
    checkers,
    errorCount: found.length,
    files: await Promise.all(listed.map((path) => fileErrors(path, byPath.get(path) ?? [], files, workspace, mask))),
    omittedFiles: byPath.size - listed.length,
    unchecked: unchecked.map(({ path, reason }) => ({ path: shownPath(workspace.cwd, path), reason })),
  };
}

function foundBy({ name, before, after }: CheckerRun, files: PlanFiles): Found[] {
  if (!hasAnswer(after)) return [];
  const known = hasAnswer(before) ? before : undefined;
  const fresh = known && newErrors(known.diagnostics, after.diagnostics, files);
  const unknown = new Set(known?.unchecked?.map(({ path }) => path));
  return after.diagnostics.map((error) => ({
    ...error,
    checker: name,
    isNew: error.path && unknown.has(files.originOf(error.path)) ? undefined : fresh?.has(error),
  }));
}

/** So that a limit drops the old ones. */
function newFirst<T>(items: readonly T[], isNew: (item: T) => boolean | undefined): T[] {
  return [...items.filter(isNew), ...items.filter((item) => !isNew(item))];
}

async function fileErrors(
  path: string,
  all: readonly Found[],
  files: PlanFiles,
  workspace: Context,
  mask = ({ message }: Diagnostic) => message,
): Promise<FileErrors> {
  const kept = new Set(newFirst(all, ({ isNew }) => isNew).slice(0, MAX_ERRORS_PER_FILE));
  const shown = all.filter((error) => kept.has(error)).sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const textOf = (errors: readonly Found[]) => errors.map(({ message }) => message).join("\n");
  const quotable =
    path === workspace.cwd
      ? await mayQuoteText(textOf(all), files, workspace)
      : (await mayQuoteFile(path, files, workspace)) && !(await namesGuardedFile(textOf(shown), files, workspace));
  // One line says all that can be said of a file that may not be quoted.
  const errors = quotable
    ? shown.map((error) => reported({ ...error, message: mask(error) }))
    : [...kept].slice(0, 1).map(withheld);
  return {
    path: shownPath(workspace.cwd, path),
    touched: files.changes.has(path),
    errors,
    omitted: all.length - errors.length,
  };
}

function reported({ checker, line, column, message, code, isNew }: Found): ReportedError {
  return {
    checker,
    ...(line === undefined ? {} : { line }),
    ...(column === undefined ? {} : { column }),
    message: oneLine(message),
    ...(code === undefined ? {} : { code: oneLine(code) }),
    ...(isNew === undefined ? {} : { new: isNew }),
  };
}

const withheld = ({ checker, line, isNew }: Found): ReportedError =>
  reported({ checker, line, isNew, message: WITHHELD });

export function oneLine(text: string): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length > MAX_CHARACTERS ? `${line.slice(0, MAX_CHARACTERS).toWellFormed()}…` : line;
}

async function checkerReport(
  { name, after }: CheckerRun,
  files: PlanFiles,
  workspace: Context,
): Promise<CheckerReport> {
  if (after.status === "ok") return { name, status: "ok" };
  if (hasAnswer(after))
    return { name, status: "unconfirmed", reason: "it fell silent without saying that it had finished" };
  const { status, reason, thrown } = after;
  const detail = thrown && (await mayQuoteText(thrown, files, workspace)) ? `: ${thrown}` : "";
  return { name, status, reason: oneLine(reason + detail) };
}

/** The patch's files on which no checker gave a verdict. */
function uncheckedFiles(runs: readonly CheckerRun[], files: PlanFiles): Unchecked[] {
  const reasons = new Map(files.remaining().map((path) => [path, "no checker handles it"]));
  for (const { name, paths, after } of runs) {
    const skipped = new Map(hasAnswer(after) ? after.unchecked?.map(({ path, reason }) => [path, reason]) : []);
    for (const path of paths.filter((path) => reasons.has(path))) {
      const reason = !files.has(path, "after")
        ? TOO_LARGE
        : hasAnswer(after)
          ? skipped.get(path)
          : `${name} gave no answer`;
      if (reason === undefined) reasons.delete(path);
      else reasons.set(path, reason);
    }
  }
  return [...reasons].map(([path, reason]) => ({ path, reason }));
}
