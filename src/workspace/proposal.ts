// The one pipeline, in two halves: `propose` plans and judges, and the proposal's `commit` asks, writes and checks.
import type { Checks } from "../check/checks.js";
import { throwIfCancelled } from "../commit/lock.js";
import { StaleError } from "../commit/recheck.js";
import { WaitingPlans } from "../history/waiting.js";
import { planId } from "../plan/content.js";
import { hasWork, type Plan } from "../plan/plan.js";
import { approve } from "../policy/approval.js";
import type { Verdict } from "../policy/assess.js";
import type { Decision } from "../policy/policy.js";
import type { Note } from "../problem.js";
import type { ApprovalRequest, Outcome } from "../report/outcome.js";
import { COMMIT_OPTIONS, statedOptions } from "./check-options.js";
import { ask, type Consent, consentOf, remember } from "./consent.js";
import { type Context, contextOf, type Site } from "./context.js";
import type { Job } from "./job.js";
import { actualOf, type Judgement, judge, type Run } from "./judge.js";
import type { ApplyOptions, CommitOptions } from "./options.js";
import { applied, declined, outcomeOfError, previewed, refused, rejected, requestFor, unanswered } from "./outcomes.js";
import { type Writer, writerFor } from "./writer.js";

/** A change that is planned and judged, and not yet written. It holds no lock, so it can wait or be dropped. */
export interface Proposal {
  /** The policy's decision, or "refuse" if the input does not fit the files. */
  readonly decision: Decision | "refuse";
  /** These two are undefined if it does not fit the files. For a guarded file that is an "ask": keep it from a model. */
  readonly plan: Plan | undefined;
  readonly verdict: Verdict | undefined;
  /** Undefined for a refusal. */
  readonly planId: string | undefined;
  /** What to show a person. Its diff hides nothing. Undefined for a refusal. */
  request(): Promise<ApprovalRequest | undefined>;
  /** What a dry run answers. It is fit to show to a model. */
  preview(): Promise<Outcome>;
  /** Writes the plan if policy or `consent` allows it, and otherwise says why not. Never throws. */
  commit(options?: CommitOptions): Promise<Outcome>;
}

/** Under its locks only a writer that ignores them can make a plan stale, so this is seldom reached. */
const MAX_ATTEMPTS = 20;

/** Writes nothing and never throws: whatever goes wrong, in `open` too, becomes a refused proposal. */
export async function propose(open: () => Promise<{ site: Site; job: Job; options: ApplyOptions }>): Promise<Proposal> {
  let notes: readonly Note[] = [];
  try {
    const { site, job, options } = await open();
    const context = await contextOf(site, options);
    notes = context.notes;
    const run = { job, context, options, checks: await checksFor(job, context, options) };
    const reader = writerFor(context, options);
    return new Prepared(run, await judgeSettled(run, reader), reader.notes);
  } catch (error) {
    const outcome = async () => ({ ...outcomeOfError(error), notes });
    const nothing = { plan: undefined, verdict: undefined, planId: undefined, request: async () => undefined };
    return { decision: "refuse", ...nothing, preview: outcome, commit: outcome };
  }
}

async function checksFor(job: Job, context: Context, options: ApplyOptions): Promise<Checks | undefined> {
  if (!(context.check || context.syntaxGate || options.checkers || context.ruleset.trusted.policy.checkers?.length))
    return undefined;
  return (await import("../check/checks.js")).openChecks(context, options, await job.checkerPool?.());
}

/** Judges again until no other patch was half written meanwhile. A plan that will be written is checked under its lock. */
async function judgeSettled(run: Run, writer: Writer): Promise<Judgement> {
  for (let attempt = 1; ; attempt++) {
    throwIfCancelled(run.options);
    const judgement = await judge(run);
    if (writesUnasked(judgement, run.options) || attempt === MAX_ATTEMPTS) return judgement;
    if (!(await writer.sawUnfinished(judgement, { repair: false }))) return judgement;
  }
}

const consentsInAdvance = ({ yes, approvedPlan }: ApplyOptions): boolean => yes === true || approvedPlan !== undefined;

function writesUnasked(judgement: Judgement, options: ApplyOptions): boolean {
  const allowed = judgement.decision === "allow" || (judgement.decision === "ask" && consentsInAdvance(options));
  return allowed && !options.dryRun && hasWork(judgement.verdict.plan);
}

class Prepared implements Proposal {
  readonly decision: Proposal["decision"];
  readonly verdict: Verdict | undefined;
  readonly plan: Plan | undefined;

  constructor(
    private readonly run: Run,
    private readonly judgement: Judgement,
    /** Of interrupted patches, which only a commit recovers. */
    private readonly unrecovered: readonly Note[],
  ) {
    this.decision = judgement.decision;
    const actual = actualOf(judgement);
    this.verdict = actual.decision === "refuse" ? undefined : actual.verdict;
    this.plan = this.verdict?.plan;
  }

