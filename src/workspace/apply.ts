// One-call forms, which open a workspace and use it once.

import { Recovery } from "../commit/recover.js";
import type { Edit } from "../convert/edit.js";
import { SimpleStorage } from "../fs/simple.js";
import { entryOf, History, type HistoryEntry } from "../history/history.js";
import type { Patch } from "../patch/patch.js";
import { failureOf, type Result, succeed } from "../problem.js";
import { EMPTY_OUTCOME, type Outcome } from "../report/outcome.js";
import { APPLY_OPTIONS, statedOptions } from "./check-options.js";
import { locate, openContext } from "./context.js";
import type { PatchInput } from "./job.js";
import type { ApplyOptions, UndoOptions, WorkspaceOptions } from "./options.js";
import { outcomeOfError } from "./outcomes.js";
import { openWorkspace } from "./workspace.js";

/** Applies a patch as one transaction. Whatever is wrong with the patch or the files is in the outcome: it does not throw. */
export function applyPatch(patch: PatchInput, options: ApplyOptions = {}): Promise<Outcome> {
  return openWorkspace(options).then((workspace) => workspace.apply(patch), outcomeOfError);
}

/** The patch that these edits make of the files as they are now. It holds lines of those files, and writes nothing. */
export async function buildPatch(edits: readonly Edit[], options: WorkspaceOptions = {}): Promise<Result<Patch>> {
  try {
    const { patchOfEdits } = await import("../plan/build-patch.js");
    return succeed(await patchOfEdits(edits, await openContext(options)));
  } catch (error) {
    return failureOf(error);
  }
}

/** Takes back the workspace's last recorded patch, or the one with this `id`, around any later edits. */
export const undo = (options: ApplyOptions & UndoOptions = {}): Promise<Outcome> => takeBack("prepareUndo", options);

/** Takes back the workspace's last undo, or that of the patch with this `id`. */
export const redo = (options: ApplyOptions & UndoOptions = {}): Promise<Outcome> => takeBack("prepareRedo", options);

async function takeBack(prepare: "prepareUndo" | "prepareRedo", options: ApplyOptions & UndoOptions): Promise<Outcome> {
  try {
    const { id, ...rest } = statedOptions(options, { ...APPLY_OPTIONS, id: "string" });
    const proposal = await (await openWorkspace(rest))[prepare]({ id });
    return await proposal.commit({ replan: true });
  } catch (error) {
    return outcomeOfError(error);
  }
}

/** The workspace's recorded patches, newest first. Throws `PatchError` if it is not a folder. */
export async function listHistory(options: WorkspaceOptions = {}): Promise<HistoryEntry[]> {
  const { fs, cwd } = await locate(options);
  return new History(fs, cwd).stored("undo").map(entryOf);
}

export interface RecoverOptions extends WorkspaceOptions, Pick<ApplyOptions, "signal"> {
  /** Also acts on journals that were copied or moved. A forged one could write any file in its folder. */
  readonly trustCopies?: boolean | undefined;
}

/** Rolls back every interrupted patch in the workspace and its other roots. The notes say what was done. */
export async function recover(given: RecoverOptions = {}): Promise<Outcome> {
  let notes: Outcome["notes"] = [];
  try {
    const { trustCopies, ...options } = statedOptions(given, { ...APPLY_OPTIONS, trustCopies: "boolean" });
    const { fs, roots } = await locate(options);
    // It keeps no journal.
    if (fs instanceof SimpleStorage) return { status: "applied", ...EMPTY_OUTCOME };
    const recovery = new Recovery({ fs, signal: options.signal });
    notes = recovery.notes;
    await recovery.recoverTree(roots, { trustCopies });
    return { status: "applied", ...EMPTY_OUTCOME, notes };
  } catch (error) {
    return { ...outcomeOfError(error), notes };
  }
}
