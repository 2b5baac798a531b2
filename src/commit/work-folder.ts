// Each folder that a transaction changes gets a ".patchgate" beside the files, on the same device. It holds:
//
//   ID.lock            a claim on the folder
//   ID.N.new, ID.N.old the staged and the original content of change N
//   ID.journal         what is being changed; in the first folder only, the transaction's "home"
//   ID.K.home          in folder K, the ways to the home and back
//   ID.STAMP.seal      in the home; the transaction is pending while it exists
//
// docs/transaction.md has the protocol and the invariants I1 to I7 that comments here cite.
import { HOLDER_ID, isRunning } from "../fs/holder.js";
import { childOf } from "../fs/paths.js";
import type { Awaitable, FileSystem } from "../fs/port.js";
import { errorCode } from "../problem.js";

export const WORK_FOLDER = ".patchgate";

export const workFolderOf = (folder: string): string => childOf(folder, WORK_FOLDER);

export const workFile = (folder: string, id: string, suffix: string): string =>
  childOf(workFolderOf(folder), `${id}.${suffix}`);

/** The suffixes of the files in a folder's work folder, by transaction. */
export async function tracesIn(fs: FileSystem, folder: string): Promise<Map<string, string[]>> {
  const traces = new Map<string, string[]>();
  for (const name of (await unless(["ENOENT"], () => fs.list(workFolderOf(folder)))) ?? []) {
    const id = name.slice(0, name.indexOf("."));
    const suffix = name.slice(id.length + 1);
    if (HOLDER_ID.test(id) && !traces.get(id)?.push(suffix)) traces.set(id, [suffix]);
  }
  return traces;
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
  if (lock && !(await isRunning(id, lock.changedAt))) await unless(["ENOENT"], () => fs.remove(path));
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

export const sleep = (milliseconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Removes a transaction's files from these folders, apart from its locks (I7). The ways to the journal go last. */
export async function sweep(fs: FileSystem, folders: Iterable<string>, id: string): Promise<void> {
  const paths: string[] = [];
  for (const folder of folders) {
    for (const suffix of (await tracesIn(fs, folder)).get(id) ?? []) paths.push(workFile(folder, id, suffix));
  }
  for (const kind of [/\.(new|old)$/, /\.(journal|home)$/]) {
    const files = paths.filter((path) => kind.test(path));
    if (files.length > 0) await fs.discard(files);
  }
}
