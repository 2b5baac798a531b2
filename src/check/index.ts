export { type CommandOptions, commandChecker, type LanguageServerOptions, languageServer } from "#programs";
export type { CheckerReport, CheckStatus, Diagnostics, FileErrors, ReportedError } from "../report/diagnostics.js";
export type {
  CheckedFile,
  Checker,
  CheckRequest,
  CheckResult,
  Diagnostic,
  FileChange,
  RunningChecker,
  Unchecked,
} from "./port.js";
export * from "./syntax/languages.js";
