import { hash } from "node:crypto";
import type {
  ApprovalRequest,
  CallOptions,
  Outcome,
  PatchInput,
  Result,
  Session,
  SessionOptions,
} from "../../index.js";
import { questionText, unknownApproval, Waiting } from "./asks.js";
import { refusal } from "./calls.js";
import { hostSession, inTurns } from "./host-session.js";

/** Where an adapter applies patches: a session of yours, or the options for one of its own. */
export type Target = Session | SessionOptions;

/** Short strings by key. A `Map` will do, and any method may return a promise. */
export interface PlanStore {
  get(key: string): string | null | undefined | Promise<string | null | undefined>;
  set(key: string, value: string): unknown;
  delete(key: string): unknown;
}

export interface AdapterOptions {
  /** Remembers which plan each paused call showed. Needed only if another tool object or process resumes the run. */
  readonly shownPlans?: PlanStore | undefined;
}

/** What to show the person. `text` is all of it, escaped. */
export interface Question extends ApprovalRequest {
  readonly text: string;
}

interface Shown {
  readonly callId: string;
  readonly planId: string;
}

interface Review {
  readonly asks: boolean;
  readonly request: ApprovalRequest | undefined;
}

export interface Call {
  /** Whatever tells this call from others both when it is asked about and when it runs. */
  readonly identity: readonly unknown[];
  readonly patch: Result<PatchInput>;
  /** True if the person is known to have approved it, so that a plan that asks must be on record. */
  readonly answered?: boolean;
}

const isSession = (target: Target): target is Session => "prepare" in target;

export const sessionOf = (target: Target): Session => (isSession(target) ? target : hostSession(target));

/**
 * Joins an SDK's two steps, "does this call need approval?" and "run it", by the id of the plan that was shown.
 * An ask is answered only if the first step recorded a plan, and the SDK confirms that this call was approved.
 */
export class Gate {
  private readonly session: Session;
  private readonly hasApprover: boolean;
  private readonly shownPlans: PlanStore;
  private readonly inTurn = inTurns();
  private readonly reviews = new Waiting<Review>();

  constructor(
    target: Target,
    { shownPlans = new Waiting<string>() }: AdapterOptions,
    /** True where the application can ask about a call that the policy allows, so that each needs a question. */
    private readonly reviewsAll = false,
  ) {
    this.session = sessionOf(target);
    this.hasApprover = !isSession(target) && target.approver !== undefined;
    this.shownPlans = shownPlans;
  }

  /** Plans the call as a person would be shown it, and tells whether the run must pause for that. */
  async review(call: Call, callId: string): Promise<boolean> {
    const { patch } = call;
    if (!patch.ok || (this.hasApprover && !this.reviewsAll)) return false;
    const key = keyOf(call);
    // A resumed run may ask again. The person may still be looking at the first plan, so no other replaces it.
    const askedBefore = (await this.shown(key))?.callId === callId;
    if (askedBefore && this.reviews.get(key)?.asks) return true;

    const proposal = await this.session.prepare(patch.value);
    const asks = proposal.decision === "ask" && !this.hasApprover;
    const request = asks || this.reviewsAll ? await proposal.request() : undefined;
    this.reviews.set(key, { asks, request });
    if (asks && !askedBefore) await this.shownPlans.set(key, JSON.stringify({ callId, planId: request?.planId }));
    return asks;
  }

  /** What `review` answered, if this call has had one and has not run since. */
  reviewed(call: Call): boolean | undefined {
    return this.reviews.get(keyOf(call))?.asks;
  }

  question(call: Call): Question | undefined {
    const request = this.reviews.get(keyOf(call))?.request;
    return request && { ...request, text: questionText(request) };
  }

  /** Calls run in the order in which they came, however long the store takes to answer for each. */
  run(call: Call, isApproved: (callId: string) => boolean, signal?: CallOptions["signal"]): Promise<Outcome> {
    return this.inTurn(async () => {
      if (!call.patch.ok) return refusal(call.patch.problems);
      const key = keyOf(call);
      const review = this.reviews.get(key);
      const shown = await this.shown(key);
      if (shown && !isApproved(shown.callId)) return this.session.apply(call.patch.value, { signal });
      this.reviews.delete(key);
      if (shown) await this.shownPlans.delete(key);

      const approvedPlan = shown?.planId ?? (call.answered ? review?.request?.planId : undefined);
      const outcome = await this.session.apply(call.patch.value, { signal, approvedPlan });
      return call.answered && outcome.status === "ask" ? unknownApproval() : outcome;
    });
  }

  private async shown(key: string): Promise<Shown | undefined> {
    const record = await this.shownPlans.get(key);
    return record ? JSON.parse(record) : undefined;
  }
}

const keyOf = ({ identity }: Call): string => hash("sha256", JSON.stringify(identity));
