import type { CheckerPool } from "../check/pool.js";
import type { Edit, TextEditorCommand } from "../convert/edit.js";
import type { Recorded } from "../history/history.js";
import type { Subject } from "../history/waiting.js";
import { type Limits, pastLimit } from "../limits.js";
import { inDirectory, readEnvelope, textOfInput } from "../patch/parse.js";
import type { Patch } from "../patch/patch.js";
import { unwrap } from "../patch/unwrap.js";
import { withBlindDraft } from "../plan/blind.js";
import type { Plan } from "../plan/plan.js";
import { type Draft, draftPatch } from "../plan/planner.js";
import { type Note, PatchError, type Problem } from "../problem.js";
import type { Outcome } from "../report/outcome.js";
import type { Context } from "./context.js";

/** An envelope, a unified diff or edits in JSON, as text or bytes; a parsed patch; or edits. */
export type PatchInput = string | Uint8Array | Patch | readonly (Edit | TextEditorCommand)[];

/** One change to make, such as a patch or an undo. The optional parts are a session's. */
export interface Job {
  /** Called again whenever the files turn out to have changed. */
  draft(context: Context): Promise<Draft>;
  /** Runs after the commit and before its locks are released, so that records keep the order of commits. Never throws. */
  committed(plan: Plan): Recorded;
  /** Runs instead if the files are as the job would leave them. Never throws. */
  readonly needless?: (() => Note[]) | undefined;
  /** Set for an undo that asks whatever the policy allows, since the patch may be anyone's. */
  readonly notOwn?: true | undefined;
  /** What to keep of an ask, so that another process can plan it again. Undefined if only this one could. */
  subject(): Subject | undefined;
  /** Reasons to refuse a plan that rests on what the agent read. Present only where reads are recorded. */
  readonly staleReads?: ((plan: Plan, context: Context) => Problem[]) | undefined;
  /** Where checkers stay alive between patches. Without it they end with the commit. */
  readonly checkerPool?: (() => Promise<CheckerPool>) | undefined;
  /** Runs a commit when its turn comes. */
  readonly schedule?: ((commit: () => Promise<Outcome>) => Promise<Outcome>) | undefined;
}

export function draftOf(input: PatchInput): Job["draft"] {
  let known: Patch | unknown[] | undefined;
  return async (context) => {
    known ??= await read(input, context);
    const request = known;
    if (!Array.isArray(request)) return withBlindDraft((it) => draftPatch(request, it), context, request);
    // Edits are built anew for every draft, so that one which loses a race applies to what the winner wrote.
    const { draftEdits } = await import("../plan/edits.js");
    return withBlindDraft((it) => draftEdits(request, it), context, request);
  };
}

/** The patch, or the unchecked edits, that an input holds. */
async function read(input: PatchInput, context: Context): Promise<Patch | unknown[]> {
  const { limits } = context;
  if (Array.isArray(input)) return input;
  if (typeof input !== "string" && !(input instanceof Uint8Array))
    return withinLimits((await import("../patch/check.js")).checkPatch(input), limits);
  const content = unwrap(textOfInput(input, limits));
  if (content.kind === "edits") return content.edits;
  if (content.kind === "envelope") return inDirectory(content.directory, readEnvelope(content.text, limits));
  const diff = await (await import("./diff-input.js")).convertDiff(content.text, context);
  return inDirectory(content.directory, withinLimits(diff, limits));
}

/** Holds a patch that came as an object to the limits that the parser holds text to. */
function withinLimits(patch: Patch, limits: Limits): Patch {
  const size = { patchBytes: 0, chunks: 0, chunkLines: 0 };
  for (const operation of patch.operations) {
    size.patchBytes += Buffer.byteLength(operation.path);
    if (operation.kind === "add") size.patchBytes += Buffer.byteLength(operation.content);
    for (const { anchors, lines } of operation.kind === "update" ? operation.chunks : []) {
      size.chunks++;
      size.chunkLines += lines.length;
      for (const anchor of anchors) size.patchBytes += Buffer.byteLength(anchor);
      for (const { text } of lines) size.patchBytes += Buffer.byteLength(text) + 1;
    }
  }
  const past = (["patchBytes", "chunks", "chunkLines"] as const).find((name) => size[name] > limits[name]);
  if (past) throw new PatchError(pastLimit("the patch", past, limits));
  return patch;
}
