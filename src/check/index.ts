export type { CheckerReport, CheckStatus, Diagnostics, FileErrors, ReportedError } from "../report/diagnostics.js";
export { type CommandOptions, commandChecker } from "./command.js";
export { type LanguageServerOptions, languageServer } from "./language-server.js";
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
export { javascriptSyntax, jsonSyntax, luaSyntax, pythonSyntax, syntaxCheckers } from "./syntax.js";
