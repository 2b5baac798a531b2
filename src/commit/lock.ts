import { beginHolding, endHolding, LOCK_RENEWAL_MS } from "../fs/holder.js";
import { withAncestors } from "../fs/paths.js";
import type { FileSystem } from "../fs/port.js";
import { sleep } from "../fs/retrying.js";
import type { Plan } from "../plan/plan.js";
import { errorCode, PatchError } from "../problem.js";
import { scopeOf } from "./scope.js";
import {
  gitignoreOf,
  hasWorkFolder,
  holdsLock,
  ignoringErrors,
  isOnlyLock,
  listWorkFolder,
  removeDeadLock,
  tracesIn,
  unless,
  workFile,
  workFolderOf,
} from "./work-folder.js";

export interface Storage {
  readonly fs: FileSystem;
  /** Only read, between steps: a commit that has begun to change files finishes. */
  readonly signal?: { readonly aborted: boolean } | undefined;
}

/** What a transaction that is no longer running left in a folder's work folder. */
export interface Leftover {
  readonly folder: string;
  readonly id: string;
}

/** A work folder that is in the way: `rivals` hold it, or it is `closed` to this user for now, or it has just been removed. */
interface Obstacle {
  readonly folder: string;
  readonly rivals?: readonly string[];
  readonly closed?: boolean;
}

const MAX_WAIT_MS = 60_000;
/** About two seconds, for another user's work folder in which no running holder can be seen. */
const MAX_BLIND_WAITS = 50;

export function throwIfCancelled({ signal }: Pick<Storage, "signal">): void {
  if (signal?.aborted) throw new PatchError({ code: "cancelled", message: "the patch was cancelled" });
}

/** Waits, with jitter so that rivals drift apart, until none of these transactions holds the folder. */
export async function waitFor(storage: Storage, folder: string, ids: readonly string[]): Promise<void> {
  const deadline = Date.now() + MAX_WAIT_MS;
  let delay = 2;
  for (const id of ids) {
    do {
      throwIfCancelled(storage);
      if (Date.now() > deadline) {
        const message = `process ${id.split("-")[1]} has held ${workFolderOf(folder)} for over ${MAX_WAIT_MS / 1000} s`;
        throw new PatchError({ code: "locked", message, help: "try again once it has finished or been stopped" });
      }
      await sleep(1 + Math.random() * delay);
      delay = Math.min(delay * 1.5, 40);
    } while (await holdsLock(storage.fs, folder, id));
  }
}

/**
 * The exclusive right to change files in a set of folders, its scope (I1).
 *
 * A writer announces itself with a file in a work folder at or above its scope, then looks for running rivals in every
 * folder at or above its scope, and steps back if there is one. Two writers of src/a/f may have announced in src/a and
 * in src, but both look in both, so the later one sees the earlier. A dead holder needs no takeover that could race: it
 * just stops counting. Call `take`, then always `release`.
 */
export class Lease {
  /** What dead transactions have left at or above the scope. */
  leftovers: Leftover[] = [];
  private won = false;
  private renewal: ReturnType<typeof setInterval> | undefined;

  private constructor(
    readonly storage: Storage,
    readonly id: string,
    /** The folders whose work folders it holds. The first is the home. */
    readonly folders: readonly string[],
    readonly scope: ReadonlySet<string>,
  ) {}

  static async take(storage: Storage, folders: readonly string[], scope: ReadonlySet<string>): Promise<Lease> {
    const lease = new Lease(storage, await beginHolding(), folders, scope);
    try {
      await lease.win();
      return lease;
    } catch (error) {
      await lease.release();
      throw error;
    }
  }

  covers(plan: Plan): boolean {
    return scopeOf(plan).isSubsetOf(this.scope) && !plan.removedFolders.some((folder) => this.folders.includes(folder));
  }

  /** Never throws: a claim that stays behind stops counting when its process ends. */
  async release(): Promise<void> {
    const { fs } = this.storage;
    clearInterval(this.renewal);
    // While the lock still keeps others out, so that no rival finds a .gitignore that is about to go.
    for (const folder of this.won ? this.folders : []) {
      await ignoringErrors(async () => {
        const names = await listWorkFolder(fs, folder);
        if (names.every((name) => name === ".gitignore" || name.endsWith(".lock")))
          await fs.discard([gitignoreOf(folder)]);
      });
    }
    this.won = false;
    await this.withdraw();
    endHolding(this.id);
  }

