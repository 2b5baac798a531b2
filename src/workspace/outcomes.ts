// A judged plan as others see it: outcomes for a model, and the approval request for a person.
import { BrokenError } from "../commit/rollback.js";
import { shownPath } from "../fs/paths.js";
import { planId } from "../plan/content.js";
import type { Change, Plan } from "../plan/plan.js";
import type { Verdict } from "../policy/assess.js";
import type { Decision, Finding } from "../policy/policy.js";
import { failureOf, type Problem } from "../problem.js";
import { type ApprovalRequest, describePlan, EMPTY_OUTCOME, type Outcome } from "../report/outcome.js";
import { planNotes } from "../report/plan-notes.js";
import type { Preview } from "../report/preview.js";
import { findingLines } from "../report/text.js";
import type { Context } from "./context.js";
import type { Judgement, Run } from "./judge.js";
import { seenBy } from "./stale.js";
import { keepWaiting } from "./waiting.js";

const REQUEST_DIFF_LINES = 200;
const HOW_TO_OVERWRITE = 'to replace a file on purpose, put "*** Delete File: PATH" before the Add or Move';

export type Reader = "model" | "person";

function shownFindings({ plan, findings }: Verdict, only?: Decision): Finding[] {
  return findings
    .filter(({ verdict }) => verdict === (only ?? verdict))
    .map((it) => ({ ...it, path: shownPath(plan.cwd, it.path) }));
}

const described = (verdict: Verdict, only?: Decision) => ({
  ...EMPTY_OUTCOME,
  ...describePlan(verdict.plan),
  findings: shownFindings(verdict, only),
});

async function previewFor(reader: Reader, plan: Plan, { codec }: Context): Promise<Preview> {
  const { preview, WITHHELD } = await import("../report/preview.js");
  // A new file holds only what the model itself wrote, unless an undo brings it back.
  const mayShow = ({ before, quotable }: Change) => reader === "person" || quotable || (!before && !plan.restores);
  return preview(plan, codec, (change) => (mayShow(change) ? undefined : WITHHELD));
}

export const refused = (problems: readonly Problem[]): Outcome => ({ status: "refused", ...EMPTY_OUTCOME, problems });

/** Whatever was thrown, as an outcome. */
export function outcomeOfError(error: unknown): Outcome {
  const { problems } = failureOf(error);
  if (error instanceof BrokenError) return { status: "broken", ...EMPTY_OUTCOME, problems, rollback: error.report };
  return refused(problems);
}

export function applied(verdict: Verdict, { ruleset }: Context): Outcome {
  return { status: "applied", ...described(verdict, "ask"), notes: planNotes(verdict.plan, ruleset) };
}

/** `consented` is true where an ask has its answer already, as with --yes. */
export async function previewed(verdict: Verdict, context: Context, consented: boolean): Promise<Outcome> {
  const { plan, decision } = verdict;
  return {
    status: "previewed",
    ...described(verdict),
    ...(await previewFor("model", plan, context)),
    notes: planNotes(plan, context.ruleset),
    verdict: consented && decision === "ask" ? "allow" : decision,
    planId: planId(plan),
  };
}

export function rejected(verdict: Verdict): Outcome {
  const report = described(verdict, "reject");
  const problem: Problem = {
    code: "rejected",
    message: "the policy rejects this patch",
    evidence: findingLines(report.findings),
    help: report.findings.every(({ rule }) => rule === "read-only")
      ? "no file can be changed in this mode; describe the change to the user instead"
      : "no approval can allow this; leave these paths out of the patch",
  };
  return { status: "rejected", ...report, problems: [problem] };
}

export function declined(verdict: Verdict, reason: string | undefined): Outcome {
  const message = `the user declined this patch${reason ? `: ${reason}` : ""}`;
  return { status: "rejected", ...described(verdict, "ask"), problems: [{ code: "declined", message }] };
}

/** An ask that nobody is there to answer. With `history` it is kept for a person to answer later. */
export async function unanswered(verdict: Verdict, looked: Judgement["looked"], run: Run): Promise<Outcome> {
  const { context } = run;
  const id = planId(verdict.plan);
  const report = described(verdict, "ask");
  const { howToOverwrite = HOW_TO_OVERWRITE } = run.options;
  const rewrite = report.findings.some(({ rule }) => rule === "overwrite") ? `${howToOverwrite}; otherwise ` : "";
  const preview = await previewFor("model", verdict.plan, context);
  const waits =
    keepWaiting(run, id, { ...report, ...preview, seen: seenBy(verdict.plan, looked) }) && context.fs.onDisk;
  const how = waits
    ? `who can read it with \`patchgate show ${id}\` and allow it with`
    : "who can allow exactly this plan by piping the same patch to";
  const problem: Problem = {
    code: "needs-approval",
    message: "this patch needs approval",
    evidence: findingLines(report.findings),
    help: `${rewrite}ask the user, ${how}: patchgate --approve ${id}`,
  };
  return { status: "ask", ...report, ...preview, problems: [problem], planId: id };
}

/** A dialog may show only the start of a diff, so the files that ask go there. */
function askedFirst({ plan, findings }: Verdict): Plan {
  const asked = new Set(findings.filter(({ verdict }) => verdict === "ask").map(({ path }) => path));
  return { ...plan, changes: plan.changes.toSorted((a, b) => Number(asked.has(b.path)) - Number(asked.has(a.path))) };
}

/** A patch that does not fit a guarded file is asked about too, or the lack of a question would say so. */
export async function requestFor(outward: Verdict, actual: Judgement, context: Context): Promise<ApprovalRequest> {
  if (actual.decision !== "refuse") return describeRequest(actual.verdict, context);
  const request = await describeRequest(outward, context, "model");
  const why = `; nothing will be written, and a yes only lets the agent learn why: ${actual.problems[0]?.message}`;
  const findings = request.findings.map((it, index) => (index === 0 ? { ...it, reason: it.reason + why } : it));
  return { ...request, findings };
}

async function describeRequest(
  verdict: Verdict,
  context: Context,
  reader: Reader = "person",
): Promise<ApprovalRequest> {
  const { plan } = verdict;
  const { newFolders, removedFolders, findings } = described(verdict, "ask");
  const { files, diff: fullDiff } = await previewFor(reader, askedFirst(verdict), context);
  const head = fullDiff.split("\n", REQUEST_DIFF_LINES + 1);
  const diff = `${head.slice(0, -1).join("\n")}\n`.slice(0, fullDiff.length);
  const clipped = diff !== fullDiff;
  const folders = { newFolders, ...(removedFolders && { removedFolders }) };
  return { planId: planId(plan), cwd: plan.cwd, files, ...folders, findings, diff, clipped, fullDiff };
}
