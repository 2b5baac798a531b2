import type { Limits } from "../limits.js";
import type { Guard } from "./guards.js";

export const PERMISSIONS = ["create-folder", "create", "modify", "overwrite", "delete", "move"] as const;
export const DECISIONS = ["allow", "ask", "reject"] as const;
export const LEVELS = ["fast", "balanced", "strict"] as const;
export const APPROVAL_MODES = ["on-request", "always", "never"] as const;

export type Permission = (typeof PERMISSIONS)[number];
export type Decision = (typeof DECISIONS)[number];

export interface Rule {
  readonly verdict: Decision;
  /** Globs, from the workspace's root unless absolute. One without a "/" matches that name at any depth. */
  readonly paths: readonly string[];
  /** All of them by default. */
  readonly permissions?: readonly Permission[] | undefined;
}

interface ProgramSpec {
  /** The program and its arguments. No shell reads them. */
  readonly command: readonly string[];
  /** Its name in reports. By default the program's. */
  readonly name?: string | undefined;
  readonly timeoutMs?: number | undefined;
}

export interface CommandSpec extends ProgramSpec {
  readonly type: "command";
  /** Globs for the files whose change runs it. All by default. An argument "{files}" stands for those files. */
  readonly files?: readonly string[] | undefined;
}

export interface ServerSpec extends ProgramSpec {
  readonly type: "server";
  /** Globs for the files that it understands. */
  readonly files: readonly string[];
  /** By default it follows from each file's extension. */
  readonly languageId?: string | undefined;
  readonly initializationOptions?: unknown;
}

/** A command or language server that reports errors after a commit. docs/diagnostics.md explains each key. */
export type CheckerSpec = CommandSpec | ServerSpec;

/** `true` reports on every file of a patch. "quiet" speaks only of those that it breaks. */
export type CheckMode = boolean | "quiet";

/** What may be written. docs/policy.md explains each key. */
export interface Policy {
  readonly approval?: (typeof APPROVAL_MODES)[number] | undefined;
  readonly level?: (typeof LEVELS)[number] | undefined;
  readonly readOnly?: boolean | undefined;
  readonly roots?: readonly string[] | undefined;
  readonly rules?: readonly Rule[] | undefined;
  readonly secrets?: readonly string[] | undefined;
  readonly createFolders?: boolean | undefined;
  readonly maxNewFolderDepth?: number | undefined;
  readonly maxDeletes?: number | undefined;
  readonly maxDroppedLines?: number | undefined;
  readonly limits?: { readonly [Name in keyof Limits]?: number | undefined } | undefined;
  readonly check?: CheckMode | undefined;
  readonly syntaxGate?: boolean | undefined;
  readonly checkers?: readonly CheckerSpec[] | undefined;
}

export const DEFAULT_MAX_DELETES = 50;
export const DEFAULT_MAX_DROPPED_LINES = 100;

/** Gives the glob that matches a canonical path, if one does. */
export type GlobSet = (path: string) => string | undefined;

/** A policy, with its globs compiled. */
export interface Layer {
  readonly policy: Policy;
  /** `names` is for an allow rule's globs that name a file itself, and not only its folder. */
  readonly rules: readonly (Rule & { readonly matches: GlobSet; readonly names: GlobSet })[];
  readonly secrets: GlobSet;
}

/** What the storage says of paths that their names do not. All paths are canonical. */
export interface Surroundings {
  /** By target, the links and pointers that lead to it. What is there is judged under those names too. */
  readonly aliases: ReadonlyMap<string, ReadonlySet<string>>;
  /**
   * Files and folders that are guarded under a name of the user's choice, such as that of `core.hooksPath`. The names
   * are folded: a folder that is not there yet can be made in any case, and may still be found.
   */
  readonly places: ReadonlyMap<string, Guard>;
}

/** Everything that the assessor judges by. All paths are canonical. */
export interface Ruleset {
  /** The workspace first. */
  readonly roots: readonly [string, ...string[]];
  /** The user's, if the storage is the disk. */
  readonly home: string | undefined;
  /** From flags, code or --policy. */
  readonly trusted: Layer;
  /** From patchgate.json files. They can add findings, and never take one away. */
  readonly workspace: readonly Layer[];
  readonly surroundings: readonly Surroundings[];
}

/** A person's standing approval of one permission on one canonical path. */
export interface Grant {
  readonly path: string;
  readonly permission: Permission;
}

export interface Finding extends Grant {
  readonly verdict: Decision;
  readonly rule: string;
  readonly reason: string;
}
