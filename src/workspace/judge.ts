// Decides what may become of a draft: the policy's verdict first, then the other reasons to refuse it.
import type { Checks } from "../check/checks.js";
import { planId } from "../plan/content.js";
import type { Plan } from "../plan/plan.js";
import type { Draft } from "../plan/planner.js";
import { assess, type Verdict } from "../policy/assess.js";
import type { Decision } from "../policy/policy.js";
import type { Problem } from "../problem.js";
import type { Context } from "./context.js";
import type { Job } from "./job.js";
import type { ApplyOptions } from "./options.js";

/** What stays the same when a job is planned again. */
export interface Run {
  readonly job: Job;
  readonly context: Context;
  readonly options: ApplyOptions;
  readonly checks: Checks | undefined;
}

export type Judgement = Pick<Draft, "looked"> &
  (
    | { readonly decision: Decision; readonly verdict: Verdict }
    | { readonly decision: "refuse"; readonly problems: readonly Problem[] }
  );

export async function judge(run: Run): Promise<Judgement> {
  const { result, looked } = await run.job.draft(run.context);
  if (!result.ok) return { decision: "refuse", problems: result.problems, looked };
  const verdict = await verdictOn(result.value, run);
  const problems = verdict.decision === "reject" ? [] : await objections(result.value, run);
  if (problems.length > 0) return { decision: "refuse", problems, looked };
  return { decision: verdict.decision, verdict, looked };
}

async function verdictOn(plan: Plan, { job, context, options }: Run): Promise<Verdict> {
  const readsChecked = job.staleReads !== undefined;
  const verdict = assess(plan, context.ruleset, { readsChecked });
  const grants = verdict.decision === "ask" ? await options.grants?.list() : undefined;
  return grants?.length ? assess(plan, context.ruleset, { readsChecked, grants }) : verdict;
}

async function objections(plan: Plan, { job, context, options, checks }: Run): Promise<Problem[]> {
  const { approvedPlan } = options;
  if (approvedPlan !== undefined && approvedPlan !== planId(plan)) {
    const message = `this is not plan ${approvedPlan}: the patch or a file has changed since that was shown`;
    return [{ code: "plan-changed", message, help: "send it again without the approval, to see the new plan" }];
  }
  const stale = job.staleReads?.(plan, context) ?? [];
  return stale.length > 0 || !checks ? stale : checks.admit(plan);
}
