// A transaction keeps its files in a ".patchgate" in its "home", the nearest folder above all that it changes:
//
//   ID.lock        its claim on the home
//   ID.journal     what is being changed, with the original bytes
//   ID.STAMP.seal  the transaction is pending while this exists
//   ID.parked/     private, since what is in it has left the folders that protected it:
//     N.old        the file that step N deletes, or is moving
//     N.dir        the emptied folder number N, which is being deleted or moved
//   ID.K.home      only in a further work folder, such as one in another root: the ways to the home and back
//   .gitignore     keeps all of this out of `git status` and `git add`
//
// docs/transaction.md has the protocol and the invariants I1 to I7 that comments here cite.
import { basename } from "node:path";
import { HOLDER_ID, isRunning } from "../fs/holder.js";
import { childOf } from "../fs/paths.js";
import type { Awaitable, FileSystem } from "../fs/port.js";
import { errorCode } from "../problem.js";

export const WORK_FOLDER = ".patchgate";

export const workFolderOf = (folder: string): string => childOf(folder, WORK_FOLDER);

export const workFile = (folder: string, id: string, suffix: string): string =>
  childOf(workFolderOf(folder), `${id}.${suffix}`);

export const parkingOf = (folder: string, id: string): string => workFile(folder, id, "parked");

/** Where a recovery leaves the original of a file that it could not put back. No sweep removes it. */
export const originalFile = (folder: string, id: string, number: number, path: string): string =>
  childOf(workFolderOf(folder), `original-${id.slice(-8)}-${number}-${basename(path).slice(-60)}`);

export const gitignoreOf = (folder: string): string => childOf(workFolderOf(folder), ".gitignore");

export const listWorkFolder = async (fs: FileSystem, folder: string): Promise<readonly string[]> =>
  (await unless(["ENOENT"], () => fs.list(workFolderOf(folder)))) ?? [];

/** The suffixes of the files in a folder's work folder, by transaction. */
export async function tracesIn(fs: FileSystem, folder: string): Promise<Map<string, string[]>> {
  const traces = new Map<string, string[]>();
  for (const name of await listWorkFolder(fs, folder)) {
    const id = name.slice(0, name.indexOf("."));
    if (HOLDER_ID.test(id)) traces.getOrInsert(id, []).push(name.slice(id.length + 1));
  }
  return traces;
}

export const isOnlyLock = (suffixes: readonly string[]): boolean => suffixes.every((suffix) => suffix === "lock");

/**
 * Whether a folder has a work folder that counts for a run in the folders `near`. Another user's does not count in a
 * sticky folder further up, or anyone could hold up all work under /tmp.
 */
export async function hasWorkFolder(fs: FileSystem, folder: string, near: ReadonlySet<string>): Promise<boolean> {
  const entry = await unless(["EACCES", "EPERM", "ELOOP", "ENAMETOOLONG"], () => fs.stat(workFolderOf(folder)));
  if (entry?.kind !== "folder") return false;
  return !entry.foreign || near.has(folder) || (((await fs.stat(folder))?.mode ?? 0) & 0o1000) === 0;
}

/** Whether transaction `id` is running and has its claim on this folder. */
export async function holdsLock(fs: FileSystem, folder: string, id: string): Promise<boolean> {
  const lock = await fs.stat(workFile(folder, id, "lock"));
  return lock !== undefined && (await isRunning(id, lock.changedAt));
}

/** Only a dead holder's: a running one may be announcing itself again at this moment, and relies on that file (I1). */
export async function removeDeadLock(fs: FileSystem, folder: string, id: string): Promise<void> {
  const path = workFile(folder, id, "lock");
  const lock = await fs.stat(path);
  if (lock?.kind === "file" && !(await isRunning(id, lock.changedAt))) await unless(["ENOENT"], () => fs.remove(path));
}

/** Removes a transaction's files from these folders, apart from its locks (I7). The ways to the journal go last. */
export async function sweep(fs: FileSystem, folders: Iterable<string>, id: string): Promise<void> {
  const paths: string[] = [];
  for (const folder of folders) {
    for (const suffix of (await tracesIn(fs, folder)).get(id) ?? []) paths.push(workFile(folder, id, suffix));
  }
  for (const path of paths) if (path.endsWith(".parked")) await removeParking(fs, path);
  for (const kind of [/\.(new|old)$/, /\.(journal|home)$/]) {
    const files = paths.filter((path) => kind.test(path));
    if (files.length > 0) await fs.discard(files);
  }
}

async function removeParking(fs: FileSystem, parking: string): Promise<void> {
  if ((await fs.stat(parking))?.kind !== "folder") return;
  const paths = (await fs.list(parking)).map((name) => childOf(parking, name));
  for (const path of paths) if (path.endsWith(".dir")) await unless(["ENOENT"], () => fs.removeFolder(path));
  const files = paths.filter((path) => path.endsWith(".old"));
  if (files.length > 0) await fs.discard(files);
  await unless(["ENOENT"], () => fs.removeFolder(parking));
}

/** Runs a call for which these errors only mean that there is nothing to do. */
export async function unless<T>(codes: readonly string[], call: () => Awaitable<T>): Promise<T | undefined> {
  try {
    return await call();
  } catch (error) {
    if (codes.includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Runs a call that only tidies up. What it leaves behind, the next run clears. */
export async function ignoringErrors(call: () => Awaitable<unknown>): Promise<void> {
  try {
    await call();
  } catch {}
}
