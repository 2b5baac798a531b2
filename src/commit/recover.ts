import { childOf, withAncestors } from "../fs/paths.js";
import type { FileSystem } from "../fs/port.js";
import { type Note, PatchError } from "../problem.js";
import { listOf } from "../text/words.js";
import { type Journal, standingOf, unseal } from "./journal.js";
import { Lease, type Leftover, type Storage, waitFor } from "./lock.js";
import { patient } from "./patient.js";
import { replacedFolder } from "./recheck.js";
import { type Rollback, rollBack } from "./rollback.js";
import {
  holdsLock,
  removeDeadLock,
  sweep,
  tracesIn,
  unless,
  WORK_FOLDER,
  workFile,
  workFolderOf,
} from "./work-folder.js";

export interface BrokenReport extends Rollback {
  readonly cause: string;
}

const keptMessage = ({ path, original }: Rollback["kept"][number]): string =>
  `${path} was changed after an interrupted patch, and was left as it is${original ? `; what it held before that patch is in ${original}` : ""}`;

/** A rollback that did not finish. While any file is `notRestored` its journal stays, so the next run tries again. */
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
        ...report.kept.map(keptMessage),
      ],
      help:
        report.notRestored.length > 0
          ? "mend the cause, then run `patchgate recover`"
          : "reread those files: they may hold part of the patch",
    });
  }
}

/** Rolls a pending transaction back, or throws `BrokenError`. The caller holds its folders. */
export async function rollBackOrThrow(fs: FileSystem, id: string, journal: Journal, cause: string): Promise<Rollback> {
  const report = await rollBack(fs, id, journal);
  if (report.notRestored.length > 0) throw new BrokenError({ cause, ...report });
  return report;
}

/** Deals with what other transactions left behind. One instance serves one run, and collects its notes. */
export class Recovery {
  readonly notes: Note[] = [];
  private readonly storage: Storage;
  /** By folder as well as by id: a copy of a work folder must not hide the real one. */
  private readonly ignored = new Set<string>();

  constructor({ fs, signal }: Storage) {
    this.storage = { fs: patient(fs), signal };
  }

