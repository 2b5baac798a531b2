import { listOf, plural } from "../text/words.js";

export type CheckStatus = "ok" | "unconfirmed" | "unavailable" | "timeout";

/** What the checkers found after a commit. */
export interface Diagnostics {
  /** "ok" says that the checks ran, not that they found nothing. With any other, there may be more errors. */
  readonly status: CheckStatus;
  /** Those that handle one of the patch's files. */
  readonly checkers: readonly CheckerReport[];
  /** Listed or not. */
  readonly errorCount: number;
  /** The patch's files, then "." for what concerns no one file, then at most 5 others. */
  readonly files: readonly FileErrors[];
  readonly omittedFiles: number;
  /** The patch's files on which no checker gave a verdict. */
  readonly unchecked: readonly UncheckedFile[];
}

export interface CheckerReport {
  readonly name: string;
  readonly status: CheckStatus;
  readonly reason?: string;
}

export interface FileErrors {
  readonly path: string;
  readonly touched: boolean;
  /** At most 20, by line. New ones are the last to be left out. */
  readonly errors: readonly ReportedError[];
  readonly omitted: number;
}

export interface ReportedError {
  readonly checker: string;
  readonly line?: number;
  readonly column?: number;
  readonly message: string;
  readonly code?: string;
  /** Absent when it is not known what was there before the patch. */
  readonly new?: boolean;
}

export interface UncheckedFile {
  readonly path: string;
  readonly reason: string;
}

export function diagnosticLines({
  status,
  checkers,
  errorCount,
  files,
  omittedFiles,
  unchecked,
}: Diagnostics): string[] {
  const ran = listOf(checkers.flatMap((it) => (it.status === "ok" || it.status === "unconfirmed" ? it.name : [])));
  const found = errorCount > 0 ? `${plural(errorCount, "error")}. The patch stays applied.` : "no errors.";
  const partly = status === "ok" ? "" : ", incomplete";
  const silent = errorCount === 0 && status !== "ok";
  return [
    silent ? "Diagnostics: incomplete, so there may be errors." : `Diagnostics (${ran}${partly}): ${found}`,
    ...files.flatMap(({ path, errors, omitted }) => [
      ...errors.map((error) => errorLine(path, error)),
      ...(omitted > 0 ? [`  ${path}: and ${omitted} more`] : []),
    ]),
    ...(omittedFiles > 0 ? [`  and errors in ${plural(omittedFiles, "more file")}`] : []),
    ...checkers.filter(({ reason }) => reason !== undefined).map((it) => `  ${it.name}: ${it.status}: ${it.reason}`),
    ...uncheckedLines("  not checked", unchecked),
  ];
}

function errorLine(path: string, { checker, line, column, message, code, new: isNew }: ReportedError): string {
  const place = [path, line, column].filter((part) => part !== undefined).join(":");
  return `  ${place}: ${isNew ? "(new) " : ""}${message} [${checker}${code === undefined ? "" : ` ${code}`}]`;
}

/** One line for each reason. */
export function uncheckedLines(label: string, files: readonly UncheckedFile[]): string[] {
  return [...new Set(files.map(({ reason }) => reason))].map((reason) => {
    const paths = files.filter((file) => file.reason === reason).map(({ path }) => path);
    return `${label}: ${listOf(paths)} (${reason})`;
  });
}
