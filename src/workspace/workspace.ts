import { resolve, sep } from "node:path";
import { disk } from "../fs/disk.js";
import { realPath } from "../fs/paths.js";
import type { FileReader, FileSystem } from "../fs/port.js";
import { DEFAULT_LIMITS, forEachLimit, type Limits } from "../limits.js";
import type { PlanContext } from "../plan/planner.js";
import { mayQuote } from "../policy/path-rules.js";
import type { Ruleset } from "../policy/policy.js";
import { gatherRuleset, trustedPolicy } from "../policy/rulesets.js";
import { type Note, PatchError } from "../problem.js";
import { loadCodec } from "../text/encoding.js";
import { CALL_OPTIONS, statedOptions, WORKSPACE_OPTIONS } from "./check-options.js";
import type { ApplyOptions } from "./options.js";

/** With the few that only one function reads: `undo`, a session, and `fromUnifiedDiff`. */
export const OPTIONS = { ...WORKSPACE_OPTIONS, ...CALL_OPTIONS, id: "string", tracksReads: "boolean", strip: "number" };

/** The options, resolved against the storage for one run. */
export interface Workspace extends PlanContext {
  readonly fs: FileSystem;
  readonly ruleset: Ruleset;
  readonly notes: readonly Note[];
  progress(stage: "plan" | "write", done: number, total: number): void;
}

/** The storage and its canonical roots, the workspace first. It reads no file of the workspace, so none can be in the way. */
export async function locate(options: ApplyOptions) {
  const { fs = disk, cwd: given = "." } = statedOptions(options, OPTIONS);
  const cwd = await existingFolder(fs, resolve(fs === disk ? process.cwd() : sep, given), "workspace");
  const trusted = await trustedPolicy(options);
  const roots: [string, ...string[]] = [cwd];
  for (const root of trusted.policy.roots ?? []) roots.push(await existingFolder(fs, resolve(cwd, root), "root"));
  return { fs, cwd, roots, trusted };
}

/** Throws `PatchError` for a bad option or policy. */
export async function openWorkspace(options: ApplyOptions): Promise<Workspace> {
  const { fs, cwd, roots, trusted } = await locate(options);
  const { ruleset, notes } = await gatherRuleset(fs, roots, trusted);
  return {
    fs,
    cwd,
    base: resolve(cwd, options.base ?? "."),
    ruleset,
    notes,
    limits: limitsOf(ruleset),
    strict: options.strict ?? false,
    codec:
      options.encoding === undefined || /^utf-?8$/i.test(options.encoding)
        ? undefined
        : await loadCodec(options.encoding),
    mayQuote: (path, via) => mayQuote(path, via, ruleset),
    progress(stage, done, total) {
      try {
        options.onProgress?.({ stage, done, total });
      } catch {
        // A display must not be able to stop a commit.
      }
    },
  };
}

async function existingFolder(fs: FileReader, path: string, role: string): Promise<string> {
  const real = await realPath(fs, path);
  if ((await fs.stat(real))?.kind === "folder") return real;
  throw new PatchError({ code: "bad-option", path, message: `the ${role} ${path} is not a folder` });
}

function limitsOf({ trusted, workspace }: Ruleset): Limits {
  return forEachLimit((name) =>
    workspace.reduce(
      (least, { policy }) => Math.min(least, policy.limits?.[name] ?? least),
      trusted.policy.limits?.[name] ?? DEFAULT_LIMITS[name],
    ),
  );
}
