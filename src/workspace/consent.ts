// The outcomes in which a plan is shown to someone instead of written.
import { shownPath } from "../fs/paths.js";
import { planId } from "../plan/content.js";
import type { Change, Plan } from "../plan/plan.js";
import { type Approved, approve } from "../policy/approval.js";
import type { Verdict } from "../policy/assess.js";
import type { Decision, Finding } from "../policy/policy.js";
import { causeOf, type Note, type Problem } from "../problem.js";
import { type ApprovalRequest, describePlan, EMPTY_OUTCOME, type Outcome } from "../report/outcome.js";
import type { Preview } from "../report/preview.js";
import { surprises } from "../report/surprises.js";
import { findingLines } from "../report/text.js";
import type { Answer, ApplyOptions } from "./options.js";
import type { Workspace } from "./workspace.js";

const REQUEST_DIFF_LINES = 200;

export function shownFindings({ cwd }: Plan, { findings }: Verdict, only?: Decision): Finding[] {
  return findings
    .filter(({ verdict }) => verdict === (only ?? verdict))
    .map((it) => ({ ...it, path: shownPath(cwd, it.path) }));
}

async function previewOf(plan: Plan, workspace: Workspace, reader: "model" | "person"): Promise<Preview> {
  const { preview } = await import("../report/preview.js");
  const mayShow = ({ path, via, before, shared }: Change) =>
    reader === "person" || (!before && !plan.restores) || (!shared && workspace.mayQuote(path, via));
  return preview(plan, workspace.codec, mayShow);
}

export async function previewed(
  plan: Plan,
  verdict: Verdict,
  workspace: Workspace,
  approved: boolean,
): Promise<Outcome> {
  return {
    status: "previewed",
    ...EMPTY_OUTCOME,
    ...describePlan(plan),
    ...(await previewOf(plan, workspace, "model")),
    findings: shownFindings(plan, verdict),
    notes: surprises(plan, workspace.ruleset),
    verdict: approved ? "allow" : verdict.decision,
    planId: planId(plan),
  };
}

export function rejected(plan: Plan, verdict: Verdict): Outcome {
  const findings = shownFindings(plan, verdict, "reject");
  const help = "no approval can allow this; leave these paths out of the patch";
  const problems: Problem[] = [
    { code: "rejected", message: "the policy rejects this patch", evidence: findingLines(findings), help },
  ];
  return { status: "rejected", ...EMPTY_OUTCOME, ...describePlan(plan), findings, problems };
}

/** A person may never answer, so a cancelled call stops waiting. */
function unlessCancelled(answer: Answer | Promise<Answer>, signal: ApplyOptions["signal"]): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const cancel = () => resolve({ approved: false, reason: "the call was cancelled first" });
    const target = signal instanceof EventTarget ? signal : undefined;
    target?.addEventListener("abort", cancel);
    Promise.resolve(answer)
      .finally(() => target?.removeEventListener("abort", cancel))
      .then(resolve, reject);
  });
}

export interface Consent {
  readonly plan: Approved;
  /** Stores the grants, if the answer asked for that. */
  remember(): Promise<Note[]>;
}

/** Puts an ask to the approver. Anything but consent is the run's outcome. */
export async function ask(
  plan: Plan,
  verdict: Verdict,
  workspace: Workspace,
  { approver, grants, signal }: ApplyOptions,
): Promise<Consent | Outcome> {
  const id = planId(plan);
  const findings = shownFindings(plan, verdict, "ask");
  const described = { ...EMPTY_OUTCOME, ...describePlan(plan), findings };
  if (!approver) {
    const rewrite = findings.some(({ rule }) => rule === "overwrite")
      ? 'to replace a file on purpose, put "*** Delete File: PATH" before the Add or Move; otherwise '
      : "";
    const help = `${rewrite}ask the user, who can allow exactly this plan by piping the same patch to: patchgate --approve ${id}`;
    const problems: Problem[] = [
      { code: "needs-approval", message: "this patch needs approval", evidence: findingLines(findings), help },
    ];
    return { status: "ask", ...described, ...(await previewOf(plan, workspace, "model")), problems, planId: id };
  }

  const { files, diff: fullDiff } = await previewOf(plan, workspace, "person");
  const head = fullDiff.split("\n", REQUEST_DIFF_LINES + 1);
  const diff = `${head.slice(0, -1).join("\n")}\n`.slice(0, fullDiff.length);
  const request: ApprovalRequest = {
    planId: id,
    cwd: plan.cwd,
    files,
    newFolders: described.newFolders,
    findings,
    diff,
    clipped: diff !== fullDiff,
    fullDiff,
  };
  let answer: Answer;
  try {
    answer = await unlessCancelled(approver(request), signal);
  } catch (error) {
    answer = { approved: false, reason: `the approver failed: ${causeOf(error)}` };
  }
  const decided = typeof answer === "object" && answer !== null ? answer : { approved: answer };
  const approved = approve(plan, verdict, decided.approved === true);
  if (!approved) {
    const reason = "reason" in decided && decided.reason ? `: ${decided.reason}` : "";
    return {
      status: "rejected",
      ...described,
      problems: [{ code: "declined", message: `the user declined this patch${reason}` }],
    };
  }

  async function remember(): Promise<Note[]> {
    if (!("remember" in decided && decided.remember)) return [];
    try {
      await grants?.add(
        verdict.findings.filter((it) => it.verdict === "ask").map(({ path, permission }) => ({ path, permission })),
      );
      return [];
    } catch (error) {
      return [
        {
          code: "not-remembered",
          message: `the approval could not be saved: ${causeOf(error)}`,
        },
      ];
    }
  }
  return { plan: approved, remember };
}
