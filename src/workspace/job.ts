import type { CheckerPool } from "../check/pool.js";
import type { Edit } from "../convert/edit.js";
import { type Limits, pastLimit } from "../limits.js";
import { parsePatch } from "../patch/parse.js";
import type { Patch } from "../patch/patch.js";
import { withBlindDraft } from "../plan/blind.js";
import type { Plan } from "../plan/plan.js";
import { type Draft, draftPatch } from "../plan/planner.js";
import { type Note, PatchError, type Problem, unwrap } from "../problem.js";
import type { Outcome } from "../report/outcome.js";
import type { Context } from "./context.js";

/** A patch as text, as the bytes of that text, or parsed; or edits that become one. */
export type PatchInput = string | Uint8Array | Patch | readonly Edit[];

export interface Recorded {
  readonly notes?: readonly Note[];
  readonly historyId?: string;
}

/** One change to make, such as a patch or an undo. The optional parts are a session's. */
export interface Job {
  /** Called again whenever the files turn out to have changed. */
  draft(context: Context): Promise<Draft>;
  /** Runs after the commit and before its locks are released, so that records keep the order of commits. Never throws. */
  committed(plan: Plan): Recorded;
  /** Reasons to refuse a plan that rests on what the agent read. Present only where reads are recorded. */
  readonly staleReads?: ((plan: Plan, context: Context) => Problem[]) | undefined;
  /** Where checkers stay alive between patches. Without it they end with the commit. */
  readonly checkerPool?: (() => Promise<CheckerPool>) | undefined;
  /** Runs a commit when its turn comes. */
  readonly schedule?: ((commit: () => Promise<Outcome>) => Promise<Outcome>) | undefined;
}

const isEdits = (input: PatchInput): input is readonly Edit[] => Array.isArray(input);

export function draftOf(input: PatchInput): Job["draft"] {
  // Edits are built anew for every draft, so that one which loses a race applies to what the winner wrote.
  if (isEdits(input)) {
    return async (context) => {
      const { draftEdits } = await import("../plan/edits.js");
      return withBlindDraft((it) => draftEdits(input, it), context, input);
    };
  }
  let patch: Patch | undefined;
  return async (context) => {
    patch ??=
      typeof input === "string" || input instanceof Uint8Array
        ? unwrap(parsePatch(input, context))
        : withinLimits((await import("../patch/check.js")).checkPatch(input), context.limits);
    return withBlindDraft((it) => draftPatch(patch as Patch, it), context, patch);
  };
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