  private async win(): Promise<void> {
    const { fs } = this.storage;
    for (let blindWaits = 0; ;) {
      throwIfCancelled(this.storage);
      const obstacle = (await this.announce()) ?? (await this.lookAround());
      if (!obstacle) break;
      await this.withdraw();
      if (obstacle.rivals) {
        await waitFor(this.storage, obstacle.folder, obstacle.rivals);
        blindWaits = 0;
      } else if (obstacle.closed) {
        if (++blindWaits > MAX_BLIND_WAITS) throw closedError(workFolderOf(obstacle.folder));
        await sleep(Math.random() * 80);
      }
    }
    this.won = true;
    for (const folder of this.folders)
      await unless(["EEXIST"], () => fs.create(gitignoreOf(folder), [Buffer.from("*\n")]));
    // For those who cannot ask whether this process is running, and go by the lock's age.
    this.renewal = setInterval(() => {
      for (const folder of this.folders)
        void ignoringErrors(() => fs.overwrite(this.lockIn(folder), Buffer.from("\n")));
    }, LOCK_RENEWAL_MS);
    this.renewal.unref?.();
  }

  private async announce(): Promise<Obstacle | undefined> {
    const { fs } = this.storage;
    for (const folder of this.folders) {
      await makeWorkFolder(fs, folder);
      try {
        await fs.create(this.lockIn(folder), []);
      } catch (error) {
        if (errorCode(error) === "ENOENT") return { folder };
        // On Windows its earlier lock lingers while a rival is looking at it. That one is about to go, so it claims nothing.
        if (errorCode(error) === "EEXIST") return { folder, closed: true };
        if (errorCode(error) === "EACCES") return (await this.lookIn(folder)) ?? { folder, closed: true };
        throw error;
      }
    }
    return undefined;
  }

  private async lookAround(): Promise<Obstacle | undefined> {
    this.leftovers = [];
    for (const folder of withAncestors(this.scope)) {
      if (!this.folders.includes(folder) && !(await hasWorkFolder(this.storage.fs, folder, this.scope))) continue;
      const obstacle = await this.lookIn(folder);
      if (obstacle) return obstacle;
    }
    return undefined;
  }

  private async lookIn(folder: string): Promise<Obstacle | undefined> {
    const { fs } = this.storage;
    const traces = await unless(["EACCES"], () => tracesIn(fs, folder));
    if (!traces) return { folder, closed: true };
    const rivals: string[] = [];
    for (const [id, suffixes] of traces) {
      if (id === this.id) continue;
      if (await holdsLock(fs, folder, id)) rivals.push(id);
      else if (!isOnlyLock(suffixes)) this.leftovers.push({ folder, id });
      else if (this.folders.includes(folder)) await ignoringErrors(() => removeDeadLock(fs, folder, id));
    }
    return rivals.length > 0 ? { folder, rivals } : undefined;
  }

  private async withdraw(): Promise<void> {
    const { fs } = this.storage;
    for (const folder of this.folders) {
      await ignoringErrors(() => fs.remove(this.lockIn(folder)));
      await ignoringErrors(() => fs.removeFolder(workFolderOf(folder)));
    }
  }

  private lockIn(folder: string): string {
    return workFile(folder, this.id, "lock");
  }
}

/** No work folder can be made there. Another place may do. */
export class ReadOnlyFolderError extends PatchError {
  constructor(path: string) {
    super({ code: "no-permission", path, message: `no permission to write in the folder ${path}` });
  }
}

const closedError = (path: string): PatchError =>
  new PatchError({
    code: "locked",
    path,
    message: `no permission to use ${path}, which another user's patch is using or has left`,
    help: "try again; if it stays, its owner must run `patchgate recover`",
  });

async function makeWorkFolder(fs: FileSystem, folder: string): Promise<void> {
  const path = workFolderOf(folder);
  try {
    await fs.makeFolder(path);
  } catch (error) {
    if (["EACCES", "EPERM", "EROFS"].includes(errorCode(error) ?? "")) throw new ReadOnlyFolderError(folder);
    if (errorCode(error) !== "EEXIST") throw error;
    if (((await fs.stat(path))?.kind ?? "folder") === "folder") return;
    const help = "remove it: patchgate needs that name";
    throw new PatchError({ code: "not-a-folder", path, message: `${path} is not a folder`, help });
  }
}
