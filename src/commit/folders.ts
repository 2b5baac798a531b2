// A folder that goes is emptied and then parked in the work folder, as a deleted file is. From there a move gives it its
// new name, and a rollback its old one, so it keeps its owner, mode and ACL.
import { childOf } from "../fs/paths.js";
import type { FileSystem } from "../fs/port.js";
import { folderAbove, type RemovedFolder, type Transaction } from "./steps.js";
import { parkingOf, unless } from "./work-folder.js";

/** Another device, the lower layer of an overlay, a read-only folder, or a work folder that someone has removed. */
const CANNOT_MOVE = ["EXDEV", "EACCES", "ENOENT"];

function parkedFolder(transaction: Transaction, { path, number }: RemovedFolder): string | undefined {
  const folder = folderAbove(transaction, path);
  return folder === undefined || number === undefined
    ? undefined
    : childOf(parkingOf(folder, transaction.id), `${number}.dir`);
}

async function moved(fs: FileSystem, from: string | undefined, to: string | undefined): Promise<boolean> {
  if (!fs.moveFolder || from === undefined || to === undefined) return false;
  return (await unless(CANNOT_MOVE, async () => (await fs.moveFolder?.(from, to)) ?? true)) === true;
}

/** Frees the name `path`, which `folder` has now. False if something is still in it. */
export async function parkFolder(
  fs: FileSystem,
  transaction: Transaction,
  folder: RemovedFolder,
  path = folder.path,
): Promise<boolean> {
  if ((await fs.list(path)).length > 0) return false;
  if (!(await moved(fs, path, parkedFolder(transaction, folder)))) await fs.removeFolder(path);
  return true;
}

/** Gives `folder` the free name `path`. If it could not be parked, a new one with its attributes stands in. */
export async function unparkFolder(
  fs: FileSystem,
  transaction: Transaction,
  folder: RemovedFolder,
  path = folder.path,
): Promise<void> {
  if (!(await moved(fs, parkedFolder(transaction, folder), path))) await fs.makeFolder(path, folder.mode, folder);
}
