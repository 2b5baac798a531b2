import { dirname } from "node:path";
import type { Checks } from "../check/checks.js";
import type { CheckerPool } from "../check/pool.js";
import { commitUnder, requireFresh, StaleError } from "../commit/commit.js";
import { foldersToLock } from "../commit/journal.js";
import { type Lease, throwIfCancelled } from "../commit/lock.js";
import { replacedFolder } from "../commit/recheck.js";
import { BrokenError, Recovery } from "../commit/recover.js";
import { planId } from "../plan/content.js";
import type { Plan } from "../plan/plan.js";
import type { Draft } from "../plan/planner.js";
import { type Approved, approve } from "../policy/approval.js";
import { assess, type Verdict } from "../policy/assess.js";
import { failureOf, type Note, PatchError, type Problem } from "../problem.js";
import { describePlan, EMPTY_OUTCOME, type Outcome } from "../report/outcome.js";
import { surprises } from "../report/surprises.js";
import { ask, previewed, rejected, shownFindings } from "./consent.js";
import type { ApplyOptions } from "./options.js";
import { openWorkspace, type Workspace } from "./workspace.js";

/** One change to make: a patch, edits that become one, or an undo. */
export interface Job {
  /** Called again whenever the files turn out to have changed. */
  draft(workspace: Workspace): Promise<Draft>;
  /** Reasons to refuse a plan that rests on what the agent read. Present only where reads are recorded. */
  readonly staleReads?: ((plan: Plan, workspace: Workspace) => Problem[]) | undefined;
  /** Runs after the commit and before its locks are released, so that records keep the order of commits. Never throws. */
  committed(plan: Plan): Promise<{ readonly notes?: readonly Note[]; readonly historyId?: string }>;
  /** Where a session keeps its checkers alive. Without it they end with the run. */
  readonly checkerPool?: (() => Promise<CheckerPool>) | undefined;
}

/** Under its locks only a writer that ignores them can make a plan stale, so this is seldom reached. */
const MOST_ATTEMPTS = 20;

/** The one pipeline: plan, assess, ask, commit, check. It resolves to an outcome whatever the input or the storage does. */
export async function runPipeline(job: Job, options: ApplyOptions): Promise<Outcome> {
  let run: Run | undefined;
  let outcome: Outcome;
  try {
    const workspace = await openWorkspace(options);
    run = new Run(job, options, workspace, await checksFor(job, options, workspace));
    outcome = await run.toEnd();
  } catch (error) {
    outcome = outcomeOfError(error);
  } finally {
    await run?.unlock();
  }
  if (!run) return outcome;
  const notes = [...run.workspace.notes, ...run.recovery.notes, ...outcome.notes];
  return { ...outcome, notes, ...(await run.checks?.finish(outcome.status)) };
}

async function checksFor(job: Job, options: ApplyOptions, workspace: Workspace): Promise<Checks | undefined> {
  if (!(options.check || options.checkers || options.syntaxGate || workspace.ruleset.trusted.policy.checkers?.length))
    return undefined;
  return (await import("../check/checks.js")).openChecks(workspace, options, await job.checkerPool?.());
}

export function outcomeOfError(error: unknown): Outcome {
  const { problems } = failureOf(error);
  if (error instanceof BrokenError) return { status: "broken", ...EMPTY_OUTCOME, problems, rollback: error.report };
  return { status: "refused", ...EMPTY_OUTCOME, problems };
}

class Run {
  readonly recovery: Recovery;
  private lease: Lease | undefined;
  /** Once a person has approved a plan, no other may take its place. */
  private asked = false;

  constructor(
    private readonly job: Job,
    private readonly options: ApplyOptions,
    readonly workspace: Workspace,
    readonly checks: Checks | undefined,
  ) {
    this.recovery = new Recovery({ fs: workspace.fs, signal: options.signal });
  }

  async toEnd(): Promise<Outcome> {
    for (let attempt = 1; ; attempt++) {
      throwIfCancelled({ fs: this.workspace.fs, signal: this.options.signal });
      const last = attempt === MOST_ATTEMPTS;
      try {
        const outcome = await this.attempt(last);
        if (outcome) return outcome;
      } catch (error) {
        // The locks stay held for the next attempt, so that a writer who lost one race cannot lose them all.
        if (!(error instanceof StaleError) || this.asked || last) throw error;
      }
    }
  }

  async unlock(): Promise<void> {
    await this.lease?.release();
    this.lease = undefined;
  }

