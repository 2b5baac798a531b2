// A misspelled option would otherwise fail open: `dryrun: true` would write.
import { PatchError } from "../problem.js";
import type { CallOptions, CommitOptions, WorkspaceOptions } from "./options.js";

/** The `typeof` of each option, or several with " or " between them. */
type Types<Options> = Record<keyof Options, string>;

const WORKSPACE_OPTIONS: Types<WorkspaceOptions> = {
  cwd: "string",
  fs: "object",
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
  signal: "object",
  onProgress: "function",
};

export const APPLY_OPTIONS = { ...WORKSPACE_OPTIONS, ...CALL_OPTIONS };

export const PREPARE_OPTIONS = { ...CALL_OPTIONS, approver: "function" };

export const COMMIT_OPTIONS: Types<CommitOptions> = {
  consent: "boolean or object",
  replan: "boolean",
  signal: "object",
  onProgress: "function",
};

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
    if (!types[name]?.split(" or ").includes(typeof value) || value === null)
      throw refusal(`the option "${name}" must be of type ${types[name]}`);
  }
  return Object.fromEntries(stated) as Options;
}
