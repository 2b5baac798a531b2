import type { Awaitable, FileSystem } from "../fs/port.js";
import { errorCode } from "../problem.js";
import { sleep } from "./work-folder.js";

const LONGEST_BACKOFF_MS = 320;
/** After this many calls have waited in vain the cause is not passing, and a long rollback must not wait for each file. */
const MOST_VAIN_WAITS = 3;

/** The same storage, for one run, with retries: scanners and indexers hold a file for a moment, as EPERM or EBUSY. */
export function patient(fs: FileSystem): FileSystem {
  let vainWaits = 0;
  async function retry<T>(call: () => Awaitable<T>): Promise<T> {
    for (let delay = 10; ; delay *= 2) {
      try {
        return await call();
      } catch (error) {
        if (vainWaits >= MOST_VAIN_WAITS || !["EPERM", "EBUSY"].includes(errorCode(error) ?? "")) throw error;
        if (delay > LONGEST_BACKOFF_MS) {
          vainWaits++;
          throw error;
        }
        await sleep(delay);
      }
    }
  }
  return {
    stat: (path) => fs.stat(path),
    list: (folder) => fs.list(folder),
    readLink: (path) => fs.readLink(path),
    read: (path) => retry(() => fs.read(path)),
    matches: (path, bytes) => retry(() => fs.matches(path, bytes)),
    create: (path, parts, attributes) => retry(() => fs.create(path, parts, attributes)),
    createLink: (path, target) => retry(() => fs.createLink(path, target)),
    duplicate: (from, to) => retry(() => fs.duplicate(from, to)),
    overwrite: (path, bytes) => retry(() => fs.overwrite(path, bytes)),
    rename: (from, to) => retry(() => fs.rename(from, to)),
    remove: (path) => retry(() => fs.remove(path)),
    discard: (paths) => retry(() => fs.discard(paths)),
    makeFolder: (path, mode) => retry(() => fs.makeFolder(path, mode)),
    removeFolder: (path) => retry(() => fs.removeFolder(path)),
    flush: (files, folders) => retry(() => fs.flush(files, folders)),
  };
}