  /** Undefined when it must start again. */
  private async attempt(last: boolean): Promise<Outcome | undefined> {
    const { job, options, workspace } = this;
    const draft = await job.draft(workspace);
    const plan = draft.result.ok ? draft.result.value : undefined;
    const verdict = plan && (await this.judge(plan));
    const problems = plan && verdict?.decision !== "reject" ? await this.objections(plan) : [];
    const approved = plan && verdict && approve(plan, verdict, options.yes || options.approvedPlan !== undefined);
    if (approved && problems.length === 0 && !options.dryRun && hasWork(plan)) return this.commit(approved, verdict);

    // No lock will vouch for this answer, and it may rest on files that another run had half swapped.
    await this.unlock();
    if (!last && (await this.mayHaveMoved(draft))) return undefined;
    if (!plan || !verdict || problems.length > 0)
      throw new PatchError(draft.result.ok ? problems : draft.result.problems);
    if (options.dryRun) return previewed(plan, verdict, workspace, approved !== undefined);
    if (approved) return this.applied(plan, verdict);
    if (verdict.decision === "reject") return rejected(plan, verdict);

    const answer = await ask(plan, verdict, workspace, options);
    if ("status" in answer) return answer;
    this.asked = true;
    const outcome = hasWork(plan) ? await this.commit(answer.plan, verdict) : this.applied(plan, verdict);
    return { ...outcome, notes: [...outcome.notes, ...(await answer.remember())] };
  }

  private async judge(plan: Plan): Promise<Verdict> {
    const { ruleset } = this.workspace;
    const readsChecked = this.job.staleReads !== undefined;
    const verdict = assess(plan, ruleset, { readsChecked });
    const grants = verdict.decision === "ask" ? await this.options.grants?.list() : undefined;
    return grants?.length ? assess(plan, ruleset, { readsChecked, grants }) : verdict;
  }

  private async objections(plan: Plan): Promise<Problem[]> {
    const { approvedPlan } = this.options;
    if (approvedPlan === undefined || approvedPlan === planId(plan)) {
      const stale = this.job.staleReads?.(plan, this.workspace) ?? [];
      return stale.length > 0 || !this.checks ? stale : this.checks.admit(plan);
    }
    const message = `this is not plan ${approvedPlan}: the patch or a file has changed since that was shown`;
    return [{ code: "plan-changed", message, help: "send it again without the approval, to see the new plan" }];
  }

  private async mayHaveMoved({ looked }: Draft): Promise<boolean> {
    const folders = looked.map(({ path }) => dirname(path));
    if (await this.recovery.settle(folders, { repair: !this.options.dryRun })) return true;
    for (const { path, entry } of looked) {
      const now = entry && (await this.workspace.fs.stat(path));
      if (entry?.kind === "file" && (now?.id !== entry.id || now.links !== entry.links)) return true;
    }
    return false;
  }

  private async commit(plan: Approved, verdict: Verdict): Promise<Outcome> {
    const { workspace } = this;
    const folders = foldersToLock(plan);
    // Checkers can be slow, so none runs while other writers wait.
    if (!this.lease) await this.checks?.beforeCommit();
    if (!this.lease?.covers(folders)) {
      await this.unlock();
      this.lease = await lockFolders(this.recovery, workspace, folders);
    }
    // Made first, so that nothing can fail once the files have changed.
    const outcome = this.applied(plan, verdict);
    const committed = await commitUnder(this.lease, plan, workspace.progress);
    const { notes = [], historyId } = await this.job.committed(plan);
    await this.unlock();
    return {
      ...outcome,
      notes: [...outcome.notes, ...committed, ...notes],
      ...(historyId === undefined ? {} : { historyId }),
    };
  }

  private applied(plan: Plan, verdict: Verdict): Outcome {
    const findings = shownFindings(plan, verdict, "ask");
    return {
      status: "applied",
      ...EMPTY_OUTCOME,
      ...describePlan(plan),
      findings,
      notes: surprises(plan, this.workspace.ruleset),
    };
  }
}

export const hasWork = (plan: Plan): boolean =>
  plan.changes.length + plan.newFolders.length + plan.removedFolders.length > 0;

export async function lockFolders(
  recovery: Recovery,
  { fs }: Pick<Workspace, "fs">,
  folders: readonly string[],
): Promise<Lease> {
  requireFresh(await replacedFolder(fs, folders));
  try {
    return await recovery.lock(folders);
  } catch (error) {
    // A recovery, or another writer's rollback, may have removed a folder that the plan counted on.
    if (!(error instanceof PatchError)) requireFresh(await replacedFolder(fs, folders));
    throw error;
  }
}
