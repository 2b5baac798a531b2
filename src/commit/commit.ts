import { foldedName } from "../fs/paths.js";
import type { FileSystem } from "../fs/port.js";
import { type Change, type Content, type FileContent, movedFrom, type Plan } from "../plan/plan.js";
import type { Approved } from "../policy/approval.js";
import { causeOf, errorCode, type Note, PatchError } from "../problem.js";
import {
  type Journal,
  journalFor,
  needsJournal,
  originalFile,
  type Step,
  sealFor,
  stagedFile,
  unseal,
  writeJournal,
} from "./journal.js";
import { type Lease, throwIfCancelled } from "./lock.js";
import { changedContent, changedEntry, replacedFolder } from "./recheck.js";
import { BrokenError, rollBackOrThrow } from "./recover.js";
import { flushTouched } from "./rollback.js";
import { sweep, workFolderOf } from "./work-folder.js";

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

  let seal: string | undefined;
  let swapping = false;
  try {
    const files = journaled ? await writeJournal(fs, id, journal) : [];
    for (const step of journal.steps) {
      files.push(...(await stage(fs, id, step, plan.changes[step.number] as Change, journaled)));
      progress("write", step.number + 1, journal.steps.length);
    }
    // I3: all that a rollback needs is durable before the seal, and the seal before any swap.
    await fs.flush(files, journaled ? journal.folders.flatMap((folder) => [folder, workFolderOf(folder)]) : []);
    if (journaled) {
      seal = await sealFor(fs, id, home);
      await fs.create(seal, []);
      await fs.flush([], [workFolderOf(home)]);
    }
    // I2: after the last wait for the device, which leaves a writer that ignores locks the least time.
    requireFresh((await replacedFolder(fs, journal.folders)) ?? (await changedContent(fs, plan)));
    throwIfCancelled(storage);
    swapping = true;
    await swap(fs, id, journal, plan);
    if (seal) {
      // I4: the swaps are durable before the seal goes. Its removal is the commit point.
      await flushTouched(fs, journal);
      await fs.remove(seal);
    }
  } catch (error) {
    const cause = causeOf(error);
    const rollback = seal && swapping ? await rollBackOrThrow(fs, id, journal, cause) : undefined;
    try {
      if (seal) await unseal(fs, seal);
      await sweep(fs, journal.folders, id);
    } catch {
      // With the files restored this is only litter, which the next run clears.
    }
    // A file that was edited after its swap still holds its part of the patch, so this is no plain refusal.
    throw rollback?.kept.length ? new BrokenError({ cause, ...rollback }) : error;
  }

  try {
    await fs.flush([], [journaled ? workFolderOf(home) : home]);
    await sweep(fs, journal.folders, id);
    return [];
  } catch (error) {
    return [
      {
        code: "unfinished",
        message: `the patch is applied, but flushing or tidying up failed (${causeOf(error)}); run \`patchgate recover\``,
      },
    ];
  }
}

/** Puts a step's new content, and what its rollback needs, in the work folder. Returns the files to flush. */
async function stage(fs: FileSystem, id: string, step: Step, change: Change, journaled: boolean): Promise<string[]> {
  const { path, before, after } = change;
  const [staged, original] = [stagedFile(id, step), originalFile(id, step)];
  const source = movedFrom(change);
  const files: string[] = [];
  // A second name needs no flush of its own, but a copy does.
  const duplicate = async (from: string, to: string, content: Content | undefined) => {
    if ((await fs.duplicate(from, to)) === "copied" && content?.kind !== "link") files.push(to);
  };
  const create = async (to: string, { parts, attributes }: FileContent) => {
    await fs.create(to, parts, attributes);
    files.push(to);
  };

  // A plain move keeps the file itself, with its times and extended attributes.
  if (source !== undefined && change.splices?.length === 0) await duplicate(source, staged, after);
  else if (after?.kind === "file") await create(staged, after);
  else if (after?.kind === "link") await fs.createLink(staged, after.target);

  if (step.action === "replace" && journaled) await duplicate(path, original, before);
  else if (step.action === "overwrite" && before?.kind === "file") await create(original, before);
  else if (step.action === "overwrite") {
    const message = `${path} has other hard links, and is too large to keep a copy of while it is written in place`;
    throw new PatchError({ code: "too-large", path, message, help: "delete it, then add it" });
  }
  return files;
}

/** Why a name that the plan creates is taken. Planning again cannot help if the patch itself has taken it. */
function nameTaken(journal: Journal, path: string): PatchError {
  const made = [...journal.newFolders, ...journal.steps.flatMap((step) => (step.action === "create" ? step.path : []))];
  const twin = made.find((other) => other !== path && foldedName(other) === foldedName(path));
  if (twin === undefined) return new StaleError(path);
  const message = `${twin} and ${path} are one name on this file system`;
  return new PatchError({ code: "file-exists", path, message, help: "spell it one way, or choose another name" });
}

/** Files arrive whole, by rename (I7). Removals come first, since a new name may need the place of an old one. */
async function swap(fs: FileSystem, id: string, journal: Journal, plan: Plan): Promise<void> {
  for (const step of journal.steps) if (step.action === "remove") await fs.rename(step.path, originalFile(id, step));
  for (const { path } of journal.removedFolders) await fs.removeFolder(path);
  for (const path of journal.newFolders) {
    try {
      await fs.makeFolder(path);
    } catch (error) {
      throw errorCode(error) === "EEXIST" ? nameTaken(journal, path) : error;
    }
  }
  for (const step of journal.steps) {
    const { path, action } = step;
    const { after } = plan.changes[step.number] as Change;
    // Rename would silently replace a file that has just appeared, or that this patch made under another case.
    if (action === "create" && (await fs.stat(path))) throw nameTaken(journal, path);
    if (action === "overwrite" && after?.kind === "file") {
      await fs.overwrite(path, after.bytes);
      await fs.flush([path], []);
    } else if (action !== "remove") await fs.rename(stagedFile(id, step), path);
  }
}
