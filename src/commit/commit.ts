import { dirname } from "node:path";
import { Flushes } from "../fs/flushes.js";
import { childOf, foldedName } from "../fs/paths.js";
import { BEFORE_AN_EDIT, type Entry, type FileSystem, type Flush } from "../fs/port.js";
import { modeOf } from "../plan/modes.js";
import type { Plan } from "../plan/plan.js";
import type { Approved } from "../policy/approval.js";
import { causeOf, errorCode, type Note, PatchError } from "../problem.js";
import { createAt, edit, flushExisting, relocate, setMode } from "./files.js";
import { parkFolder, unparkFolder } from "./folders.js";
import { type Lease, throwIfCancelled } from "./lock.js";
import { requireAsPlanned, StaleError } from "./recheck.js";
import { BrokenError, rollBackOrThrow } from "./rollback.js";
import { unseal, writeSealed } from "./seal.js";
import {
  changesBytes,
  changesMode,
  inTheWay,
  mayPark,
  parkedFile,
  renamingFolders,
  type Side,
  type Step,
  staysInPlace,
  type Transaction,
  transactionFor,
} from "./steps.js";
import { ignoringErrors, parkingOf, sweep, unless, workFile, workFolderOf } from "./work-folder.js";

type Progress = (stage: "write", done: number, total: number) => void;

/**
 * Writes an approved plan under a lease that covers it: the one commit path, for every backend and for undo.
 * When it throws nothing has changed, unless it throws `BrokenError`.
 */
export async function commitUnder(lease: Lease, plan: Approved, progress: Progress): Promise<Note[]> {
  const { id, folders, storage } = lease;
  const { fs } = storage;
  const home = folders[0] as string;
  const transaction = await transactionFor(fs, plan, lease);
  const writer = new StepWriter(fs, transaction, plan);

  try {
    // Before the journal, whose flush makes them durable too.
    for (const folder of mayPark(transaction) ? folders : []) await fs.makeFolder(parkingOf(folder, id), 0o700);
    const seal = await writeSealed(fs, transaction);
    progress("write", 0, transaction.steps.length);
    // I2: after the last wait for the device, which leaves a writer that ignores locks the least time.
    const seen = await requireAsPlanned(fs, plan, lease.scope, writer.comparedLater());
    throwIfCancelled(storage);
    await writer.writeAll(seen, progress);
    // I4: the changes are durable before the seal goes. Its removal is the commit point.
    await writer.flushes.finish();
    await flushExisting(fs, writer.written, renamingFolders(transaction));
    await fs.remove(seal);
  } catch (error) {
    const cause = causeOf(error);
    await ignoringErrors(() => writer.flushes.finish());
    const begun = writer.begun();
    const rollback = begun && (await rollBackOrThrow(fs, begun, cause));
    await ignoringErrors(async () => {
      await unseal(fs, home, id);
      await sweep(fs, folders, id);
    });
    // A file that someone edited after this commit wrote it still holds part of the patch, so this is no plain refusal.
    throw rollback?.kept.length ? new BrokenError({ cause, ...rollback }) : error;
  }

  try {
    await unless(["ENOENT"], () => fs.flush([], [workFolderOf(home)]));
    const onlyJournal = folders.length === 1 && !mayPark(transaction);
    await (onlyJournal ? fs.discard([workFile(home, id, "journal")]) : sweep(fs, folders, id));
    return [];
  } catch (error) {
    const message = `the patch is applied, but flushing or tidying up failed (${causeOf(error)}); run \`patchgate recover\``;
    return [{ code: "unfinished", message }];
  }
}

const shrinks = ({ from, to }: Step): boolean =>
  from?.content.kind === "file" && to?.content.kind === "file" && to.content.size < from.content.size;

/** Makes a transaction's changes, and remembers how far it got, so that a rollback leaves all else alone. */
class StepWriter {
  /** The files whose bytes or mode still need a flush. */
  readonly written: string[] = [];
  /** Those that began with a write. */
  readonly flushes = new Flushes();
  private readonly steps = new Map<number, Step>();
  private readonly newFolders: string[] = [];
  private started = false;

  constructor(
    private readonly fs: FileSystem,
    private readonly transaction: Transaction,
    private readonly plan: Pick<Plan, "folderAttributes" | "movedFolders">,
  ) {}

  /** The part of the transaction that may have changed something. */
  begun(): Transaction | undefined {
    const { transaction, newFolders } = this;
    return this.started ? { ...transaction, newFolders, steps: [...this.steps.values()] } : undefined;
  }

  /** The files whose bytes are compared with the plan's as each is about to be written. */
  comparedLater(): Set<string | undefined> {
    const steps = this.fs.overwriteParts ? this.transaction.steps : [];
    return new Set(steps.filter((step) => staysInPlace(step) && changesBytes(step)).map(({ to }) => to?.path));
  }

