import { Recovery } from "../commit/recover.js";
import type { Edit } from "../convert/edit.js";
import { History, type HistoryEntry } from "../history/history.js";
import { parsePatch } from "../patch/parse.js";
import type { Patch } from "../patch/patch.js";
import { draftInverse } from "../plan/inverse.js";
import { draftPatch } from "../plan/planner.js";
import { failureOf, type Result, succeed, unwrap } from "../problem.js";
import { EMPTY_OUTCOME, type Outcome } from "../report/outcome.js";
import type { ApplyOptions, WorkspaceOptions } from "./options.js";
import { type Job, outcomeOfError, runPipeline } from "./pipeline.js";
import { locate, openWorkspace } from "./workspace.js";

/** A patch as text, as the bytes of that text, or parsed; or edits that become one. */
export type PatchInput = string | Uint8Array | Patch | readonly Edit[];

const isEdits = (input: PatchInput): input is readonly Edit[] => Array.isArray(input);

export function draftOf(input: PatchInput): Job["draft"] {
  // Edits are built anew for every draft, so that one which loses a race applies to what the winner wrote.
  if (isEdits(input)) return async (workspace) => (await import("../plan/edits.js")).draftEdits(input, workspace);
  let patch: Patch | undefined;
  return async (workspace) => {
    patch ??=
      typeof input === "string" || input instanceof Uint8Array
        ? unwrap(parsePatch(input, workspace))
        : (await import("../patch/check.js")).checkPatch(input);
    return draftPatch(patch, workspace);
  };
}

export function runJob(draft: Job["draft"], options: ApplyOptions): Promise<Outcome> {
  return runPipeline(
    { draft, committed: async (plan) => (options.history ? new History().record(plan) : {}) },
    options,
  );
}

/** Applies a patch as one transaction. Whatever is wrong with the patch or the files is in the outcome: it does not throw. */
export function applyPatch(patch: PatchInput, options: ApplyOptions = {}): Promise<Outcome> {
  return runJob(draftOf(patch), options);
}

/** The patch that these edits make of the files as they are now. It holds lines of those files, and writes nothing. */
export async function buildPatch(edits: readonly Edit[], options: WorkspaceOptions = {}): Promise<Result<Patch>> {
  try {
    const { draftEdits } = await import("../plan/edits.js");
    const { result, patch } = await draftEdits(edits, await openWorkspace(options));
    return result.ok ? succeed(patch) : result;
  } catch (error) {
    return failureOf(error);
  }
}

/** Takes back the workspace's last recorded patch, or the one with this `id`, unless that would discard a later edit. */
export function undo(options: ApplyOptions & { readonly id?: string | undefined } = {}): Promise<Outcome> {
  const history = new History();
  let id: string | undefined;
  const job: Job = {
    draft(workspace) {
      const entry = history.find(workspace.cwd, id ?? options.id);
      id = entry.id;
      return draftInverse(entry.inverse, workspace);
    },
    async committed() {
      history.forget(id as string);
      return {};
    },
  };
  return runPipeline(job, options);
}

/** The workspace's recorded patches, newest first. Throws `PatchError` if it is not a folder. */
export async function listHistory(options: WorkspaceOptions = {}): Promise<HistoryEntry[]> {
  return new History().list((await locate(options)).cwd);
}

/** Rolls back every interrupted patch in the workspace and its other roots. The notes say what was done. */
export async function recover(options: WorkspaceOptions & Pick<ApplyOptions, "signal"> = {}): Promise<Outcome> {
  try {
    const { fs, roots } = await locate(options);
    const recovery = new Recovery({ fs, signal: options.signal });
    await recovery.recoverTree(roots);
    return { status: "applied", ...EMPTY_OUTCOME, notes: recovery.notes };
  } catch (error) {
    return outcomeOfError(error);
  }
}
