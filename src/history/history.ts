// The record of applied patches and of undos. Each workspace has a folder of its own, so that work in one neither
// pushes out another's records nor has to list them.
import type { Storage } from "../fs/port.js";
import type { Records } from "../fs/state-folder.js";
import { MIB } from "../limits.js";
import { type Inverse, invert } from "../plan/inverse.js";
import type { Plan } from "../plan/plan.js";
import { causeOf, type Note, PatchError } from "../problem.js";
import { describePlan, type FileReport, type Folders } from "../report/outcome.js";
import { listOf } from "../text/words.js";
import { isOfRespelled, respelled } from "./old-spellings.js";
import { discard, load, newestFirst, pack, type Stored, store, storedIn, timeOf, workspaceTag } from "./record.js";
import { recordsFor } from "./records.js";
import { historyFolder, register } from "./workspaces.js";

const MAX_RECORDS = 200;
/** Only records of more than `SMALL_BYTES` count towards this, so that no large delete pushes out a small one. */
const MAX_LARGE_BYTES = 256 * MIB;
const SMALL_BYTES = MIB;
const DROPS_LARGE_FILE = "it drops a file too large to keep";
const NO_INVERSE: Inverse = { paths: [], newFolders: [] };
const DONE = { undo: "undone", redo: "redone" } as const;

export interface HistoryEntry {
  readonly id: string;
  /** ISO 8601. */
  readonly time: string;
  readonly files: readonly FileReport[];
  /** Present if it changed no file, but only empty folders. */
  readonly folders?: Folders | undefined;
}

export interface HistoryRecord extends HistoryEntry {
  readonly cwd: string;
  readonly inverse: Inverse;
  /** Why it cannot be taken back. It is recorded all the same, or an undo would pass over it to the patch before. */
  readonly lost?: string | undefined;
  /** The plan's id, if it was approved by that. */
  readonly approvedPlan?: string | undefined;
}

export interface Recorded {
  readonly notes?: readonly Note[];
  readonly historyId?: string;
}

/** "undo" takes back a patch, and "redo" an undo. */
export type Direction = "undo" | "redo";

/** One workspace's history, bounded and private. */
export class History {
  private readonly tag: string;
  private readonly folder: Records;

  constructor(
    private readonly storage: Storage,
    readonly cwd: string,
  ) {
    this.tag = workspaceTag(cwd);
    this.folder = historyFolder(storage, this.tag);
  }

  /** Never throws: the patch is applied whether or not it can be recorded. */
  record(plan: Plan, inverse = invert(plan), approvedPlan?: string): Recorded {
    return this.write(plan, inverse, Math.random().toString(36).slice(2, 10), "undo", approvedPlan);
  }

  /** Turns a record round once `plan` has taken it back: an undone patch can be redone, and the reverse. Never throws. */
  reverse(direction: Direction, id: string, plan: Plan | undefined): Recorded {
    const recorded = plan && this.write(plan, invert(plan), id, direction === "undo" ? "redo" : "undo");
    try {
      for (const stored of this.stored(direction)) if (stored.id === id) discard(stored);
    } catch {
      // A record that stays is harmless: taking it back again finds that done.
    }
    return recorded ?? {};
  }

  /** What can be taken back in this direction, newest first. */
  stored(direction: Direction): Stored[] {
    // Version 0.1.0 kept the records of all workspaces in one folder.
    const shared = storedIn(recordsFor(this.storage, "history")).filter(
      (it) => it.workspace === this.tag || (this.storage.onDisk && isOfRespelled(it, this.cwd)),
    );
    return [...storedIn(this.folder), ...shared].filter((it) => it.undone === (direction === "redo")).sort(newestFirst);
  }

  /** The record with this id, or else the newest. Throws `PatchError`. */
  find(direction: Direction, id?: string): HistoryRecord {
    const stored = this.stored(direction).find((candidate) => candidate.id === (id ?? candidate.id));
    const record = stored && load<HistoryRecord>(stored);
    const help = "name an earlier patch to take that one back";
    if (record?.lost) {
      const message = `patch ${record.id} cannot be ${DONE[direction]}: ${record.lost}`;
      throw new PatchError({ code: "nothing-to-undo", message, help });
    }
    if (record?.cwd === this.cwd) return record;
    if (record) return { ...record, cwd: this.cwd, inverse: respelled(record.inverse, record.cwd, this.cwd) };
    const what = `${direction === "undo" ? "patch" : "undone patch"}${id === undefined ? "" : ` "${id}"`}`;
    const list = direction === "undo" ? "history" : "history --undone";
    throw new PatchError({
      code: "nothing-to-undo",
      message: stored ? `the record of patch ${stored.id} is damaged` : `no ${what} is on record for ${this.cwd}`,
      help: stored ? help : `\`patchgate ${list}\` lists them; -C names the workspace`,
    });
  }

