/// <reference types="node" preserve="true" />
/** Stable names for what can go wrong. docs/cli.md explains each. */
export type ProblemCode =
  | "syntax"
  | "cut-off"
  | "empty-patch"
  | "not-a-patch"
  | "too-large"
  | "bad-path"
  | "file-not-found"
  | "file-exists"
  | "not-a-file"
  | "not-a-folder"
  | "no-permission"
  | "encoding"
  | "chunk-not-found"
  | "chunk-ambiguous"
  | "chunks-overlap"
  | "anchor-not-found"
  | "needs-context"
  | "indentation-unclear"
  | "already-applied"
  | "debris"
  | "inexpressible"
  | "stale-read"
  | "plan-changed"
  | "not-waiting"
  | "new-syntax-error"
  | "needs-approval"
  | "rejected"
  | "declined"
  | "locked"
  | "cancelled"
  | "io"
  | "rollback-failed"
  | "nothing-to-undo"
  | "nothing-to-show"
  | "undo-conflict"
  | "newer-format"
  | "bad-policy"
  | "bad-option"
  | "internal";

/** A fault, kept apart from its evidence and from the advice. Text is raw: `report/` escapes it. */
export interface Problem {
  readonly code: ProblemCode;
  readonly message: string;
  readonly path?: string;
  /** The 1-based place in the patch text. */
  readonly line?: number;
  readonly column?: number;
  readonly evidence?: readonly string[];
  readonly help?: string;
}

export type NoteCode =
  | "loose-match"
  | "reordered"
  | "rewrite"
  | "unchanged"
  | "undone"
  | "redone"
  | "dismissed"
  | "path-respelled"
  | "similar-folder"
  | "link-moved"
  | "folders-merged"
  | "not-executable"
  | "policy-ignored"
  | "recovered"
  | "edit-kept"
  | "foreign-journal"
  | "unfinished"
  | "not-remembered"
  | "other-workspace"
  | "no-history";

/** Something that the patch's author would not expect, but that stopped nothing. */
export interface Note {
  readonly code: NoteCode;
  readonly message: string;
  readonly path?: string;
}

export interface Failure {
  readonly ok: false;
  readonly problems: readonly Problem[];
}

export type Result<T> = { readonly ok: true; readonly value: T } | Failure;

export const succeed = <T>(value: T): Result<T> => ({ ok: true, value });

export const fail = (problem: Problem): Failure => ({ ok: false, problems: [problem] });

/** A model pays for each token, so a message describes only this many problems. */
export const MAX_DESCRIBED = 20;

/** Problems as an exception: for unwinding within a stage, and for the few functions that are declared to throw. */
export class PatchError extends Error {
  override readonly name = "PatchError";
  readonly problems: readonly Problem[];

  constructor(problems: Problem | readonly Problem[]) {
    const all = [problems].flat();
    const described = all
      .slice(0, MAX_DESCRIBED)
      .map((it) => [it.message, ...(it.evidence ?? []), it.help ?? []].flat().join("\n"));
    super(
      [...described, ...(all.length > MAX_DESCRIBED ? [`and ${all.length - MAX_DESCRIBED} more`] : [])].join("\n\n"),
    );
    this.problems = all;
  }
}

export function unwrap<T>(result: Result<T>): T {
  if (!result.ok) throw new PatchError(result.problems);
  return result.value;
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Whether the storage failed, as opposed to the code: ENOSPC is one, and Node's ERR_INVALID_ARG_TYPE is not. */
const isSystemError = (error: unknown): boolean => /^(E[A-Z0-9]+|UNKNOWN)$/.test(errorCode(error) ?? "");

/** Turns whatever was thrown into a value. Anything but a `PatchError` or a storage's error is a bug, and keeps its stack. */
export function failureOf(error: unknown): Failure {
  if (error instanceof PatchError) return { ok: false, problems: error.problems };
  const message = error instanceof Error ? error.message : String(error);
  if (isSystemError(error)) {
    const denied = ["EACCES", "EPERM", "EROFS"].includes(errorCode(error) ?? "");
    return fail({ code: denied ? "no-permission" : "io", message });
  }
  const evidence = error instanceof Error ? (error.stack?.split("\n") ?? []) : [];
  return fail({
    code: "internal",
    message,
    evidence,
    help: "this is a bug in patchgate or its storage; please report it",
  });
}

export const causeOf = (error: unknown): string => failureOf(error).problems[0]?.message ?? "";

/** Runs pure code that unwinds with `PatchError`. Anything else that it throws is a bug, and passes through. */
export function attempt<T>(work: () => T): Result<T> {
  try {
    return succeed(work());
  } catch (error) {
    if (error instanceof PatchError) return failureOf(error);
    throw error;
  }
}
