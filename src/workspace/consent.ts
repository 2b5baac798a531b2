// A person's answer to an ask.
import type { Verdict } from "../policy/assess.js";
import { causeOf, type Note } from "../problem.js";
import type { ApprovalRequest } from "../report/outcome.js";
import type { Answer, Approver, GrantStore } from "./options.js";

export interface Consent {
  readonly approved: boolean;
  readonly remember?: boolean | undefined;
  readonly reason?: string | undefined;
}

/** Only `true` is a yes: an approver that returns "no" or nothing has not approved. */
export function consentOf(answer: Answer): Consent {
  const stated = typeof answer === "object" && answer !== null ? answer : { approved: answer };
  return { ...stated, approved: stated.approved === true };
}

/** A person may never answer, so a cancelled call stops waiting. */
export async function ask(approver: Approver, request: ApprovalRequest, signal?: AbortSignal): Promise<Consent> {
  const { promise: cancelled, resolve } = Promise.withResolvers<Answer>();
  const cancel = () => resolve({ approved: false, reason: "the call was cancelled first" });
  signal?.addEventListener("abort", cancel);
  try {
    return consentOf(await Promise.race([approver(request), cancelled]));
  } catch (error) {
    return { approved: false, reason: `the approver failed: ${causeOf(error)}` };
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}

/** Grants what the verdict asked for from now on. Never throws. */
export async function remember({ findings }: Verdict, grants: GrantStore | undefined): Promise<Note[]> {
  try {
    const asked = findings.filter(({ verdict }) => verdict === "ask");
    await grants?.add(asked.map(({ path, permission }) => ({ path, permission })));
    return [];
  } catch (error) {
    return [{ code: "not-remembered", message: `the approval could not be saved: ${causeOf(error)}` }];
  }
}
