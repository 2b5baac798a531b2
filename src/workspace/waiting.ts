// Keeps an ask that nobody answered, and plans it again for the person who comes later.
import { resolve } from "node:path";
import { type Ask, type Subject, WaitingPlans } from "../history/waiting.js";
import { asBuffer } from "../text/encoding.js";
import type { PatchInput } from "./job.js";
import type { Run } from "./judge.js";

export const subjectOf = (input: PatchInput): Subject =>
  input instanceof Uint8Array
    ? { kind: "bytes", base64: asBuffer(input).toString("base64") }
    : { kind: "input", value: input };

type Sent = Extract<Subject, { kind: "bytes" | "input" }>;

export const inputOf = (subject: Sent): PatchInput =>
  subject.kind === "bytes" ? Buffer.from(subject.base64, "base64") : (subject.value as PatchInput);

export function textOfSubject(subject: Sent): string {
  const input = inputOf(subject);
  return typeof input === "string" || Buffer.isBuffer(input) ? input.toString() : JSON.stringify(input, undefined, 2);
}

/** Whether the ask now waits. Never throws. */
export function keepWaiting(
  { job, context, options }: Run,
  id: string,
  { files, findings, diff = "", seen = [] }: Pick<Ask, "files" | "findings" | "diff" | "seen">,
): boolean {
  const subject = options.history ? job.subject() : undefined;
  if (!subject) return false;
  const { policy, policyFile, strict, encoding, syntaxGate } = options;
  return new WaitingPlans(context.storage).keep(id, {
    cwd: context.cwd,
    subject,
    files,
    findings,
    diff,
    seen,
    options: {
      base: context.base,
      policy,
      policyFile: policyFile && resolve(policyFile),
      strict,
      encoding,
      syntaxGate,
    },
  });
}
