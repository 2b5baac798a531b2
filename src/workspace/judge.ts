// Decides what may become of a draft: the policy's verdict first, then the other reasons to refuse it.
import type { Checks } from "../check/checks.js";
import { planId } from "../plan/content.js";
import type { Plan } from "../plan/plan.js";
import type { Draft } from "../plan/planner.js";
import { assess, type Verdict } from "../policy/assess.js";
import type { Decision, Grant } from "../policy/policy.js";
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
    | {
        readonly decision: Decision;
        readonly verdict: Verdict;
        /** Present if `verdict` is of a blind draft. Only a person may learn of this one, and only it can be written. */
        readonly actual?: Judgement;
      }
    | { readonly decision: "refuse"; readonly problems: readonly Problem[] }
  );

export async function judge(run: Run): Promise<Judgement> {
  run.context.survey.lookAgain();
  const draft = await run.job.draft(run.context);
  const verdictOn = assessor(run);
  const { yes, approvedPlan } = run.options;

  async function judgeActual({ result, looked }: Draft): Promise<Judgement> {
    if (!result.ok) return { decision: "refuse", problems: result.problems, looked };
    const verdict = await verdictOn(result.value);
    const problems = verdict.decision === "reject" ? [] : await objections(result.value, run);
    if (problems.length > 0) return { decision: "refuse", problems, looked };
    return { decision: verdict.decision, verdict, looked };
  }
  if (!draft.blind || (yes && approvedPlan === undefined)) return judgeActual(draft);

  // The blind draft decides, until a person has answered: with a grant, with this plan's id, or later.
  const { result, looked } = draft.blind;
  if (!result.ok) return { decision: "refuse", problems: result.problems, looked };
  const verdict = await verdictOn(result.value);
  if (verdict.decision === "reject") return { decision: "reject", verdict, looked };
  const problems = otherPlan(result.value, run);
  if (problems.length > 0) return { decision: "refuse", problems, looked };
  const actual = await judgeActual(draft);
  const answered = verdict.decision === "allow" || approvedPlan !== undefined;
  return answered ? actual : { decision: "ask", verdict, actual, looked };
}

/** It lists the grants only if something asks, and then once. */
function assessor({ job, context, options }: Run): (plan: Plan) => Promise<Verdict> {
  const readsChecked = job.staleReads !== undefined;
  const { notOwn } = job;
  let grants: readonly Grant[] | undefined;
  return async (plan) => {
    const verdict = assess(plan, context.ruleset, { readsChecked, notOwn });
    if (verdict.decision !== "ask") return verdict;
    grants ??= await options.grants?.list();
    return grants?.length ? assess(plan, context.ruleset, { readsChecked, notOwn, grants }) : verdict;
  };
}

function otherPlan(plan: Plan, { options: { approvedPlan } }: Run): Problem[] {
  if (approvedPlan === undefined || approvedPlan === planId(plan)) return [];
  const message = `this is not plan ${approvedPlan}: the patch or a file has changed since that was shown`;
  return [{ code: "plan-changed", message, help: "send it again without the approval, to see the new plan" }];
}

async function objections(plan: Plan, run: Run): Promise<Problem[]> {
  const changed = otherPlan(plan, run);
  if (changed.length > 0) return changed;
  const stale = run.job.staleReads?.(plan, run.context) ?? [];
  return stale.length > 0 || !run.checks ? stale : run.checks.admit(plan);
}

/** What is, or would be, written: the judgement itself unless it is of a blind draft. */
export const actualOf = (judgement: Judgement): Judgement =>
  (judgement.decision !== "refuse" && judgement.actual) || judgement;
