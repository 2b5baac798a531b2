// Gathers what the assessor judges by: the policies, and the places that guarded names lead to.
import { dirname, join, resolve } from "node:path";
import { disk } from "../fs/disk.js";
import { childOf, isInside, realPath, withAncestors } from "../fs/paths.js";
import type { FileReader } from "../fs/port.js";
import { stateFolder } from "../fs/state-folder.js";
import { MIB } from "../limits.js";
import { errorCode, type Note, PatchError } from "../problem.js";
import { asBuffer, textOf } from "../text/encoding.js";
import { listOf } from "../text/words.js";
import type { WorkspaceOptions } from "../workspace/options.js";
import { isSecret, plainSpelling } from "./guarded-names.js";
import type { Alias, Layer, Policy, Ruleset } from "./policy.js";

const POLICY_FILE = "patchgate.json";
/** All that is asked of a simple storage, which then answers in one round trip. */
const READ_IN_EACH_FOLDER = [POLICY_FILE, ".git", ".git/HEAD"];
/** Guarded names that are often links. No cheap search could find every link to a file. */
const OFTEN_LINKED = [".env", ".mcp.json", ".codex", ".claude"];

/** The policy from flags, code and --policy. */
export async function trustedPolicy(options: WorkspaceOptions): Promise<{ policy: Policy; file: string | undefined }> {
  const file = options.policyFile === undefined ? undefined : await realPath(disk, resolve(options.policyFile));
  const fromCode = options.policy ? await checked(options.policy, "the policy") : {};
  return { policy: merge(file === undefined ? {} : await readPolicy(disk, file), fromCode), file };
}

export async function gatherRuleset(
  fs: FileReader,
  roots: readonly [string, ...string[]],
  trusted: { policy: Policy; file: string | undefined },
): Promise<{ ruleset: Ruleset; notes: Note[] }> {
  const [cwd] = roots;
  await fs.preload?.([...withAncestors([cwd])].flatMap((folder) => READ_IN_EACH_FOLDER.map((it) => join(folder, it))));
  const { folders, aliases } = await findRepository(fs, cwd);
  const notes: Note[] = [];
  const workspace: Layer[] = [];
  // A policy higher up in the same repository still binds, or "cd sub" would be a way round it.
  for (const base of folders) {
    const name = childOf(base, POLICY_FILE);
    if (name === trusted.file || !(await fs.stat(name))) continue;
    const target = await realPath(fs, name);
    const layer = { base, policy: await readWorkspacePolicy(fs, base, target) };
    workspace.push(layer);
    aliases.push({ name, target });
    notes.push(...ignoredKeys(name, layer.policy));
  }
  for (const name of fs.filesOnly ? [] : OFTEN_LINKED.map((it) => childOf(folders.at(-1) as string, it))) {
    // A loop of links leads to nothing that needs a guard.
    if ((await fs.stat(name))?.kind === "link")
      aliases.push({ name, target: await realPath(fs, name).catch(() => name) });
  }
  // A state folder that cannot be reached cannot be written by a patch either.
  const state = fs.onDisk ? [await realPath(disk, stateFolder()).catch(stateFolder)] : [];
  const grantingPaths = trusted.file === undefined ? state : [...state, trusted.file];
  return {
    ruleset: { roots, trusted: { policy: trusted.policy, base: cwd }, workspace, aliases, grantingPaths },
    notes,
  };
}

/** The folders from `cwd` up to its repository's root, and where that root's .git leads if it is a link or a pointer. */
async function findRepository(fs: FileReader, cwd: string): Promise<{ folders: string[]; aliases: Alias[] }> {
  const folders: string[] = [];
  for (const folder of withAncestors([cwd])) {
    folders.push(folder);
    const name = childOf(folder, ".git");
    const entry = await fs.stat(name);
    // A simple storage shows a folder only through a file in it.
    if (entry?.kind === "folder" || (!entry && fs.filesOnly && (await fs.stat(childOf(name, "HEAD")))))
      return { folders, aliases: [] };
    if (!entry) continue;
    const text = entry.kind === "file" && entry.size < MIB ? asBuffer(await fs.read(name)).toString() : "";
    const pointer = /^gitdir: (.+)/.exec(text)?.[1];
    return { folders, aliases: [{ name, target: await realPath(fs, resolve(dirname(name), pointer ?? name)) }] };
  }
  return { folders: [cwd], aliases: [] };
}

/** A link may lead to a file whose keys and values an error must not quote. */
async function readWorkspacePolicy(fs: FileReader, base: string, path: string): Promise<Policy> {
  try {
    return await readPolicy(fs, path);
  } catch (error) {
    if (isInside(base, path) && !isSecret(plainSpelling(path))) throw error;
    const message = `${childOf(base, POLICY_FILE)} leads to ${path}, which is not a valid policy`;
    throw new PatchError({
      code: "bad-policy",
      path,
      message,
      help: "pass that file to --policy to see what is wrong",
    });
  }
}

async function checked(value: unknown, source: string): Promise<Policy> {
  return (await import("./schema.js")).checkPolicy(value, source);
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