  /** Worked out on demand, since it hashes every file. */
  get planId(): string | undefined {
    return this.judgement.decision === "refuse" ? undefined : planId(this.judgement.verdict.plan);
  }

  async request(): Promise<ApprovalRequest | undefined> {
    const { judgement, run } = this;
    return judgement.decision === "refuse"
      ? undefined
      : requestFor(judgement.verdict, actualOf(judgement), run.context);
  }

  async preview(): Promise<Outcome> {
    const { judgement, run } = this;
    const outcome =
      judgement.decision === "refuse"
        ? refused(judgement.problems)
        : await previewed(judgement.verdict, run.context, consentsInAdvance(run.options)).catch(outcomeOfError);
    return this.finish(outcome, this.unrecovered);
  }

  async commit(given: CommitOptions = {}): Promise<Outcome> {
    const work = async () => {
      const options = { ...this.run.options, ...statedOptions(given, COMMIT_OPTIONS) };
      if (options.dryRun) return this.preview();
      const writer = writerFor(this.run.context, options);
      const outcome = await new Commit(this.run, options, writer)
        .toEnd(this.judgement)
        .catch(outcomeOfError)
        .finally(() => writer.unlock());
      const isAnswered = outcome.status === "applied" || outcome.problems[0]?.code === "declined";
      if (options.history && isAnswered)
        new WaitingPlans(this.run.context.storage).forget(() => (this.decision === "ask" ? this.planId : undefined));
      return this.finish(outcome, writer.notes);
    };
    return (this.run.job.schedule?.(work) ?? work()).catch(outcomeOfError);
  }

  private async finish(outcome: Outcome, recovery: readonly Note[]): Promise<Outcome> {
    const { context, checks } = this.run;
    const notes = [...context.notes, ...recovery, ...outcome.notes];
    const additions = await checks?.finish(outcome.status);
    // The gate has seen the actual plan, of which a blind preview must tell nothing.
    const isBlind = outcome.status === "previewed" && actualOf(this.judgement) !== this.judgement;
    return { ...outcome, notes, ...(isBlind ? {} : additions) };
  }
}

/** One call of `commit`. */
class Commit {
  /** Once a person has answered for one plan, no other may take its place. */
  private consent: Consent | undefined;

  constructor(
    private readonly run: Run,
    private readonly options: ApplyOptions & CommitOptions,
    private readonly writer: Writer,
  ) {
    this.consent = options.consent === undefined ? undefined : consentOf(options.consent);
  }

  async toEnd(first: Judgement): Promise<Outcome> {
    for (let attempt = 1, judgement = first; ; attempt++) {
      try {
        throwIfCancelled(this.options);
        return await this.attempt(judgement, attempt < MAX_ATTEMPTS);
      } catch (error) {
        if (!(error instanceof StaleError && this.mayReplan && attempt < MAX_ATTEMPTS)) throw error;
        judgement = await judge(this.run);
      }
    }
  }

  private get mayReplan(): boolean {
    return this.options.replan === true && !this.consent;
  }

  private async attempt(judgement: Judgement, mayRetry: boolean): Promise<Outcome> {
    const { run, options, writer } = this;
    if (!writesUnasked(judgement, options)) {
      const unfinished = await writer.sawUnfinished(judgement, { repair: true });
      if (unfinished && mayRetry && this.mayReplan) throw new StaleError(run.context.cwd);
    }
    if (judgement.decision === "refuse") return refused(judgement.problems);
    const { verdict } = judgement;
    if (verdict.decision === "reject") return rejected(verdict);
    if (verdict.decision === "ask" && !this.consent && !consentsInAdvance(options)) {
      if (!options.approver) return unanswered(verdict, judgement.looked, run);
      const request = await requestFor(verdict, actualOf(judgement), run.context);
      throwIfCancelled(options);
      this.consent = await ask(options.approver, request, options.signal);
    }
    if (this.consent?.approved === false) return declined(verdict, this.consent.reason);
    const actual = actualOf(judgement);
    if (actual.decision === "refuse") return refused(actual.problems);
    const outcome = await this.write(actual.verdict);
    const notes = this.consent?.remember ? await remember(verdict, options.grants) : [];
    return { ...outcome, notes: [...outcome.notes, ...notes] };
  }

  private async write(verdict: Verdict): Promise<Outcome> {
    const { job, context, checks } = this.run;
    // Made first, so that nothing can fail once the files have changed.
    const outcome = applied(verdict, context);
    const plan = approve(verdict.plan, verdict, true);
    if (!plan) return rejected(verdict);
    if (!hasWork(plan)) return { ...outcome, notes: [...outcome.notes, ...(job.needless?.() ?? [])] };
    // Checkers can be slow, so none runs while other writers wait.
    if (!this.writer.holdsLocks) await checks?.beforeCommit();
    const written = await this.writer.write(plan);
    const { notes = [], ...recorded } = job.committed(plan);
    await this.writer.unlock();
    return { ...outcome, ...recorded, notes: [...outcome.notes, ...written, ...notes] };
  }
}
