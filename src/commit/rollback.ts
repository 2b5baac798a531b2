import { dirname } from "node:path";
import { foldedName } from "../fs/paths.js";
import type { Entry, FileSystem } from "../fs/port.js";
import { modeOf } from "../plan/modes.js";
import { causeOf, PatchError } from "../problem.js";
import { listOf } from "../text/words.js";
import { createAt, flushExisting, relocate, saveOriginal, setMode } from "./files.js";
import { parkFolder, unparkFolder } from "./folders.js";
import { holdsExactly, replacedFolder } from "./recheck.js";
import {
  changesMode,
  folderAbove,
  parkedFile,
  renamingFolders,
  type Side,
  type Step,
  staysInPlace,
  type Transaction,
} from "./steps.js";
import { workAt } from "./unfinished.js";
import { ignoringErrors, originalFile, unless } from "./work-folder.js";

/** Paths are absolute. */
export interface Rollback {
  readonly restored: string[];
  /** Files that someone has changed since the patch wrote them. They stay as they are (I5). */
  readonly kept: { path: string; original?: string }[];
  readonly notRestored: { path: string; reason: string; original?: string }[];
}

export interface BrokenReport extends Rollback {
  readonly cause: string;
}

export const keptMessage = ({ path, original }: Rollback["kept"][number]): string =>
  `${path} was changed after an interrupted patch, and was left as it is${original ? `; what it held before that patch is in ${original}` : ""}`;

/** A rollback that did not finish. While any file is `notRestored` its journal stays, so the next run tries again. */
export class BrokenError extends PatchError {
  constructor(
    readonly report: BrokenReport,
    help = report.notRestored.length > 0
      ? "mend the cause, then run `patchgate recover`"
      : "reread those files: they may hold part of the patch",
  ) {
    super({
      code: "rollback-failed",
      message: `the rollback is incomplete; its cause: ${report.cause}`,
      evidence: [
        ...(report.restored.length > 0 ? [`restored: ${listOf(report.restored, 20)}`] : []),
        ...report.notRestored.map(
          ({ path, reason, original }) =>
            `not restored: ${path} (${reason})${original ? `; its original is in ${original}` : ""}`,
        ),
        ...report.kept.map(keptMessage),
      ],
      help,
    });
  }
}

/** Rolls a pending transaction back, or throws `BrokenError`. The caller holds its folders. */
export async function rollBackOrThrow(fs: FileSystem, transaction: Transaction, cause: string): Promise<Rollback> {
  const report = await new Restorer(fs, transaction).run();
  if (report.notRestored.length > 0) throw new BrokenError({ cause, ...report });
  return report;
}

/**
 * Takes back whichever steps were made, after an error or after a crash. It goes by what the files hold, and keeps no
 * record of its own progress, so it can be interrupted and repeated (I5). It needs no work file, except for a file that
 * was too large to read.
 */
class Restorer {
  private readonly restored = new Set<string>();
  private readonly kept = new Map<string, Rollback["kept"][number]>();
  private readonly notRestored: Rollback["notRestored"] = [];
  private readonly toFlush: string[] = [];
  /** The steps that take a name away, by that name. */
  private readonly leaving = new Map<string, Step>();

  constructor(
    private readonly fs: FileSystem,
    private readonly transaction: Transaction,
  ) {}

  async run(): Promise<Rollback> {
    const { fs, transaction } = this;
    const renaming = transaction.steps.filter((step) => !staysInPlace(step));
    for (const step of renaming) if (step.from) this.leaving.set(foldedName(step.from.path), step);
    for (const step of renaming) if (step.from) this.leaving.set(step.from.path, step);

    for (const step of renaming) await this.attempt(step.to, (to) => this.vacate(step, to));
    // With a new name still taken, an old one cannot be told from an edit. The next run starts again.
    if (this.notRestored.length === 0) await this.restoreFolders();
    const namesAreFree = this.notRestored.length === 0;
    // Edits in place go first: a file that was deleted may be another hard link to one of them.
    for (const step of [...transaction.steps.filter(staysInPlace).reverse(), ...(namesAreFree ? renaming : [])]) {
      await this.attempt(step.from, (from) => this.restore(step, from), step);
    }
    if (this.notRestored.length === 0) {
      const folders = renamingFolders(transaction);
      for (const { original } of this.kept.values()) if (original) folders.add(dirname(original));
      await this.attempt({ path: transaction.folders[0] as string }, () => flushExisting(fs, this.toFlush, folders));
    }
    return { restored: [...this.restored].sort(), kept: [...this.kept.values()], notRestored: this.notRestored };
  }

