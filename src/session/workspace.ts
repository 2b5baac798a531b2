import { dirname, resolve, sep } from "node:path";
import { disk } from "../fs/disk.js";
import { childOf, realPath, withAncestors } from "../fs/paths.js";
import type { FileReader, FileSystem } from "../fs/port.js";
import { stateFolder } from "../fs/state-folder.js";
import { DEFAULT_LIMITS, forEachLimit, type Limits, MIB } from "../limits.js";
import type { PlanContext } from "../plan/planner.js";
import { mayQuote } from "../policy/path-rules.js";
import type { Layer, Policy, Ruleset } from "../policy/policy.js";
import { errorCode, type Note, PatchError } from "../problem.js";
import { asBuffer, loadCodec, textOf } from "../text/encoding.js";
import { listOf } from "../text/words.js";
import type { ApplyOptions } from "./options.js";

const POLICY_FILE = "patchgate.json";

/** The options, resolved against the storage for one run. */
export interface Workspace extends PlanContext {
  readonly fs: FileSystem;
  readonly ruleset: Ruleset;
  readonly notes: readonly Note[];
  progress(stage: "plan" | "write", done: number, total: number): void;
}

/** Throws `PatchError` for a bad option or policy. */
export async function openWorkspace(options: ApplyOptions): Promise<Workspace> {
  const fs = options.fs ?? disk;
  const here = fs === disk ? process.cwd() : sep;
  const cwd = await existingFolder(fs, resolve(here, options.cwd ?? "."), "workspace");
  const policyFile = options.policyFile === undefined ? undefined : await realPath(disk, resolve(options.policyFile));
  const policy = merge(
    policyFile === undefined ? {} : await readPolicy(disk, policyFile),
    options.policy ? await checked(options.policy, "the policy") : {},
  );
  const roots = [cwd];
  for (const root of policy.roots ?? []) roots.push(await existingFolder(fs, resolve(cwd, root), "root"));

  const repository = await findRepository(fs, cwd);
  const notes: Note[] = [];
  const workspace: Layer[] = [];
  // A policy higher up in the same repository still binds, or "cd sub" would be a way round it.
  for (const base of repository.folders) {
    const path = childOf(base, POLICY_FILE);
    if (path === policyFile || !(await fs.stat(path))) continue;
    const layer = { base, policy: await readPolicy(fs, await realPath(fs, path)) };
    workspace.push(layer);
    notes.push(...ignoredKeys(path, layer.policy));
  }

  const ownFiles = fs === disk ? [stateFolder(), ...(policyFile === undefined ? [] : [policyFile])] : [];
  const ruleset: Ruleset = {
    roots,
    trusted: { policy, base: cwd },
    workspace,
    gitFolders: repository.gitFolders,
    grantingPaths: ownFiles,
  };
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

/** The folders from `cwd` up to its repository's root, and where that root's .git leads if it is a link or a pointer. */
async function findRepository(fs: FileReader, cwd: string): Promise<{ folders: string[]; gitFolders: string[] }> {
  const folders: string[] = [];
  for (const folder of withAncestors([cwd])) {
    folders.push(folder);
    const path = childOf(folder, ".git");
    const entry = await fs.stat(path);
    if (!entry) continue;
    const text = entry.kind === "file" && entry.size < MIB ? asBuffer(await fs.read(path)).toString() : "";
    const pointer = /^gitdir: (.+)/.exec(text)?.[1];
    return {
      folders,
      gitFolders: entry.kind === "folder" ? [] : [await realPath(fs, resolve(dirname(path), pointer ?? path))],
    };
  }
  return { folders: [cwd], gitFolders: [] };
}

async function checked(value: unknown, source: string): Promise<Policy> {
  return (await import("../policy/schema.js")).checkPolicy(value, source);
}

async function readPolicy(fs: FileReader, path: string): Promise<Policy> {
  const refusal = (fault: string) => new PatchError({ code: "bad-policy", path, message: `${path} ${fault}` });
  const entry = await fs.stat(path);
  if (entry?.kind !== "file" || entry.size > MIB)
    throw refusal(entry ? "is not a file of at most 1 MiB" : "does not exist");
  let value: unknown;
  try {
    value = JSON.parse(textOf(asBuffer(await fs.read(path))).trim());
  } catch (error) {
    // The parser's own message may quote the file, which could be a link to a secret.
    const position = /at position \d+/.exec(String(error));
    throw refusal(
      errorCode(error) ? `cannot be read (${errorCode(error)})` : `is not valid JSON${position ? ` ${position}` : ""}`,
    );
  }
  return checked(value, path);
}

function merge(file: Policy, code: Policy): Policy {
  const stated = Object.fromEntries(Object.entries(code).filter(([, value]) => value !== undefined));
  return {
    ...file,
    ...stated,
    roots: [...(file.roots ?? []), ...(code.roots ?? [])],
    rules: [...(file.rules ?? []), ...(code.rules ?? [])],
    secrets: [...(file.secrets ?? []), ...(code.secrets ?? [])],
    checkers: [...(file.checkers ?? []), ...(code.checkers ?? [])],
    limits: { ...file.limits, ...code.limits },
  };
}

function ignoredKeys(path: string, policy: Policy): Note[] {
  const ignored = [
    ...(policy.roots?.length ? ["roots"] : []),
    ...(policy.rules?.some((rule) => rule.verdict === "allow") ? ["allow rules"] : []),
    ...(policy.level === "fast" ? ['level "fast"'] : []),
    ...(policy.checkers?.length ? ["checkers"] : []),
  ];
  if (ignored.length === 0) return [];
  return [
    {
      code: "policy-ignored",
      path,
      message: `${POLICY_FILE} can only tighten, so this was ignored: ${listOf(ignored)}`,
    },
  ];
}

function limitsOf({ trusted, workspace }: Ruleset): Limits {
  return forEachLimit((name) =>
    workspace.reduce(
      (least, { policy }) => Math.min(least, policy.limits?.[name] ?? least),
      trusted.policy.limits?.[name] ?? DEFAULT_LIMITS[name],
    ),
  );
}
