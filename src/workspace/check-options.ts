// A misspelled option would otherwise fail open: `dryrun: true` would write.
import { SimpleStorage } from "../fs/simple.js";
import { PatchError } from "../problem.js";
import type { CallOptions, CommitOptions, WorkspaceOptions } from "./options.js";

/** The type of each option as `typesOf` names it, or several with " or " between them. */
type Types<Options> = Record<keyof Options, string>;

const WORKSPACE_OPTIONS: Types<WorkspaceOptions> = {
  cwd: "string",
  fs: "storage",
  policy: "object",
  policyFile: "string",
  strict: "boolean",
  encoding: "string",
  approver: "function",
  grants: "object",
  history: "boolean",
  check: "boolean or string",
  checkers: "object",
  syntaxGate: "boolean",
};

const CALL_OPTIONS: Types<CallOptions> = {
  base: "string",
  dryRun: "boolean",
  yes: "boolean",
  approvedPlan: "string",
  howToOverwrite: "string",
  signal: "AbortSignal",
  onProgress: "function",
};

export const APPLY_OPTIONS = { ...WORKSPACE_OPTIONS, ...CALL_OPTIONS };

export const PREPARE_OPTIONS = { ...CALL_OPTIONS, approver: "function" };

export const COMMIT_OPTIONS: Types<CommitOptions> = {
  consent: "boolean or object",
  replan: "boolean",
  signal: "AbortSignal",
  onProgress: "function",
};

const DESCRIPTIONS: Readonly<Record<string, string>> = {
  storage: "a FileSystem, or what simpleStorage({ read, write, remove }) returns",
  AbortSignal: "an AbortSignal, such as an AbortController's `signal`",
};

/** By shape, since a value may come from another realm. */
function typesOf(value: unknown): string[] {
  if (typeof value !== "object") return [typeof value];
  if (value === null) return [];
  const isStorage = value instanceof SimpleStorage || "stat" in value;
  return ["object", ...(isStorage ? ["storage"] : []), ...("aborted" in value ? ["AbortSignal"] : [])];
}

/** The options that are stated. Throws `PatchError` for one that is unknown here, or of the wrong type. */
export function statedOptions<Options extends object>(
  options: Options,
  types: Readonly<Record<string, string>>,
): Options {
  const refusal = (message: string) =>
    new PatchError({ code: "bad-option", message, help: `the options here are ${Object.keys(types).join(", ")}` });
  if (typeof options !== "object" || options === null) throw refusal("the options must be an object");
  const stated = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of stated) {
    if (!Object.hasOwn(types, name)) throw refusal(`"${name}" is not an option here`);
    if (!types[name]?.split(" or ").some((type) => typesOf(value).includes(type)))
      throw refusal(`the option "${name}" must be ${DESCRIPTIONS[types[name] ?? ""] ?? `of type ${types[name]}`}`);
  }
  return Object.fromEntries(stated) as Options;
}