  /** Frees the name that a step has added, or moved a file to. */
  private async vacate(step: Step, { path }: Side): Promise<void> {
    const { fs } = this;
    const entry = (await this.isReachable(path)) ? await fs.stat(path) : undefined;
    if (!entry || entry.kind === "folder") return;
    // After "a" moves over "b", the file at "b" may as well be the old "b": not yet taken away, or already back.
    const previous = this.leaving.get(path) ?? this.leaving.get(foldedName(path));
    if (previous?.from?.path === path && !(await this.isParked(previous))) {
      if (await holdsExactly(fs, path, entry, previous.from.content)) return;
    }
    const work = await workAt(fs, path, entry, step);
    if (!work) {
      if (!previous || !(await workAt(fs, path, entry, previous))) this.kept.set(path, { path });
      return;
    }
    const parked = step.from && parkedFile(this.transaction, step.number, step.from.path);
    const canPark = parked && work === "edited" && (await fs.stat(dirname(parked))) && !(await fs.stat(parked));
    await (canPark ? relocate(fs, path, parked) : fs.remove(path));
    this.restored.add(path);
  }

  private async restoreFolders(): Promise<void> {
    const { fs, transaction } = this;
    const byId = new Map(transaction.removedFolders.map((folder) => [folder.id, folder]));
    for (const path of transaction.newFolders.toReversed()) {
      await this.attempt({ path }, async () => {
        const entry = (await this.isReachable(path)) ? await fs.stat(path) : undefined;
        if (entry?.kind !== "folder") return;
        // After "a/" replaces "b/", the folder at "b" may be either of them. A new folder may reuse a freed id.
        const old = byId.get(entry.id);
        if (old?.mode !== entry.mode) await unless(["ENOTEMPTY"], () => fs.removeFolder(path));
        else if (old.path !== path) await parkFolder(fs, transaction, old, path);
      });
    }
    for (const folder of transaction.removedFolders.toReversed()) {
      await this.attempt(folder, async ({ path }) => {
        if ((await this.isReachable(path)) && !(await fs.stat(path))) await unparkFolder(fs, transaction, folder);
      });
    }
  }

  /** Gives a step's original its name back, then its bytes and its mode. */
  private async restore(step: Step, from: Side): Promise<void> {
    const { fs } = this;
    const { path, content } = from;
    if (!(await this.isReachable(path))) return this.keep(step, from);
    if (!staysInPlace(step) && !(await fs.stat(path))) {
      if (await this.isParked(step)) await relocate(fs, parkedFile(this.transaction, step.number, path), path);
      else if (content.kind !== "large") await createAt(fs, path, content);
      else return this.keep(step, from);
      this.restored.add(path);
    }
    const entry = await fs.stat(path);
    if (!entry || !(await workAt(fs, path, entry, step))) return this.keep(step, from);

    if (content.kind === "file" && !(await fs.matches(path, content.bytes))) {
      await fs.overwrite(path, content.bytes);
      this.restored.add(path);
    }
    await this.restoreMode(step, from, entry);
    // Even if it looks right: an earlier rollback may have been killed before its flush.
    if (content.kind === "file" || changesMode(step)) this.toFlush.push(path);
  }

  /** A mode that someone has set since stays, unless the file had to be made again. */
  private async restoreMode(step: Step, { path, content }: Side, entry: Entry): Promise<void> {
    const mode = modeOf(content);
    if (mode === undefined || entry.kind !== "file") return;
    if (changesMode(step) && step.to && entry.mode === modeOf(step.to.content)) {
      await setMode(this.fs, path, mode);
      this.restored.add(path);
    } else if (
      (!staysInPlace(step) && entry.mode !== mode) ||
      (mode & 0o6000 && (entry.mode | 0o6000) === (mode | 0o6000))
    ) {
      await ignoringErrors(() => setMode(this.fs, path, mode));
    }
  }

  /** Leaves someone's edit where it is, and saves the original in the work folder for them. */
  private async keep(step: Step, { path, content }: Side): Promise<void> {
    const { fs, transaction } = this;
    const parked = parkedFile(transaction, step.number, path);
    const original = originalFile(folderAbove(transaction, path) as string, transaction.id, step.number, path);
    if (content.kind === "file") {
      await saveOriginal(fs, original, content);
      this.toFlush.push(original);
    } else {
      // It leaves the private folder. With other names it is still in use, and no more exposed than before.
      const entry = await fs.stat(parked);
      if (entry?.kind === "file" && entry.links === 1) await ignoringErrors(() => setMode(fs, parked, 0o600));
      await unless(["ENOENT"], () => fs.rename(parked, original));
    }
    this.kept.set(path, (await fs.stat(original)) ? { path, original } : { path });
  }

  private async isParked({ number, from }: Step): Promise<boolean> {
    return from !== undefined && (await this.fs.stat(parkedFile(this.transaction, number, from.path))) !== undefined;
  }

  private async isReachable(path: string): Promise<boolean> {
    return (await replacedFolder(this.fs, [dirname(path)])) === undefined;
  }

  /** Records a failure, and goes on with the other files. With a `step`, it tries to leave the original in reach. */
  private async attempt<T extends { readonly path: string }>(
    subject: T | undefined,
    work: (subject: T) => Promise<void>,
    step?: Step,
  ): Promise<void> {
    if (!subject) return;
    const { path } = subject;
    try {
      await work(subject);
    } catch (error) {
      const original =
        step && (await this.isParked(step).catch(() => false)) && parkedFile(this.transaction, step.number, path);
      this.notRestored.push({ path, reason: causeOf(error), ...(original ? { original } : {}) });
    }
  }
}
