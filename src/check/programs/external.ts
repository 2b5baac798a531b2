import { basename } from "node:path";
import { matchesGlob } from "../../policy/globs.js";
import type { CheckerSpec } from "../../policy/policy.js";
import { checkPolicy } from "../../policy/schema.js";
import type { Checker } from "../port.js";

/** What commands and servers have in common. Throws `PatchError` for a bad setting. */
export function externalChecker(spec: CheckerSpec, start: Checker["start"]): Checker {
  checkPolicy({ checkers: [spec] }, `the ${spec.type} checker`);
  return {
    name: spec.name ?? basename(spec.command[0] as string),
    timeoutMs: spec.timeoutMs,
    needsDisk: true,
    handles: (path, cwd) => spec.files?.some((glob) => matchesGlob(glob, cwd, path, false)) ?? true,
    start,
  };
}
