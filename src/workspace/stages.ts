// The pipeline's stages one at a time, for callers who want to stand between them.
import { commitUnder } from "../commit/commit.js";
import { foldersToLock } from "../commit/journal.js";
import { Recovery } from "../commit/recover.js";
import { disk } from "../fs/disk.js";
import type { Patch } from "../patch/patch.js";
import type { Plan } from "../plan/plan.js";
import { type Approved, isApproved } from "../policy/approval.js";
import type { Ruleset } from "../policy/policy.js";
import { fail, failureOf, type Note, type Result, succeed } from "../problem.js";
import { describePlan, type FileReport } from "../report/outcome.js";
import { draftOf } from "./apply.js";
import type { ApplyOptions, WorkspaceOptions } from "./options.js";
import { hasWork, lockFolders } from "./pipeline.js";
import { openWorkspace } from "./workspace.js";

export interface Receipt {
  readonly files: readonly FileReport[];
  readonly notes: readonly Note[];
}

/** Checks a patch against the files, and writes nothing. */
export function planPatch(patch: Patch, options: WorkspaceOptions = {}): Promise<Result<Plan>> {
  return openWorkspace(options)
    .then(draftOf(patch))
    .then(({ result }) => result, failureOf);
}

/** Gathers the roots and policies that `assess` judges by. */
export function loadRuleset(options: WorkspaceOptions = {}): Promise<Result<Ruleset>> {
  return openWorkspace(options).then(({ ruleset }) => succeed(ruleset), failureOf);
}

/** Writes the approved bytes, or nothing if a file has changed since they were planned. */
export async function commit(
  plan: Approved,
  { fs = disk, signal }: Pick<ApplyOptions, "fs" | "signal"> = {},
): Promise<Result<Receipt>> {
  if (!isApproved(plan))
    return fail({ code: "needs-approval", message: "only a plan that `approve` returned can be committed" });
  const recovery = new Recovery({ fs, signal });
  try {
    const lease = await lockFolders(recovery, { fs }, foldersToLock(plan));
    const committing = hasWork(plan) ? commitUnder(lease, plan, () => {}) : Promise.resolve([]);
    const notes = await committing.finally(() => lease.release());
    return succeed({ files: describePlan(plan).files, notes: [...recovery.notes, ...notes] });
  } catch (error) {
    return failureOf(error);
  }
}
