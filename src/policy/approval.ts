import type { Plan } from "../plan/plan.js";
import type { Verdict } from "./assess.js";

declare const APPROVED: unique symbol;

/** A plan that policy or a person has let through. Only `approve` makes one, and `commit` takes nothing else. */
export type Approved = Plan & { readonly [APPROVED]: true };

const approved = new WeakSet<Plan>();

/** The plan, if the verdict is its own, and allows it or asks and has `consent`. No consent answers a reject. */
export function approve(plan: Plan, verdict: Verdict, consent = false): Approved | undefined {
  if (verdict.plan !== plan) return undefined;
  if (verdict.decision !== "allow" && !(verdict.decision === "ask" && consent === true)) return undefined;
  approved.add(plan);
  return plan as Approved;
}

/** For callers whom the type does not bind. */
export const isApproved = (plan: Plan): boolean => approved.has(plan);
