import { dirname } from "node:path";
import { beginHolding, endHolding } from "../fs/holder.js";
import type { FileSystem } from "../fs/port.js";
import { errorCode, PatchError } from "../problem.js";
import { holdsLock, NOTHING, patiently, sleep, tracesIn, unless, workFile, workFolderOf } from "./work-folder.js";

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

export function throwIfCancelled({ signal }: Storage): void {
  if (signal?.aborted) throw new PatchError({ code: "cancelled", message: "the patch was cancelled" });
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
      await patiently(() => fs.remove(workFile(folder, this.id, "lock"))).catch(() => {});
      await patiently(() => fs.removeFolder(workFolderOf(folder))).catch(() => {});
    }
    this.held.clear();
    endHolding(this.id);
  }

  private async claim(folder: string): Promise<void> {
    const { fs } = this.storage;
    const lock = workFile(folder, this.id, "lock");
    for (;;) {
      throwIfCancelled(this.storage);
      await this.makeWorkFolder(folder);
      this.held.add(folder);
      const refusal = await this.announce(lock);
      const others = [...(await tracesIn(fs, folder)).keys()].filter((id) => id !== this.id);
      const rivals: string[] = [];
      for (const id of others) if (await holdsLock(fs, folder, id)) rivals.push(id);
      if (!refusal && rivals.length === 0) {
        for (const id of others) this.leftovers.push({ folder, id });
        return;
      }
      if (!refusal) await fs.remove(lock);
      if (rivals.length > 0) await waitFor(this.storage, folder, rivals);
      // Another user's work folder is in the way. If they have finished with it, it is empty.
      else if (refusal === "EACCES") await unless(["ENOENT"], () => fs.removeFolder(workFolderOf(folder)));
    }
  }

  /** ENOENT means that the last holder has just removed the work folder. */
  private async announce(lock: string): Promise<"ENOENT" | "EACCES" | undefined> {
    try {
      await this.storage.fs.create(lock, NOTHING);
      return undefined;
    } catch (error) {
      const code = errorCode(error);
      if (code === "ENOENT" || (code === "EACCES" && (await this.storage.fs.stat(dirname(lock)))?.foreign !== false))
        return code;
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
