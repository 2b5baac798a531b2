import { dirname } from "node:path";
import { childOf, withAncestors } from "../fs/paths.js";
import { retrying } from "../fs/retrying.js";
import type { Plan } from "../plan/plan.js";
import { type Note, PatchError } from "../problem.js";
import { listOf } from "../text/words.js";
import { saveOriginal } from "./files.js";
import { Lease, type Leftover, ReadOnlyFolderError, type Storage, waitFor } from "./lock.js";
import { replacedFolder, requireFolders } from "./recheck.js";
import { BrokenError, keptMessage, rollBackOrThrow } from "./rollback.js";
import { homeChoices, scopeOf } from "./scope.js";
import { type JournalState, stateOf, unseal } from "./seal.js";
import { folderAbove, type Transaction } from "./steps.js";
import {
  hasWorkFolder,
  holdsLock,
  isOnlyLock,
  originalFile,
  parkingOf,
  removeDeadLock,
  sweep,
  tracesIn,
  unless,
  WORK_FOLDER,
  workFile,
  workFolderOf,
} from "./work-folder.js";

const UNTRUSTED = "holds a journal that was copied, moved, edited or made by another user";

/** Takes locks, and deals with what other transactions left behind. One instance serves one run, and collects its notes. */
export class Recovery {
  readonly notes: Note[] = [];
  private readonly storage: Storage;
  /** By folder as well as by id: a copy of a work folder must not hide the real one. */
  private readonly ignored = new Set<string>();
  private readonly untrusted = new Set<string>();
  /** Folders that an interrupted patch changed, and that its recovery could not reach. */
  private readonly unreached: string[] = [];
  private trustCopies = false;

  constructor({ fs, signal }: Storage) {
    this.storage = { fs: retrying(fs), signal };
  }

  /** Locks what a plan changes, once no interrupted transaction reaches into it (I1, I3). May throw `StaleError`. */
  async lock(plan: Plan): Promise<Lease> {
    const { fs } = this.storage;
    const scope = scopeOf(plan);
    let refusal: unknown;
    for (const folders of homeChoices(plan, scope)) {
      await requireFolders(fs, folders);
      try {
        return await this.lockIn(folders, scope);
      } catch (error) {
        // A recovery, or another writer's rollback, may have removed a folder that the plan counted on.
        if (!(error instanceof PatchError)) await requireFolders(fs, scope);
        if (!(error instanceof ReadOnlyFolderError)) throw error;
        refusal = error;
      }
    }
    throw refusal;
  }

  /** Lets transactions in or above these folders finish, or recovers them. True if there was one, so files may have changed. */
  async settle(folders: Iterable<string>, { repair }: { repair: boolean }): Promise<boolean> {
    const { abandoned, waited } = await this.survey(new Set(folders));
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

  /**
   * Recovers every transaction that left anything in or below these folders. One that fails does not stop the rest.
   * Throws `BrokenError` if a journal had to be passed over, since its files may hold half a patch.
   */
  async recoverTree(
    roots: readonly string[],
    { trustCopies = false }: { trustCopies?: boolean | undefined },
  ): Promise<void> {
    const { fs } = this.storage;
    this.trustCopies = trustCopies;
    const errors: unknown[] = [];
    await this.settle(roots, { repair: true }).catch((error) => errors.push(error));
    const folders = [...roots];
    for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
      for (const name of (await unless(["EACCES", "EPERM", "ENOENT", "ENOTDIR"], () => fs.list(folder))) ?? []) {
        const path = childOf(folder, name);
        if (name === ".git" || (await unless(["EACCES", "EPERM"], () => fs.stat(path)))?.kind !== "folder") continue;
        if (name !== WORK_FOLDER) folders.push(path);
        else
          await this.lockIn([folder], new Set([folder])).then(
            (lease) => lease.release(),
            (error) => errors.push(error),
          );
      }
    }
    if (errors.length > 0) throw errors.find((error) => error instanceof BrokenError) ?? errors[0];
    if (this.unreached.length > 0) {
      const notRestored = this.unreached.map((path) => ({ path, reason: `it or its ${WORK_FOLDER} is gone` }));
      throw new BrokenError(
        { cause: "an interrupted patch", restored: [], kept: [], notRestored },
        "if it still exists elsewhere, its files may hold part of the patch; the notes name any originals that were saved",
      );
    }
    if (this.untrusted.size === 0) return;
    const notRestored = [...this.untrusted].map((path) => ({ path, reason: `it ${UNTRUSTED}` }));
    throw new BrokenError(
      { cause: "an interrupted patch", restored: [], kept: [], notRestored },
      "if that patch was yours, run `patchgate recover --trust-copies`; if it came with someone else's files, delete that folder",
    );
  }

  private async lockIn(folders: readonly string[], scope: ReadonlySet<string>): Promise<Lease> {
    for (;;) {
      const lease = await Lease.take(this.storage, folders, scope);
      const leftovers = lease.leftovers.filter((leftover) => !this.isIgnored(leftover));
      if (leftovers.length === 0) return lease;
      await lease.release();
      for (const leftover of leftovers) await this.recover(leftover);
    }
  }

  /** Finds the transactions that have a journal in or above these folders, and waits for those that are running. */
  private async survey(near: ReadonlySet<string>): Promise<{ abandoned: Leftover[]; waited: boolean }> {
    const { fs } = this.storage;
    const abandoned: Leftover[] = [];
    let waited = false;
    for (const folder of withAncestors(near)) {
      if (!(await hasWorkFolder(fs, folder, near))) continue;
      const traces = () => unless(["EACCES"], () => tracesIn(fs, folder));
      for (const [id, suffixes] of (await traces()) ?? []) {
        if (this.isIgnored({ folder, id }) || isOnlyLock(suffixes)) continue;
        if (await holdsLock(fs, folder, id)) await waitFor(this.storage, folder, [id]);
        if (isOnlyLock((await traces())?.get(id) ?? [])) waited = true;
        else abandoned.push({ folder, id });
      }
    }
    return { abandoned, waited };
  }

