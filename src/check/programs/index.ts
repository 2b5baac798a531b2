// Import this as "#programs". Under workerd that name leads to unavailable.ts.
export { type CommandOptions, commandChecker } from "./command.js";
export { type LanguageServerOptions, languageServer } from "./language-server.js";
