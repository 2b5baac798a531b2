// Gathers what the assessor judges by: the policies, and the places that guarded names lead to.
import { join, resolve } from "node:path";
import { disk } from "../fs/disk.js";
import { Look, settled } from "../fs/look.js";
import { childOf, isInside, withAncestors } from "../fs/paths.js";
import type { FileReader } from "../fs/port.js";
import { realPath } from "../fs/real-path.js";
import { homeFolder, stateFolder } from "../fs/state-folder.js";
import { MIB } from "../limits.js";
import { errorCode, type Note, PatchError } from "../problem.js";
import { asBuffer, textOf } from "../text/encoding.js";
import { listOf } from "../text/words.js";
import type { WorkspaceOptions } from "../workspace/options.js";
import { guardsOn } from "./guarded-names.js";
import { OWN_SETTINGS } from "./guards.js";
import { layerOf } from "./layers.js";
import type { Layer, Policy, Ruleset } from "./policy.js";
import { Survey } from "./survey.js";

const POLICY_FILE = "patchgate.json";
/** All that is asked of a simple storage, which then answers in one round trip. */
const READ_IN_EACH_FOLDER = [POLICY_FILE, ".git", ".git/HEAD", ".git/config"];

/** The policy from flags, code and --policy. */
export async function trustedPolicy(options: WorkspaceOptions): Promise<{ policy: Policy; file: string | undefined }> {
  const file = options.policyFile === undefined ? undefined : await realPath(disk, resolve(options.policyFile));
  const fromCode = options.policy ? await checked(options.policy, "the policy") : {};
  return { policy: mergePolicies(file === undefined ? {} : await readPolicy(disk, file), fromCode), file };
}

/** The ruleset knows of whatever `survey` is shown later. */
export async function gatherRuleset(
  fs: FileReader,
  roots: readonly [string, ...string[]],
  trusted: { policy: Policy; file: string | undefined },
): Promise<{ ruleset: Ruleset; survey: Survey; notes: Note[] }> {
  const [cwd] = roots;
  await fs.preload?.([...withAncestors([cwd])].flatMap((folder) => READ_IN_EACH_FOLDER.map((it) => join(folder, it))));
  const look = new Look(fs);
  const folders = await settled(() => upToRepository(look, cwd));
  // A home that cannot be reached cannot be written by a patch either.
  const home = fs.onDisk ? await realPath(fs, homeFolder(), look).catch(homeFolder) : undefined;
  const survey = new Survey(look, folders.at(-1) as string, home);
  const notes: Note[] = [];
  const workspace: Layer[] = [];
  // A policy higher up in the same repository still binds, or "cd sub" would be a way round it.
  for (const base of folders) {
    const name = childOf(base, POLICY_FILE);
    if (name === trusted.file || !(await fs.stat(name))) continue;
    const target = await realPath(fs, name);
    const policy = await readWorkspacePolicy(fs, base, target);
    const rules = policy.rules?.filter(({ verdict }) => verdict !== "allow");
    workspace.push(await layerOf(survey, { ...policy, rules }, base, name, "workspace"));
    survey.guard(target, OWN_SETTINGS);
    notes.push(...ignoredKeys(name, policy));
  }
  await settled(() => {
    survey.begin();
    if (fs.onDisk) survey.guard(survey.resolve(stateFolder()).path, OWN_SETTINGS);
  });
  if (trusted.file !== undefined) survey.guard(trusted.file, OWN_SETTINGS);
  const own = await layerOf(survey, trusted.policy, cwd, trusted.file ?? "the policy", "trusted");
  return { ruleset: { roots, home, trusted: own, workspace, surroundings: [survey] }, survey, notes };
}

/** The folders from `cwd` up to its repository's root. */
function upToRepository(look: Look, cwd: string): string[] {
  const folders: string[] = [];
  for (const folder of withAncestors([cwd])) {
    folders.push(folder);
    // A simple storage shows a folder only through a file in it.
    const names = look.reader.filesOnly ? [".git", ".git/HEAD"] : [".git"];
    for (const name of names) if (look.stat(childOf(folder, name))) return folders;
  }
  return [cwd];
}

/** A link may lead to a file whose keys and values an error must not quote. */
async function readWorkspacePolicy(fs: FileReader, base: string, path: string): Promise<Policy> {
  try {
    return await readPolicy(fs, path);
  } catch (error) {
    if (
      isInside(base, path) &&
      !guardsOn(path, { workspace: base, home: undefined }).some(({ rule }) => rule === "secret")
    )
      throw error;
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

export function mergePolicies(file: Policy, code: Policy): Policy {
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