  private async recover(leftover: Leftover): Promise<void> {
    const { fs } = this.storage;
    const { folder, id } = leftover;
    const look = async (): Promise<JournalState> =>
      (await unless(["ENOENT"], () => stateOf(fs, folder, id, this.trustCopies))) ?? { kind: "finished", home: folder };
    const seen = await look();
    if (seen.kind === "untrusted") return this.distrust(leftover);
    // Another user's litter is harmless, and theirs to clear.
    const workFolder = await fs.stat(workFolderOf(folder));
    if (seen.kind === "finished" && workFolder?.writable === false) return this.ignore(leftover);

    const reach = seen.kind === "pending" ? await this.withinReach(seen.transaction) : undefined;
    const folders = [...new Set([folder, ...(reach?.folders ?? [])])];
    const touched = reach?.steps.flatMap(({ from, to }) => [from?.path ?? [], to?.path ?? []].flat()) ?? [];
    const lease = await Lease.take(this.storage, folders, new Set([...folders, ...touched.map(dirname)]));
    try {
      // Someone else may have recovered it, or begun to, while this run waited for the locks.
      const state = await look();
      if (state.kind === "untrusted" || (state.kind === "pending" && seen.kind !== "pending")) return;
      if (state.kind === "pending") await this.rollBack(state);
      await unseal(fs, state.home, id);
      for (const held of folders) {
        // What only looks like a work file, such as a folder of that name, stays and is passed over.
        const swept = await unless(["EACCES", "EISDIR", "EPERM", "ENOTDIR", "ENOTEMPTY"], async () => {
          await sweep(fs, [held], id);
          await removeDeadLock(fs, held, id);
          return isOnlyLock((await tracesIn(fs, held)).get(id) ?? []);
        });
        if (!swept) this.ignore({ folder: held, id });
      }
    } finally {
      await lease.release();
    }
  }

  /** The part of a transaction that lies below a work folder with files of its own, whatever its journal says (I6). */
  private async withinReach(transaction: Transaction): Promise<Transaction> {
    const { fs } = this.storage;
    const folders: string[] = [];
    for (const folder of transaction.folders) {
      const parking = parkingOf(folder, transaction.id);
      const isIntact =
        (await replacedFolder(fs, [workFolderOf(folder)])) === undefined && (await fs.stat(parking))?.kind !== "link";
      if (isIntact && (await tracesIn(fs, folder)).has(transaction.id)) folders.push(folder);
    }
    const reaches = (side: { readonly path: string } | undefined) =>
      !side || folderAbove({ folders }, side.path) !== undefined;
    return {
      ...transaction,
      folders,
      steps: transaction.steps.flatMap(({ number, from, to }) => {
        const step = { number, from: reaches(from) ? from : undefined, to: reaches(to) ? to : undefined };
        return step.from || (step.to && !from) ? step : [];
      }),
      newFolders: transaction.newFolders.filter((path) => reaches({ path })),
      removedFolders: transaction.removedFolders.filter(reaches),
    };
  }

  private async rollBack({ transaction, home }: JournalState & { kind: "pending" }): Promise<void> {
    const { fs } = this.storage;
    const reach = await this.withinReach(transaction);
    // Its writer may have been killed before it flushed them (I3).
    await fs.flush([workFile(home, transaction.id, "journal")], [home, workFolderOf(home)]);
    const report = await rollBackOrThrow(fs, reach, "an interrupted patch");
    const restored = report.restored.length > 0 ? `, restoring ${listOf(report.restored, 5)}` : "";
    this.notes.push({ code: "recovered", message: `an interrupted patch was rolled back${restored}` });
    for (const kept of report.kept) this.notes.push({ code: "edit-kept", path: kept.path, message: keptMessage(kept) });
    for (const path of transaction.folders.filter((folder) => !reach.folders.includes(folder))) {
      const originals: string[] = [];
      for (const { number, from } of transaction.steps) {
        if (from?.content.kind !== "file" || folderAbove(transaction, from.path) !== path) continue;
        originals.push(originalFile(home, transaction.id, number, from.path));
        await saveOriginal(fs, originals.at(-1) as string, from.content);
      }
      await fs.flush(originals, [workFolderOf(home)]);
      const saved = originals.length > 0 ? `; what they held before that patch is in ${listOf(originals, 5)}` : "";
      const message = `${path} or its ${WORK_FOLDER} was moved or removed after an interrupted patch, so its files were left as they are${saved}`;
      this.notes.push({ code: "edit-kept", path, message });
      this.unreached.push(path);
    }
  }

  private isIgnored({ folder, id }: Leftover): boolean {
    return this.ignored.has(workFile(folder, id, ""));
  }

  private ignore({ folder, id }: Leftover): void {
    this.ignored.add(workFile(folder, id, ""));
  }

  private distrust(leftover: Leftover): void {
    this.ignore(leftover);
    const path = workFolderOf(leftover.folder);
    if (this.untrusted.has(path)) return;
    this.untrusted.add(path);
    const message = `${path} ${UNTRUSTED}, so it was ignored; run \`patchgate recover\` to see what to do`;
    this.notes.push({ code: "foreign-journal", path, message });
  }
}