  /** The newest patch after the one with id `after` that is one of these plans. Each maps to the time of its ask. */
  findApproved(asks: ReadonlyMap<string, number>, after: string | undefined): HistoryRecord | undefined {
    const [since = Number.POSITIVE_INFINITY] = asks.values();
    for (const stored of this.stored("undo")) {
      if (stored.id === after || timeOf(stored) < since) break;
      const record = load<HistoryRecord>(stored);
      if (asks.has(record?.approvedPlan ?? "")) return record;
    }
    return undefined;
  }

  private write(
    plan: Plan,
    inverse: Inverse | undefined,
    id: string,
    next: Direction,
    approvedPlan?: string,
  ): Recorded {
    try {
      const { cwd, folder, tag } = this;
      const { operations, files, ...folders } = describePlan(plan);
      const header = { id, time: new Date().toISOString(), cwd, files, ...(files.length === 0 && { folders }) };
      const whole = inverse && pack({ ...header, approvedPlan }, inverse);
      const lost = whole ? `what it removes is over the history's ${MAX_LARGE_BYTES / MIB} MiB` : DROPS_LARGE_FILE;
      const packed = whole && whole.size <= MAX_LARGE_BYTES ? whole : pack({ ...header, lost }, NO_INVERSE);
      const all = storedIn(folder);
      if (all.length === 0) register(this.storage, cwd);
      store({ folder, id, workspace: tag, undone: next === "redo" }, packed, all[0]);
      // The record that this one takes the place of is about to go.
      const others = all.filter((it) => it.id !== id);
      const notes = makeRoom(others, packed.size);
      return packed === whole ? { historyId: id, notes } : unrecorded(next, lost);
    } catch (error) {
      return unrecorded(next, causeOf(error));
    }
  }
}

export function unrecorded(next: Direction, why = DROPS_LARGE_FILE): Recorded {
  const message = `this ${next === "undo" ? "patch" : "undo"} cannot be ${DONE[next]}: ${why}`;
  return { notes: [{ code: "no-history", message }] };
}

/** A damaged record is listed without files. */
export function entryOf(stored: Stored): HistoryEntry {
  const unread = { id: stored.id, time: new Date(timeOf(stored)).toISOString(), files: [] };
  try {
    const { id, time, files, folders }: HistoryEntry = load<HistoryRecord>(stored) ?? unread;
    return { id, time, files, ...(folders && { folders }) };
  } catch {
    return unread;
  }
}

/** The record of an undo lists what the undo did. This is what the patch had done. */
export function beforeItsUndo({ files, folders, ...entry }: HistoryEntry): HistoryEntry {
  const turned = files.map(
    ({ kind, path, from, mode }): FileReport => ({
      kind: kind === "new" ? "deleted" : kind === "deleted" ? "new" : kind,
      ...(from === undefined ? { path } : { path: from, from: path }),
      ...(mode && kind !== "new" && { mode: mode === "755" ? "644" : "755" }),
    }),
  );
  const turnedFolders = folders && { newFolders: folders.removedFolders ?? [], removedFolders: folders.newFolders };
  return { ...entry, files: turned, ...(turnedFolders && { folders: turnedFolders }) };
}

/** Drops the oldest records beyond the bounds. Nobody expects a recent one to go, so that gets a note. */
function makeRoom(older: readonly Stored[], added: number): Note[] {
  older.slice(MAX_RECORDS - 1).forEach(discard);
  let total = added > SMALL_BYTES ? added : 0;
  const dropped: string[] = [];
  for (const stored of older.slice(0, MAX_RECORDS - 1).filter(({ size }) => size > SMALL_BYTES)) {
    if (total + stored.size <= MAX_LARGE_BYTES) total += stored.size;
    else {
      discard(stored);
      dropped.push(stored.id);
    }
  }
  const message = `this workspace's history is full, so the large patch ${listOf(dropped)} can no longer be taken back`;
  return dropped.length > 0 ? [{ code: "no-history", message }] : [];
}
