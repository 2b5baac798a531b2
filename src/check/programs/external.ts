import { basename } from "node:path";
import { globSet, patternReader } from "../../policy/glob-set.js";
import type { CheckerSpec, GlobSet } from "../../policy/policy.js";
import { checkPolicy } from "../../policy/schema.js";
import type { Checker } from "../port.js";

/** What commands and servers have in common. Throws `PatchError` for a bad setting. */
export function externalChecker(spec: CheckerSpec, start: Checker["start"]): Checker {
  const source = `the ${spec.type} checker`;
  checkPolicy({ checkers: [spec] }, source);
  const byWorkspace = new Map<string, GlobSet>();
  function handles(path: string, cwd: string): boolean {
    if (!spec.files) return true;
    const globs = byWorkspace.get(cwd) ?? globSet(patternReader(cwd, source)(spec.files, "plain"), "plain");
    byWorkspace.set(cwd, globs);
    return globs(path) !== undefined;
  }
  return {
    name: spec.name ?? basename(spec.command[0] as string),
    timeoutMs: spec.timeoutMs,
    needsDisk: true,
    handles,
    start,
  };
}
