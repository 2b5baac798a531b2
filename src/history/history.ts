// One file for each applied patch, named TIME-ID-WORKSPACE-SIZE. It holds a line with the SHA-256 of the rest,
// a line of JSON, and then the bytes that the JSON's splices refer to by length.
import type { Storage } from "../fs/port.js";
import type { Records } from "../fs/state-folder.js";
import { MIB } from "../limits.js";
import { type Inverse, invert } from "../plan/inverse.js";
import type { Plan } from "../plan/plan.js";
import { causeOf, type Note, PatchError } from "../problem.js";
import { describePlan, type FileReport } from "../report/outcome.js";
import { sha256 } from "../text/hash.js";
import { recordsFor } from "./records.js";

const VERSION = 1;
const MOST_ENTRIES = 200;
const MOST_BYTES = 256 * MIB;
const NAME = /^(\d{16})-([a-z0-9]+)-([a-f0-9]+)-(\d+)$/;

export interface HistoryEntry {
  readonly id: string;
  /** ISO 8601. */
  readonly time: string;
  readonly files: readonly FileReport[];
}

interface Header extends HistoryEntry {
  readonly version: number;
  readonly cwd: string;
  readonly inverse: Inverse;
}

interface Stored {
  readonly name: string;
  readonly order: number;
  readonly id: string;
  readonly workspace: string;
  readonly size: number;
}

const workspaceTag = (cwd: string): string => sha256(cwd).slice(0, 12);

export const historyOf = (storage: Storage): History => new History(recordsFor(storage, "history"));

/** The user's record of applied patches, bounded and private. */
export class History {
  constructor(private readonly folder: Records) {}

  /** Never throws: the patch is applied whether or not it can be recorded. */
  record(plan: Plan, inverse = invert(plan)): { historyId?: string; notes?: Note[] } {
    try {
      if (!inverse) throw new Error("it drops a file too large to keep");
      return { historyId: this.write(plan, inverse) };
    } catch (error) {
      return {
        notes: [{ code: "no-history", message: `this patch cannot be undone: ${causeOf(error)}` }],
      };
    }
  }

  /** The workspace's patches, newest first. A damaged one is listed without files. */
  list(cwd: string): HistoryEntry[] {
    return this.storedFor(cwd).map((stored) => {
      try {
        const { id, time, files } = this.read(stored);
        return { id, time, files };
      } catch {
        return { id: stored.id, time: new Date(stored.order / 1000).toISOString(), files: [] };
      }
    });
  }

  /** The entry with this id, or else the newest. */
  find(cwd: string, id?: string): { id: string; inverse: Inverse } {
    const stored = this.storedFor(cwd).find((candidate) => candidate.id === (id ?? candidate.id));
    if (stored) return this.read(stored);
    const message = id === undefined ? `no patch is on record for ${cwd}` : `no patch "${id}" is on record for ${cwd}`;
    throw new PatchError({
      code: "nothing-to-undo",
      message,
      help: "`patchgate history` lists a workspace's patches; -C names the workspace",
    });
  }

  forget(id: string): void {
    try {
      for (const stored of this.stored()) if (stored.id === id) this.folder.remove(stored.name);
    } catch {
      // An entry that stays is harmless: its files no longer match, so it cannot be undone twice.
    }
  }

  private storedFor(cwd: string): Stored[] {
    const tag = workspaceTag(cwd);
    return this.stored().filter((stored) => stored.workspace === tag);
  }

  private stored(): Stored[] {
    const all = this.folder.list().flatMap((name): Stored[] => {
      const [, order, id = "", workspace = "", size] = NAME.exec(name) ?? [];
      return order ? [{ name, order: Number(order), id, workspace, size: Number(size) }] : [];
    });
    return all.sort((a, b) => b.order - a.order);
  }

  private write(plan: Plan, inverse: Inverse): string {
    const id = Math.random().toString(36).slice(2, 10);
    const header: Header = {
      version: VERSION,
      id,
      time: new Date().toISOString(),
      cwd: plan.cwd,
      files: describePlan(plan).files,
      inverse,
    };
    const blobs: Buffer[] = [];
    const json = JSON.stringify(header, (key, value) =>
      key === "splices"
        ? (value as { start: number; end: number; bytes: Buffer }[]).map(({ start, end, bytes }) => [
            start,
            end,
            blobs.push(bytes) && bytes.length,
          ])
        : value,
    );
    const body = [Buffer.from(`${json}\n`), ...blobs];
    const size = body.reduce((sum, part) => sum + part.length, 0);
    if (size > MOST_BYTES) throw new Error(`what it removes is over the history's ${MOST_BYTES / MIB} MiB`);

    const older = this.stored();
    // Later than every other entry, even if the clock has been set back.
    const order = Math.max(Date.now() * 1000, (older[0]?.order ?? 0) + 1);
    const name = `${String(order).padStart(16, "0")}-${id}-${workspaceTag(plan.cwd)}-${size}`;
    this.folder.write(name, [Buffer.from(`${sha256(body)}\n`), ...body]);
    let total = size;
    older.forEach((stored, index) => {
      total += stored.size;
      if (index + 1 >= MOST_ENTRIES || total > MOST_BYTES) this.folder.remove(stored.name);
    });
    return id;
  }

  private read({ name, id }: Stored): Header {
    const file = this.folder.read(name);
    const body = file.subarray(file.indexOf(10) + 1);
    if (file.toString("latin1", 0, 64) !== sha256(body)) {
      throw new PatchError({
        code: "nothing-to-undo",
        message: `the record of patch ${id} is damaged`,
        help: "name an earlier patch to undo that one",
      });
    }
    let at = body.indexOf(10) + 1;
    const json = body.toString("utf8", 0, at);
    if (JSON.parse(json).version !== VERSION) {
      throw new PatchError({ code: "newer-format", message: `patch ${id} was recorded by a newer patchgate` });
    }
    const take = (length: number): Buffer => {
      at += length;
      return body.subarray(at - length, at);
    };
    return JSON.parse(json, (key, value) =>
      key === "splices"
        ? (value as [number, number, number][]).map(([start, end, length]) => ({ start, end, bytes: take(length) }))
        : value,
    );
  }
}
