import type { Checker } from "../check/port.js";
import type { Storage } from "../fs/port.js";
import type { CheckMode, Grant, Policy } from "../policy/policy.js";
import type { ApprovalRequest } from "../report/outcome.js";

/** Where patches apply, and under which rules. */
export interface WorkspaceOptions {
  /** The workspace. By default the current folder, or "/" with a storage of your own. */
  readonly cwd?: string | undefined;
  /** The storage. By default the disk. */
  readonly fs?: Storage | undefined;
  readonly policy?: Policy | undefined;
  /** A trusted policy file on the disk. `policy` overrides its keys, and adds to its lists. */
  readonly policyFile?: string | undefined;
  /** Chunks and their anchors must match exactly, and come in order. */
  readonly strict?: boolean | undefined;
  /** The encoding of new files, and of those that have no BOM and are not plainly UTF-8. */
  readonly encoding?: string | undefined;
  /** Asks a person. Without one, an ask ends with the status "ask". */
  readonly approver?: Approver | undefined;
  /** Keeps the approvals that are given with `remember`. */
  readonly grants?: GrantStore | undefined;
  /** Keeps applied patches for `undo`, and unanswered asks for a later approval, in the user's state folder. */
  readonly history?: boolean | undefined;
  /** Reports syntax errors after a commit. With "quiet", only in files that the patch broke. */
  readonly check?: CheckMode | undefined;
  /** More that report errors after a commit, such as those of "patchgate/checkers". */
  readonly checkers?: readonly Checker[] | undefined;
  /** Refuses a patch that would add a syntax error in one of the languages that `check` knows. */
  readonly syntaxGate?: boolean | undefined;
}

/** What can differ from one patch to the next. */
export interface CallOptions {
  /** The folder that the patch's relative paths count from, if not the workspace. It makes nothing writable. */
  readonly base?: string | undefined;
  readonly dryRun?: boolean | undefined;
  /** Answers yes to any ask. It never answers a reject. */
  readonly yes?: boolean | undefined;
  /** Applies the patch only if it gives exactly this plan, and answers that plan's ask. */
  readonly approvedPlan?: string | undefined;
  /** Advice for a model whose tool takes no patch. It is given when writing over a file asks. */
  readonly howToOverwrite?: string | undefined;
  /** A commit that has begun to change files finishes. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

export interface ApplyOptions extends WorkspaceOptions, CallOptions {}

/** A call cannot change its workspace's storage or policy. */
export type PrepareOptions = CallOptions & Pick<WorkspaceOptions, "approver">;

export interface CommitOptions extends Pick<CallOptions, "signal" | "onProgress"> {
  /** A person's answer for exactly this plan. Without one an ask goes to the `approver`, or ends with the status "ask". */
  readonly consent?: Answer | undefined;
  /** If a file has changed, plans and judges again instead of refusing. Never once a person has answered. */
  readonly replan?: boolean | undefined;
}

export interface UndoOptions {
  /** A recorded patch. By default the last. */
  readonly id?: string | undefined;
}

export interface Progress {
  readonly stage: "plan" | "write";
  readonly done: number;
  readonly total: number;
}

export type Answer =
  | boolean
  /** `remember` grants these permissions on these paths from now on. */
  | { readonly approved: true; readonly remember?: boolean }
  /** The model is told the `reason`. */
  | { readonly approved: false; readonly reason?: string };

export type Approver = (request: ApprovalRequest) => Answer | Promise<Answer>;

export interface GrantStore {
  list(): readonly Grant[] | Promise<readonly Grant[]>;
  add(grants: readonly Grant[]): void | Promise<void>;
}