  /** Locks folders once no interrupted transaction reaches into them (I1, I3). */
  async lock(folders: readonly string[]): Promise<Lease> {
    for (;;) {
      const lease = await Lease.take(this.storage, folders);
      let leftovers: Leftover[];
      try {
        // A transaction that made one of these folders has its journal in a folder above.
        const above = [...withAncestors(folders)].filter((folder) => !lease.covers([folder]));
        leftovers = [...lease.leftovers, ...(await this.survey(above)).abandoned].filter(
          (leftover) => !this.isIgnored(leftover),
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
    const near = new Set(folders);
    const { abandoned, waited } = await this.survey(withAncestors(near), near);
    if (!repair && abandoned.length > 0) {
      this.notes.push({
        code: "unfinished",
        message: "an interrupted patch has not been recovered yet; run `patchgate recover`",
      });
      return false;
    }
    for (const leftover of abandoned) await this.recover(leftover);
    return waited || abandoned.some((leftover) => !this.isIgnored(leftover));
  }

  /** Recovers every transaction that left anything in or below these folders. One that fails does not stop the rest. */
  async recoverTree(roots: readonly string[]): Promise<void> {
    const { fs } = this.storage;
    const errors: unknown[] = [];
    await this.settle(roots, { repair: true }).catch((error) => errors.push(error));
    const folders = [...roots];
    for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
      for (const name of (await unless(["EACCES", "EPERM", "ENOENT", "ENOTDIR"], () => fs.list(folder))) ?? []) {
        const path = childOf(folder, name);
        if (name === ".git" || (await unless(["EACCES", "EPERM"], () => fs.stat(path)))?.kind !== "folder") continue;
        if (name !== WORK_FOLDER) folders.push(path);
        else
          await this.lock([folder]).then(
            (lease) => lease.release(),
            (error) => errors.push(error),
          );
      }
    }
    if (errors.length > 0) throw errors.find((error) => error instanceof BrokenError) ?? errors[0];
  }

  /**
   * Finds the transactions that have staged anything in these folders, and waits for those that swap several files.
   * Another user's count only in the `near` ones, or anyone could hold up all work under /tmp, and are never recovered.
   */
  private async survey(
    folders: Iterable<string>,
    near?: ReadonlySet<string>,
  ): Promise<{ abandoned: Leftover[]; waited: boolean }> {
    const { fs } = this.storage;
    const abandoned: Leftover[] = [];
    let waited = false;
    for (const folder of folders) {
      const entry = await unless(["EACCES", "EPERM", "ELOOP", "ENAMETOOLONG"], () => fs.stat(workFolderOf(folder)));
      if (entry?.kind !== "folder" || (entry.foreign && !near?.has(folder))) continue;
      const traces = () => unless(["EACCES"], () => tracesIn(fs, folder));
      for (const [id, suffixes] of (await traces()) ?? []) {
        if (this.isIgnored({ folder, id }) || suffixes.every((suffix) => suffix === "lock")) continue;
        if (await holdsLock(fs, folder, id)) {
          if (!suffixes.some((suffix) => /(journal|home)$/.test(suffix))) continue;
          await waitFor(this.storage, folder, [id]);
        }
        if (!(await traces())?.has(id)) waited = true;
        else if (!entry.foreign) abandoned.push({ folder, id });
      }
    }
    return { abandoned, waited };
  }

  private async recover({ folder, id }: Leftover): Promise<void> {
    const { fs } = this.storage;
    const seen = await standingOf(fs, folder, id);
    const folders = new Set([folder]);
    // Only where the transaction has files of its own, whatever its journal says (I6).
    for (const other of seen.kind === "pending" ? seen.journal.folders : []) {
      if (!(await replacedFolder(fs, [workFolderOf(other)])) && (await tracesIn(fs, other)).has(id)) folders.add(other);
    }
    const lease = await Lease.take(this.storage, folders);
    try {
      // Someone else may have recovered it while this run waited for the locks.
      const standing = await standingOf(fs, folder, id);
      if (standing.kind === "foreign") return this.ignore(folder, id);
      if (standing.kind === "pending" && seen.kind !== "pending") return;
      if (standing.kind === "pending") await this.rollBack(id, standing.journal, standing.seal, folders);
      // The seal's removal must be durable before any original goes (I4).
      else await unless(["ENOENT"], () => fs.flush([], [workFolderOf(standing.home)]));
      for (const held of folders) {
        // What only looks like a work file, such as a folder of that name, stays and is passed over.
        const swept = await unless(["EISDIR", "EPERM"], async () => {
          await sweep(fs, [held], id);
          await removeDeadLock(fs, held, id);
          return ((await tracesIn(fs, held)).get(id) ?? []).every((suffix) => suffix === "lock");
        });
        if (!swept) this.ignored.add(workFile(held, id, ""));
      }
    } finally {
      await lease.release();
    }
  }

  private async rollBack(id: string, journal: Journal, seal: string, held: ReadonlySet<string>): Promise<void> {
    const { fs } = this.storage;
    const isHeld = (path: string) => [...withAncestors([path])].some((folder) => held.has(folder));
    const reachable: Journal = {
      folders: [...held],
      steps: journal.steps.filter((step) => held.has(step.folder)),
      newFolders: journal.newFolders.filter(isHeld),
      removedFolders: journal.removedFolders.filter(({ path }) => isHeld(path)),
    };
    const report = await rollBackOrThrow(fs, id, reachable, "an interrupted patch");
    const restored = report.restored.length > 0 ? `, restoring ${listOf(report.restored, 5)}` : "";
    this.notes.push({ code: "recovered", message: `an interrupted patch was rolled back${restored}` });
    for (const kept of report.kept) this.notes.push({ code: "edit-kept", path: kept.path, message: keptMessage(kept) });
    for (const path of journal.folders.filter((folder) => !held.has(folder))) {
      const message = `${path} or its ${WORK_FOLDER} was moved or removed after an interrupted patch, so its files were left as they are`;
      this.notes.push({ code: "edit-kept", path, message });
    }
    await unseal(fs, seal);
  }

  private isIgnored({ folder, id }: Leftover): boolean {
    return this.ignored.has(workFile(folder, id, ""));
  }

  private ignore(folder: string, id: string): void {
    if (this.isIgnored({ folder, id })) return;
    this.ignored.add(workFile(folder, id, ""));
    const path = workFolderOf(folder);
    const message = `${path} holds a journal that was copied, moved, edited or made by another user, so it was ignored; its *.old files are originals`;
    this.notes.push({ code: "foreign-journal", path, message });
  }
}
