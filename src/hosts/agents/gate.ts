import type { Result } from "../../problem.js";
import type { ApprovalRequest, Outcome } from "../../report/outcome.js";
import { Queue } from "../../session/queue.js";
import { createSession, Session, type SessionOptions } from "../../session/session.js";
import { sha256 } from "../../text/hash.js";
import type { PatchInput } from "../../workspace/job.js";
import type { CallOptions } from "../../workspace/options.js";
import { questionText, unknownApproval, Waiting } from "./asks.js";
import { refusal } from "./calls.js";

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

export interface Call {
  /** Whatever tells this call from others both when it is asked about and when it runs. */
  readonly identity: readonly unknown[];
  readonly patch: Result<PatchInput>;
  /** True if the person is known to have approved it, so that a plan must be on record. */
  readonly answered?: boolean;
}

/** Nobody can record reads in a session that only the adapter holds. */
export const sessionOf = (target: Target): Session =>
  target instanceof Session ? target : createSession({ tracksReads: false, ...target });

/**
 * Joins an SDK's two steps, "does this call need approval?" and "run it", by the id of the plan that was shown.
 * An ask is answered only if the first step recorded a plan, and the SDK confirms that this call was approved.
 */
export class Gate {
  private readonly session: Session;
  private readonly hasApprover: boolean;
  private readonly shownPlans: PlanStore;
  private readonly queue = new Queue();
  private readonly requests = new Waiting<ApprovalRequest>();

  constructor(target: Target, { shownPlans = new Waiting<string>() }: AdapterOptions) {
    this.session = sessionOf(target);
    this.hasApprover = !(target instanceof Session) && target.approver !== undefined;
    this.shownPlans = shownPlans;
  }

  async needsApproval(call: Call, callId: string): Promise<boolean> {
    const { patch } = call;
    if (this.hasApprover || !patch.ok) return false;
    const key = keyOf(call);
    // A resumed run may ask again. The person may still be looking at the first plan, so no other replaces it.
    const askedBefore = (await this.shown(key))?.callId === callId;
    if (askedBefore && this.requests.has(key)) return true;
    const proposal = await this.session.prepare(patch.value);
    const request = proposal.decision === "ask" ? await proposal.request() : undefined;
    if (!request) return false;
    this.requests.set(key, request);
    if (!askedBefore) await this.shownPlans.set(key, JSON.stringify({ callId, planId: request.planId }));
    return true;
  }

  question(call: Call): Question | undefined {
    const request = this.requests.get(keyOf(call));
    return request && { ...request, text: questionText(request) };
  }

  /** Calls run in the order in which they came, however long the store takes to answer for each. */
  run(call: Call, isApproved: (callId: string) => boolean, signal?: CallOptions["signal"]): Promise<Outcome> {
    return this.queue.add(async () => {
      if (!call.patch.ok) return refusal(call.patch);
      const key = keyOf(call);
      const shown = await this.shown(key);
      if (!shown && call.answered) return unknownApproval();
      if (!shown || !isApproved(shown.callId)) return this.session.apply(call.patch.value, { signal });
      this.requests.delete(key);
      await this.shownPlans.delete(key);
      return this.session.apply(call.patch.value, { signal, approvedPlan: shown.planId });
    });
  }

  private async shown(key: string): Promise<Shown | undefined> {
    const record = await this.shownPlans.get(key);
    return record ? JSON.parse(record) : undefined;
  }
}

const keyOf = ({ identity }: Call): string => sha256(JSON.stringify(identity));
