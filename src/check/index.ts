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
export { type CommandOptions, commandChecker } from "./programs/command.js";
export { type LanguageServerOptions, languageServer } from "./programs/language-server.js";
export * from "./syntax/languages.js";
