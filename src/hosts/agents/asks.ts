// What the hosts share that put a question to a person.
import { type ApprovalRequest, formatRequest, type Outcome } from "../../index.js";
import { refusal } from "./calls.js";

const MAX_WAITING = 256;
const MAX_WHOLE_DIFF = 100_000;
const CLIPPED_DIFF_LINES = 200;
/** For a dialog that does not scroll. */
export const DIALOG_DIFF_LINES = 12;

/** Plain text for a dialog. Few have a "show more", so by default only a huge diff is clipped. */
export function questionText(request: ApprovalRequest, diffLines?: number): string {
  const fitting = request.fullDiff.length > MAX_WHOLE_DIFF ? CLIPPED_DIFF_LINES : "all";
  return formatRequest(request, { colour: false, diffLines: diffLines ?? fitting });
}

export function unknownApproval(): Outcome {
  const message = "there is no record of the plan that this answer was given for";
  return refusal([{ code: "plan-changed", message, help: "send it again, so that the user is asked again" }]);
}

/** Forgets its oldest entry when full: nobody tells us of an ask that is never answered. */
export class Waiting<Value> extends Map<string, Value> {
  override set(key: string, value: Value): this {
    super.set(key, value);
    if (this.size > MAX_WAITING) this.delete(this.keys().next().value as string);
    return this;
  }
}
