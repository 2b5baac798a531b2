import type { FileSystem } from "../fs/port.js";
import { type Change, movedFrom, type Plan } from "../plan/plan.js";
import type { Approved } from "../policy/approval.js";
import { failureOf, type Note, PatchError } from "../problem.js";
import {
  type Journal,
  journalFor,
  needsJournal,
  originalFile,
  type Step,
  seal,
  stagedFile,
  writeJournal,
} from "./journal.js";
import { type Lease, throwIfCancelled } from "./lock.js";
import { changedContent, changedEntry, replacedFolder } from "./recheck.js";
import { abort, BrokenError } from "./recover.js";
import { flushTouched } from "./rollback.js";
import { patiently, sweep, tracesIn, workFolderOf } from "./work-folder.js";

/** The files are no longer as they were planned on. Nothing was changed. */
export class StaleError extends PatchError {
  constructor(path: string) {
    super({
      code: "plan-changed",
      path,
      message: `${path} changed after the patch was planned`,
      help: "reread it and send the patch again",
    });
  }
}

export function requireFresh(changedPath: string | undefined): void {
  if (changedPath !== undefined) throw new StaleError(changedPath);
}

type Progress = (stage: "write", done: number, total: number) => void;

/**
 * Writes an approved plan under a lease on its folders: the one commit path, for every backend and for undo.
 * When it throws nothing has changed, unless it throws `BrokenError`.
 */
export async function commitUnder(lease: Lease, plan: Approved, progress: Progress): Promise<Note[]> {
  const { id, storage } = lease;
  const { fs } = storage;
  const journaled = needsJournal(plan);
  requireFresh(await changedEntry(fs, plan));
  const journal = await journalFor(fs, plan);
  const home = journal.folders[0] as string;
  const cleanUp = async () => {
    for (const folder of journal.folders) await sweep(fs, folder, id);
  };

  let sealed: string | undefined;
  try {
    const files = journaled ? await writeJournal(fs, id, journal) : [];
    for (const step of journal.steps) {
      files.push(...(await stage(fs, id, step, plan.changes[step.number] as Change, journaled)));
      progress("write", step.number + 1, journal.steps.length);
    }
    // I3: all that a rollback needs is durable before the seal, and the seal before any swap.
    await fs.flush(files, journaled ? journal.folders.flatMap((folder) => [folder, workFolderOf(folder)]) : []);
    requireFresh((await replacedFolder(fs, journal.folders)) ?? (await changedContent(fs, plan)));
    throwIfCancelled(storage);
    if (journaled) {
      sealed = await seal(fs, id, home);
      await fs.flush([], [workFolderOf(home)]);
    }
    await swap(fs, id, journal, plan);
    if (sealed) {
      // I4: the swaps are durable before the seal goes. Its removal is the commit point.
      await flushTouched(fs, journal);
      await patiently(() => fs.remove(sealed as string));
    }
  } catch (error) {
    await recoverFrom(error, fs, id, journal, sealed, cleanUp);
    throw error;
  }

  try {
    await fs.flush([], [journaled ? workFolderOf(home) : home]);
    await cleanUp();
    return [];
  } catch (error) {
    const cause = failureOf(error).problems[0]?.message;
    return [
      {
        code: "unfinished",
        message: `the patch is applied, but flushing or tidying up failed (${cause}); run \`patchgate recover\``,
      },
    ];
  }
}

async function recoverFrom(
  error: unknown,
  fs: FileSystem,
  id: string,
  journal: Journal,
  sealed: string | undefined,
  cleanUp: () => Promise<void>,
) {
  try {
    if (sealed) await abort(fs, id, journal, sealed, failureOf(error).problems[0]?.message ?? "");
    // A seal whose creation failed halfway may exist all the same, and then the files beside it must stay.
    else if ((await tracesIn(fs, journal.folders[0] as string)).get(id)?.some((suffix) => suffix.endsWith(".seal")))
      return;
    await cleanUp();
  } catch (second) {
    // With the files restored, anything else is only litter, which the next run clears.
    if (second instanceof BrokenError) throw second;
  }
}

/** Puts a step's new content, and what its rollback needs, in the work folder. Returns the files to flush. */
async function stage(fs: FileSystem, id: string, step: Step, change: Change, journaled: boolean): Promise<string[]> {
  const { path, before, after } = change;
  const [staged, original] = [stagedFile(id, step), originalFile(id, step)];
  const source = movedFrom(change);
  // A plain move keeps the file itself, with its times and extended attributes.
  if (source !== undefined && change.splices?.length === 0) await fs.duplicate(source, staged);
  else if (after?.kind === "file") await fs.create(staged, after.bytes, after.attributes);
  else if (after?.kind === "link") await fs.createLink(staged, after.target);
  const files = after && after.kind !== "link" ? [staged] : [];

  if (step.action === "overwrite" && before?.kind === "file") {
    await fs.create(original, before.bytes, before.attributes);
    files.push(original);
  } else if (step.action === "replace" && journaled) {
    // A second name needs no flush of its own, but a copy does.
    if ((await fs.duplicate(path, original)) === "copied" && before?.kind !== "link") files.push(original);
  }
  return files;
}

/** Removals come first, since a new name may need the place of an old one. */
async function swap(fs: FileSystem, id: string, journal: Journal, plan: Plan): Promise<void> {
  for (const step of journal.steps)
    if (step.action === "remove") await patiently(() => fs.rename(step.path, originalFile(id, step)));
  for (const { path } of journal.removedFolders) await patiently(() => fs.removeFolder(path));
  for (const path of journal.newFolders) await fs.makeFolder(path);
  for (const step of journal.steps) {
    const { path, action } = step;
    const { after } = plan.changes[step.number] as Change;
    // Rename would silently replace a file that has just appeared, or that this patch made under another case.
    if (action === "create" && (await fs.stat(path))) throw new StaleError(path);
    if (action === "overwrite" && after?.kind === "file") {
      await fs.overwrite(path, after.bytes);
      await fs.flush([path], []);
    } else if (action !== "remove") await patiently(() => fs.rename(stagedFile(id, step), path));
  }
}
