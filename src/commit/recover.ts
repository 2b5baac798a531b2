import { childOf, withAncestors } from "../fs/paths.js";
import type { FileSystem } from "../fs/port.js";
import { type Note, PatchError } from "../problem.js";
import { listOf } from "../text/words.js";
import { type Journal, standingOf } from "./journal.js";
import { Lease, type Leftover, type Storage, waitFor } from "./lock.js";
import { replacedFolder } from "./recheck.js";
import { type Rollback, rollBack } from "./rollback.js";
import { holdsLock, patiently, sweep, tracesIn, unless, WORK_FOLDER, workFile, workFolderOf } from "./work-folder.js";

export interface BrokenReport extends Rollback {
  readonly cause: string;
}

/** A rollback that did not finish. Its journal stays, so the next run tries again. */
export class BrokenError extends PatchError {
  constructor(readonly report: BrokenReport) {
    super({
      code: "rollback-failed",
      message: `the rollback is incomplete; its cause: ${report.cause}`,
      evidence: [
        ...(report.restored.length > 0 ? [`restored: ${listOf(report.restored, 20)}`] : []),
        ...report.notRestored.map(
          ({ path, reason, original }) =>
            `not restored: ${path} (${reason})${original ? `; its original is ${original}` : ""}`,
        ),
      ],
      help: "mend the cause, then run `patchgate recover`",
    });
  }
}

/** Rolls a pending transaction back and ends it. The caller holds its folders. */
export async function abort(
  fs: FileSystem,
  id: string,
  journal: Journal,
  seal: string,
  cause: string,
): Promise<{ report: Rollback; notes: Note[] }> {
  const report = await rollBack(fs, id, journal);
  if (report.notRestored.length > 0) throw new BrokenError({ cause, ...report });
  await unless(["ENOENT"], () => patiently(() => fs.remove(seal)));
  await fs.flush([], [workFolderOf(journal.folders[0] as string)]);
  const notes = report.kept.map(({ path, original }): Note => {
    const message = `${path} was changed after an interrupted patch, and was left as it is${original ? `; what it held before that patch is in ${original}` : ""}`;
    return { code: "edit-kept", path, message };
  });
  return { report, notes };
}

/** Deals with what other transactions left behind. One instance serves one run, and collects its notes. */
export class Recovery {
  readonly notes: Note[] = [];
  private readonly foreign = new Set<string>();

  constructor(private readonly storage: Storage) {}

  /** Locks folders once no interrupted transaction reaches into them (I1, I3). */
  async lock(folders: readonly string[]): Promise<Lease> {
    for (;;) {
      const lease = await Lease.take(this.storage, folders);
      let leftovers: Leftover[];
      try {
        // A transaction that made one of these folders has its journal in a folder above.
        const above = [...withAncestors(folders)].filter((folder) => !lease.covers([folder]));
        leftovers = [...lease.leftovers, ...(await this.survey(above)).abandoned].filter(
          ({ id }) => !this.foreign.has(id),
        );
      } catch (error) {
        await lease.release();
        throw error;
      }
      if (leftovers.length === 0) return lease;
      await lease.release();
      for (const leftover of leftovers) await this.recover(leftover);
    }
  }

  /** Lets transactions in or above these folders finish, or recovers them. True if there was one, so files may have changed. */
  async settle(folders: Iterable<string>, { repair }: { repair: boolean }): Promise<boolean> {
    const { abandoned, waited } = await this.survey(withAncestors(folders));
    if (!repair && abandoned.length > 0) {
      this.notes.push({
        code: "unfinished",
        message: "an interrupted patch has not been recovered yet; run `patchgate recover`",
      });
      return false;
    }
    for (const leftover of abandoned) await this.recover(leftover);
    return waited || abandoned.some(({ id }) => !this.foreign.has(id));
  }

  /** Recovers every transaction that left anything in or below these folders. */
  async recoverTree(roots: readonly string[]): Promise<void> {
    const { fs } = this.storage;
    await this.settle(roots, { repair: true });
    const folders = [...roots];
    for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
      for (const name of (await unless(["EACCES", "EPERM", "ENOENT"], () => fs.list(folder))) ?? []) {
        const path = childOf(folder, name);
        if (name === ".git" || (await unless(["EACCES", "EPERM"], () => fs.stat(path)))?.kind !== "folder") continue;
        if (name === WORK_FOLDER) await (await this.lock([folder])).release();
        else folders.push(path);
      }
    }
  }

  /** Finds the journaled transactions in these folders, and waits for the running ones. */
  private async survey(folders: Iterable<string>): Promise<{ abandoned: Leftover[]; waited: boolean }> {
    const { fs } = this.storage;
    const abandoned: Leftover[] = [];
    let waited = false;
    for (const folder of folders) {
      const entry = await unless(["EACCES", "EPERM", "ELOOP", "ENAMETOOLONG"], () => fs.stat(workFolderOf(folder)));
      if (entry?.kind !== "folder" || entry.foreign) continue;
      for (const [id, suffixes] of await tracesIn(fs, folder)) {
        if (this.foreign.has(id) || !suffixes.some((suffix) => /(journal|home)$/.test(suffix))) continue;
        if (await holdsLock(fs, folder, id)) await waitFor(this.storage, folder, [id]);
        if ((await tracesIn(fs, folder)).has(id)) abandoned.push({ folder, id });
        else waited = true;
      }
    }
    return { abandoned, waited };
  }

  private async recover({ folder, id }: Leftover): Promise<void> {
    const { fs } = this.storage;
    const seen = await standingOf(fs, folder, id);
    const folders = [folder];
    // A folder that has gone or become a link since the crash has nothing of the transaction left in it.
    for (const other of seen.kind === "pending" ? seen.journal.folders : []) {
      if (!(await replacedFolder(fs, [workFolderOf(other)])) && (await tracesIn(fs, other)).has(id))
        folders.push(other);
    }
    const lease = await Lease.take(this.storage, folders);
    try {
      // Someone else may have recovered it while this run waited for the locks.
      const standing = await standingOf(fs, folder, id);
      if (standing.kind === "foreign") return this.ignore(folder, id);
      if (standing.kind === "pending" && seen.kind !== "pending") return;
      if (standing.kind === "pending") await this.rollBack(id, standing.journal, standing.seal, lease);
      // The seal's removal must be durable before any original goes (I4).
      else await unless(["ENOENT"], () => fs.flush([], [workFolderOf(standing.home)]));
      for (const held of new Set(folders)) {
        await sweep(fs, held, id);
        for (const suffix of (await tracesIn(fs, held)).get(id) ?? []) {
          if (suffix === "lock") await fs.remove(workFile(held, id, suffix));
          else this.foreign.add(id);
        }
      }
    } finally {
      await lease.release();
    }
  }

  private async rollBack(id: string, journal: Journal, seal: string, lease: Lease): Promise<void> {
    const steps = journal.steps.filter((step) => lease.covers([step.folder]));
    const { report, notes } = await abort(this.storage.fs, id, { ...journal, steps }, seal, "an interrupted patch");
    const restored = report.restored.length > 0 ? `, restoring ${listOf(report.restored, 5)}` : "";
    this.notes.push({ code: "recovered", message: `an interrupted patch was rolled back${restored}` }, ...notes);
  }

  private ignore(folder: string, id: string): void {
    if (this.foreign.has(id)) return;
    this.foreign.add(id);
    const path = workFolderOf(folder);
    const message = `${path} holds a journal that was copied, edited or made by another user, so it was ignored; its *.old files are originals`;
    this.notes.push({ code: "foreign-journal", path, message });
  }
}
