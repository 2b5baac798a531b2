// The pipeline's stages one at a time, for callers who want to stand between them.
import { History } from "../history/history.js";
import type { Patch } from "../patch/patch.js";
import { hasWork, type Plan } from "../plan/plan.js";
import { type Approved, isApproved } from "../policy/approval.js";
import type { Ruleset } from "../policy/policy.js";
import { fail, failureOf, type Note, type Result, succeed } from "../problem.js";
import { describePlan, type FileReport } from "../report/outcome.js";
import { APPLY_OPTIONS, statedOptions } from "./check-options.js";
import { openContext } from "./context.js";
import { draftOf } from "./job.js";
import type { ApplyOptions, WorkspaceOptions } from "./options.js";
import { writerFor } from "./writer.js";

export interface Receipt {
  readonly files: readonly FileReport[];
  readonly notes: readonly Note[];
}

/** Checks a patch against the files, and writes nothing. */
export function planPatch(patch: Patch, options: WorkspaceOptions = {}): Promise<Result<Plan>> {
  return openContext(options)
    .then(draftOf(patch))
    .then(({ result }) => result, failureOf);
}

/** Gathers the roots and policies that `assess` judges by. */
export function loadRuleset(options: WorkspaceOptions = {}): Promise<Result<Ruleset>> {
  return openContext(options).then(({ ruleset }) => succeed(ruleset), failureOf);
}

/** Writes the approved bytes to the storage that they were planned on, or nothing if a file has changed since. */
export async function commit(plan: Approved, options: ApplyOptions = {}): Promise<Result<Receipt>> {
  if (!isApproved(plan))
    return fail({ code: "needs-approval", message: "only a plan that `approve` returned can be committed" });
  try {
    const { fs = plan.storage, dryRun, history } = statedOptions(options, APPLY_OPTIONS);
    if (fs !== plan.storage) return fail({ code: "bad-option", message: "this plan was made on another storage" });
    const { files } = describePlan(plan);
    if (dryRun || !hasWork(plan)) return succeed({ files, notes: [] });
    const writer = writerFor({ storage: fs }, options);
    try {
      const written = await writer.write(plan);
      const { notes = [] } = history ? new History(fs, plan.cwd).record(plan) : {};
      return succeed({ files, notes: [...writer.notes, ...written, ...notes] });
    } finally {
      await writer.unlock();
    }
  } catch (error) {
    return failureOf(error);
  }
}
