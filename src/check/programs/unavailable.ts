// Stands for index.ts in a worker, which cannot start programs, and whose bundler cannot resolve what that imports.
import { PatchError } from "../../problem.js";

function unavailable(): never {
  throw new PatchError({ code: "bad-option", message: "commands and language servers cannot run in a worker" });
}

export { unavailable as commandChecker, unavailable as languageServer };
