import type { Limits } from "../limits.js";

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

/** A policy, and the canonical folder that its globs count from. */
export interface Layer {
  readonly policy: Policy;
  readonly base: string;
}

/** A guarded name that is a link or a pointer. What it leads to is judged under that name too. */
export interface Alias {
  readonly name: string;
  readonly target: string;
}

/** Everything that the assessor judges by. All paths are canonical. */
export interface Ruleset {
  /** The workspace first. */
  readonly roots: readonly string[];
  /** From flags, code or --policy. */
  readonly trusted: Layer;
  /** From patchgate.json files. They can add findings, and never take one away. */
  readonly workspace: readonly Layer[];
  readonly aliases: readonly Alias[];
  /** Files and folders that grant permissions under a name of the user's choice. */
  readonly grantingPaths: readonly string[];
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
