/** A file to check. The text is given, so a checker that needs nothing else works on any storage. */
export interface CheckedFile {
  /** Absolute and canonical. */
  readonly path: string;
  /** Decoded, without a BOM. */
  readonly text: string;
  readonly bytes: Buffer;
}

/** An error. Warnings are not reported. */
export interface Diagnostic {
  /** Absolute, or from the workspace. Absent for what concerns no one file. */
  readonly path?: string | undefined;
  /** Both count from 1. */
  readonly line?: number | undefined;
  readonly column?: number | undefined;
  readonly message: string;
  readonly code?: string | undefined;
}

/** A file about which nothing is known. The model is told the `reason`, so it must quote no file. */
export interface Unchecked {
  readonly path: string;
  readonly reason: string;
}

export type CheckResult =
  | {
      /** "unconfirmed" is for an answer that may be incomplete, since the checker only fell silent. */
      readonly status: "ok" | "unconfirmed";
      readonly diagnostics: readonly Diagnostic[];
      readonly unchecked?: readonly Unchecked[];
    }
  /** The model is told the `reason`, so it must quote no file. */
  | { readonly status: "unavailable" | "timeout"; readonly reason: string };

export interface CheckRequest {
  /** The run "before" the commit only serves to tell old errors from new ones. */
  readonly stage: "before" | "after";
  /** The patch's files that the checker handles and that exist at this stage. There may be none. */
  readonly files: readonly CheckedFile[];
  /** Aborted when the answer is no longer awaited. */
  readonly signal: AbortSignal;
}

export interface FileChange {
  readonly type: "added" | "changed" | "deleted";
  readonly path: string;
}

/** A checker at work in one workspace: for one patch, or for a whole session. */
export interface RunningChecker {
  check(request: CheckRequest): CheckResult | Promise<CheckResult>;
  /** Hears of every file that a commit changed, handled or not, before the check that follows. */
  changed?(changes: readonly FileChange[]): void | Promise<void>;
  close?(): void | Promise<void>;
}

/** Finds errors in files. It holds no state of its own, so sessions can share one. */
export interface Checker {
  readonly name: string;
  /** For each run. The default is 20 seconds. */
  readonly timeoutMs?: number | undefined;
  /** True if it looks at the disk, and so can say nothing about another storage. */
  readonly needsDisk?: boolean | undefined;
  /** It runs when a patch changes a file that it handles. Both paths are canonical. */
  handles(path: string, cwd: string): boolean;
  start(cwd: string): RunningChecker;
}
