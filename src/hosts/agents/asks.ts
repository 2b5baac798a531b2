// What the hosts share whose approvals arrive in a later call than the ask.
import { PatchError } from "../../problem.js";
import type { ApprovalRequest, Outcome } from "../../report/outcome.js";
import { formatRequest } from "../../report/request.js";
import { outcomeOfError } from "../../workspace/outcomes.js";

const MOST_WAITING = 256;
const LONGEST_WHOLE_DIFF = 100_000;
const CLIPPED_DIFF_LINES = 200;

/** Plain text for a dialog. There is no "show more" in one, so only a huge diff is clipped. */
export function questionText(request: ApprovalRequest): string {
  const diffLines = request.fullDiff.length > LONGEST_WHOLE_DIFF ? CLIPPED_DIFF_LINES : "all";
  return formatRequest(request, { colour: false, diffLines });
}

export function unknownApproval(): Outcome {
  const message = "there is no record of the plan that this answer was given for";
  const help = "send it again, so that the user is asked again";
  return outcomeOfError(new PatchError({ code: "plan-changed", message, help }));
}

/** Forgets its oldest entry when full: nobody tells us of an ask that is never answered. */
export class Waiting<Value> extends Map<string, Value> {
  override set(key: string, value: Value): this {
    super.set(key, value);
    if (this.size > MOST_WAITING) this.delete(this.keys().next().value as string);
    return this;
  }
}