  /** Names are freed first, since a new file or folder may need the place of an old one. */
  async writeAll(seen: ReadonlyMap<string, Entry>, progress: Progress): Promise<void> {
    const { fs, transaction } = this;
    this.started = true;
    const isInTheWay = inTheWay(transaction);
    for (const step of transaction.steps) {
      const { number, from, to } = step;
      // A file that can move in one rename stays on its device, whichever one the work folder is on.
      if (!from || staysInPlace(step) || (to && !isInTheWay(from.path))) continue;
      this.steps.set(number, { number, from });
      await relocate(fs, from.path, parkedFile(transaction, number, from.path));
    }
    for (const folder of transaction.removedFolders) {
      if (!(await parkFolder(fs, transaction, folder))) throw new StaleError(folder.path);
    }
    const removed = new Map(transaction.removedFolders.map((folder) => [folder.path, folder]));
    for (const path of transaction.newFolders) {
      await this.requireFree(path);
      this.newFolders.push(path);
      const origin = removed.get(this.plan.movedFolders?.get(path) ?? "");
      const attributes = this.plan.folderAttributes?.get(path);
      if (origin) await unparkFolder(fs, transaction, origin, path);
      else await fs.makeFolder(path, attributes?.mode, attributes);
    }
    // A disk that fills up does so before any file has given up space that its rollback would need.
    const ordered = [...transaction.steps.filter((step) => !shrinks(step)), ...transaction.steps.filter(shrinks)];
    let done = 0;
    for (const step of ordered) {
      const isLast = ++done === ordered.length;
      if (this.flushes.room) await this.flushes.room;
      if (step.to) await this.write(step, step.to, staysInPlace(step) ? seen.get(step.to.path) : undefined, isLast);
      progress("write", done, ordered.length);
    }
  }

  private async write(step: Step, { path, content }: Side, seen: Entry | undefined, isLast: boolean): Promise<void> {
    const { fs } = this;
    const { number, from } = step;
    if (!from) return this.create(step, { path, content });
    if (!staysInPlace(step)) await this.requireFree(path);
    const source = this.steps.has(number) ? parkedFile(this.transaction, number, from.path) : from.path;
    this.steps.set(number, step);
    if (!staysInPlace(step)) await relocate(fs, source, path);

    const [newBytes, newMode, mode] = [changesBytes(step), changesMode(step), modeOf(content) ?? 0];
    let flush: Flush | undefined;
    if (newBytes && from.content.kind === "file" && content.kind === "file") {
      // An editor may have saved it while earlier files were written, and a write in place would mix the two.
      const edited = await edit(fs, path, from.content, content, { seen, isLast }).catch((error) => {
        // It is untouched, and a rollback would fail on a file that it cannot open or read.
        if (staysInPlace(step) && BEFORE_AN_EDIT.includes((error.cause ?? error).syscall)) this.steps.delete(number);
        throw error;
      });
      if (!edited) {
        this.steps.delete(number);
        throw new StaleError(path);
      }
      flush = edited.flush;
    }
    if (flush) this.flushes.add(flush);
    if (newMode) await setMode(fs, path, mode);
    // A write clears setuid and setgid. Only the owner may set them again.
    else if (newBytes && mode & 0o6000) await ignoringErrors(() => setMode(fs, path, mode));
    if (newMode || (newBytes && (!flush || mode & 0o6000))) this.written.push(path);
  }

  private async create(step: Step, { path, content }: Side): Promise<void> {
    this.steps.set(step.number, step);
    try {
      await createAt(this.fs, path, content);
    } catch (error) {
      if (errorCode(error) === "EEXIST") {
        this.steps.delete(step.number);
        throw this.nameTaken(path);
      }
      // It may be cut off at any byte, which a rollback would take for someone's edit.
      await ignoringErrors(() => this.fs.remove(path));
      throw error;
    }
    if (content.kind === "file") this.written.push(path);
  }

  /** A rename would silently replace a file that has just appeared, or that this patch made under another case. */
  private async requireFree(path: string): Promise<void> {
    if (!(await this.fs.stat(path))) return;
    // After "a" has gone, a FUSE mount that ignores case still answers for "A" from its cache, but does not list it.
    const { steps, removedFolders } = this.transaction;
    const isSpelling = (other: string | undefined) => other !== undefined && foldedName(other) === foldedName(path);
    const wasFreed =
      steps.some(({ from }) => isSpelling(from?.path)) || removedFolders.some((it) => isSpelling(it.path));
    const listed = async () => (await this.fs.list(dirname(path))).map((name) => childOf(dirname(path), name));
    if (!wasFreed || (await listed()).some(isSpelling)) throw this.nameTaken(path);
  }

  /** Planning again cannot help if the patch itself has taken the name. */
  private nameTaken(path: string): PatchError {
    const made = [...this.newFolders, ...[...this.steps.values()].flatMap(({ to }) => to?.path ?? [])];
    const twin = made.find((other) => foldedName(other) === foldedName(path));
    if (twin === undefined) return new StaleError(path);
    const message = `${twin} and ${path} are one name on this file system`;
    return new PatchError({ code: "file-exists", path, message, help: "spell it one way, or choose another name" });
  }
}
