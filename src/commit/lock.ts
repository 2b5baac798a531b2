import { beginHolding, endHolding } from "../fs/holder.js";
import type { Awaitable, FileSystem } from "../fs/port.js";
import { errorCode, PatchError } from "../problem.js";
import { holdsLock, sleep, tracesIn, unless, workFile, workFolderOf } from "./work-folder.js";

export interface Storage {
  readonly fs: FileSystem;
  /** Only read, between steps: a commit that has begun to swap files finishes. */
  readonly signal?: { readonly aborted: boolean } | undefined;
}

/** What a transaction that is no longer running left in a folder. */
export interface Leftover {
  readonly folder: string;
  readonly id: string;
}

const LONGEST_WAIT_MS = 60_000;
/** About two seconds, for another user's work folder in which no running holder can be seen. */
const MOST_BLIND_WAITS = 50;

export function throwIfCancelled({ signal }: Storage): void {
  if (signal?.aborted) throw new PatchError({ code: "cancelled", message: "the patch was cancelled" });
}

async function succeeds(call: () => Awaitable<void>): Promise<boolean> {
  try {
    await call();
    return true;
  } catch {
    return false;
  }
}

/** Waits, with jitter so that rivals drift apart, until none of these transactions holds the folder. */
export async function waitFor(storage: Storage, folder: string, ids: readonly string[]): Promise<void> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  let delay = 2;
  for (const id of ids) {
    do {
      throwIfCancelled(storage);
      if (Date.now() > deadline) {
        const message = `process ${id.split("-")[1]} has held ${workFolderOf(folder)} for over ${LONGEST_WAIT_MS / 1000} s`;
        throw new PatchError({ code: "locked", message, help: "try again once it has finished or been stopped" });
      }
      await sleep(1 + Math.random() * delay);
      delay = Math.min(delay * 1.5, 40);
    } while (await holdsLock(storage.fs, folder, id));
  }
}

/**
 * Exclusive claims on folders (I1). A claim is a file with a name of its own: announce, look for running rivals, and
 * step back if there is one. So a dead holder needs no takeover that could race; it just stops counting.
 * Call `take`, then always `release`.
 */
export class Lease {
  readonly leftovers: Leftover[] = [];
  private readonly held = new Set<string>();

  private constructor(
    readonly storage: Storage,
    readonly id: string,
  ) {}

  static async take(storage: Storage, folders: Iterable<string>): Promise<Lease> {
    const lease = new Lease(storage, await beginHolding());
    try {
      // One order for everyone, so that nobody waits in a circle.
      for (const folder of [...new Set(folders)].sort()) await lease.claim(folder);
      return lease;
    } catch (error) {
      await lease.release();
      throw error;
    }
  }

  covers(folders: readonly string[]): boolean {
    return folders.every((folder) => this.held.has(folder));
  }

  /** Never throws: a claim that stays behind stops counting when its process ends. */
  async release(): Promise<void> {
    const { fs } = this.storage;
    for (const folder of this.held) {
      await succeeds(() => fs.remove(workFile(folder, this.id, "lock")));
      await succeeds(() => fs.removeFolder(workFolderOf(folder)));
    }
    this.held.clear();
    endHolding(this.id);
  }

  private async claim(folder: string): Promise<void> {
    const { fs } = this.storage;
    const [path, lock] = [workFolderOf(folder), workFile(folder, this.id, "lock")];
    let blindWaits = 0;
    for (;;) {
      throwIfCancelled(this.storage);
      await this.makeWorkFolder(folder);
      this.held.add(folder);
      const refusal = await this.announce(lock);
      const traces = await unless(refusal ? ["EACCES"] : [], () => tracesIn(fs, folder));
      const others = [...(traces?.keys() ?? [])].filter((id) => id !== this.id);
      const rivals: string[] = [];
      for (const id of others) if (await holdsLock(fs, folder, id)) rivals.push(id);
      if (!refusal && rivals.length === 0) {
        for (const id of others) this.leftovers.push({ folder, id });
        return;
      }
      if (!refusal) await fs.remove(lock);
      if (rivals.length > 0) {
        await waitFor(this.storage, folder, rivals);
        blindWaits = 0;
      } else if (refusal === "EACCES") {
        // Another user's work folder is in the way. If they have finished with it, it is empty.
        if (++blindWaits > MOST_BLIND_WAITS) {
          throw new PatchError({
            code: "locked",
            path,
            message: `no permission to write in ${path}, which another user's patch is using or has left`,
            help: "try again; if it stays, its owner must run `patchgate recover`",
          });
        }
        if (!(await succeeds(() => fs.removeFolder(path)))) await sleep(Math.random() * 80);
      }
    }
  }

  /** ENOENT means that the last holder has just removed the work folder. */
  private async announce(lock: string): Promise<"ENOENT" | "EACCES" | undefined> {
    try {
      await this.storage.fs.create(lock, []);
      return undefined;
    } catch (error) {
      const code = errorCode(error);
      if (code === "ENOENT" || code === "EACCES") return code;
      throw error;
    }
  }

  private async makeWorkFolder(folder: string): Promise<void> {
    const { fs } = this.storage;
    const path = workFolderOf(folder);
    try {
      await fs.makeFolder(path);
    } catch (error) {
      if (["EACCES", "EPERM", "EROFS"].includes(errorCode(error) ?? "")) {
        throw new PatchError({
          code: "no-permission",
          path: folder,
          message: `no permission to write in the folder ${folder}`,
        });
      }
      if (errorCode(error) !== "EEXIST") throw error;
      if (((await fs.stat(path))?.kind ?? "folder") !== "folder") {
        throw new PatchError({
          code: "not-a-folder",
          path,
          message: `${path} is not a folder`,
          help: "remove it: patchgate needs that name",
        });
      }
    }
  }
}
