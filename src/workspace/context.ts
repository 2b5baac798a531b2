// Turns options into what the stages need: a site once for each workspace, and a context for each patch.
import { resolve, sep } from "node:path";
import { disk } from "../fs/disk.js";
import { Look, settled } from "../fs/look.js";
import { hasOtherNames, type Storage } from "../fs/port.js";
import { realPath } from "../fs/real-path.js";
import { SimpleStorage, Snapshot } from "../fs/simple.js";
import { DEFAULT_LIMITS, forEachLimit, type Limits } from "../limits.js";
import type { PlanContext } from "../plan/planner.js";
import { mayQuote } from "../policy/path-rules.js";
import type { CheckMode, Layer, Policy, Ruleset } from "../policy/policy.js";
import { gatherRuleset, trustedPolicy } from "../policy/rulesets.js";
import { type Note, PatchError } from "../problem.js";
import { type Codec, loadCodec } from "../text/encoding.js";
import { APPLY_OPTIONS, statedOptions } from "./check-options.js";
import type { ApplyOptions, CallOptions, Progress } from "./options.js";

/** The storage, its canonical roots and the trusted policy. */
export interface Site {
  readonly options: ApplyOptions;
  readonly fs: Storage;
  readonly cwd: string;
  /** The workspace first. */
  readonly roots: readonly [string, ...string[]];
  readonly trusted: Awaited<ReturnType<typeof trustedPolicy>>;
  readonly codec: Codec | undefined;
}

/** A site, with the rules that its own patchgate.json files add at this moment. */
export interface Context extends PlanContext {
  readonly ruleset: Ruleset;
  readonly notes: readonly Note[];
  readonly check: CheckMode;
  readonly syntaxGate: boolean;
}

/** Reads no file of the workspace, so a broken one cannot stop a recovery. Throws `PatchError` for a bad option. */
export async function locate(given: ApplyOptions): Promise<Site> {
  requireCurrentRuntime();
  const options = statedOptions(given, APPLY_OPTIONS);
  const { fs = disk, encoding = "utf8" } = options;
  const cwd = await existingFolder(fs, resolve(fs.onDisk ? process.cwd() : sep, options.cwd ?? "."), "workspace");
  const trusted = await trustedPolicy(options);
  const roots: [string, ...string[]] = [cwd];
  for (const root of trusted.policy.roots ?? []) roots.push(await existingFolder(fs, resolve(cwd, root), "root"));
  const codec = /^utf-?8$/i.test(encoding) ? undefined : await loadCodec(encoding);
  return { options, fs, cwd, roots, trusted, codec };
}

/** npm only warns of `engines`. This asks for the newest feature in use, since Bun and Deno claim other versions of Node. */
function requireCurrentRuntime(): void {
  if ("getOrInsert" in Map.prototype) return;
  const message = `patchgate needs Node 26 or later, and is running on ${process.execPath}`;
  throw new PatchError({ code: "bad-option", message, help: "upgrade it, or put a newer one first on the PATH" });
}

/** Throws `PatchError` for a bad patchgate.json. */
export async function contextOf(site: Site, options: ApplyOptions = site.options): Promise<Context> {
  const { fs: storage, cwd, roots, trusted, codec } = site;
  const fs = storage instanceof SimpleStorage ? new Snapshot(storage) : storage;
  const { ruleset, survey, notes } = await gatherRuleset(fs, roots, trusted);
  return {
    storage,
    fs,
    cwd,
    codec,
    ruleset,
    survey,
    notes,
    base: resolve(cwd, options.base ?? "."),
    limits: limitsOf(trusted.policy, ruleset.workspace),
    ...syntaxSettings(options, ruleset),
    strict: options.strict ?? false,
    // Another hard link of a file could have a guarded name.
    mayQuote: (path, via, entry) => !hasOtherNames(entry) && mayQuote(path, via, ruleset),
    progress: progressTo(options.onProgress),
  };
}

export const openContext = async (options: ApplyOptions): Promise<Context> => contextOf(await locate(options));

export function progressTo(listener: CallOptions["onProgress"]) {
  return (stage: Progress["stage"], done: number, total: number): void => {
    try {
      listener?.({ stage, done, total });
    } catch {
      // A display must not be able to stop a commit.
    }
  };
}

/** A workspace's own policies can lower a limit, and never raise one. */
export function limitsOf(trusted: Policy, own: readonly Layer[] = []): Limits {
  return forEachLimit((name) =>
    own.reduce(
      (least, { policy }) => Math.min(least, policy.limits?.[name] ?? least),
      trusted.limits?.[name] ?? DEFAULT_LIMITS[name],
    ),
  );
}

/** An option overrides the trusted policy, but "quiet" is a host's default and yields to it. A workspace can only add. */
function syntaxSettings({ check, syntaxGate }: ApplyOptions, { trusted, workspace }: Ruleset) {
  if (typeof check === "string" && check !== "quiet")
    throw new PatchError({ code: "bad-option", message: 'the option "check" must be true, false or "quiet"' });
  const own = workspace.map(({ policy }) => policy);
  const modes = [typeof check === "boolean" ? check : (trusted.policy.check ?? check), ...own.map((it) => it.check)];
  return {
    check: modes.includes(true) || (modes.includes("quiet") && "quiet"),
    syntaxGate: (syntaxGate ?? trusted.policy.syntaxGate) === true || own.some((it) => it.syntaxGate),
  } as const;
}

async function existingFolder(fs: Storage, path: string, role: string): Promise<string> {
  if (fs instanceof SimpleStorage) return path;
  const look = new Look(fs);
  const real = await realPath(fs, path, look);
  if ((await settled(() => look.stat(real)))?.kind === "folder") return real;
  throw new PatchError({ code: "bad-option", path, message: `the ${role} ${path} is not a folder` });
}
