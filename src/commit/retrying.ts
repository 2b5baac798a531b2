import type { Awaitable, FileSystem } from "../fs/port.js";
import { errorCode, PatchError } from "../problem.js";
import { sleep } from "./work-folder.js";

const MAX_BACKOFF_MS = 320;
/** After this many calls have waited in vain the cause is not passing, and a long rollback must not wait for each file. */
const MAX_VAIN_WAITS = 3;

/** The same storage, for one run, with retries: scanners and indexers hold a file for a moment, as EPERM or EBUSY. */
export function retrying(fs: FileSystem): FileSystem {
  let vainWaits = 0;
  function retried<A extends unknown[], T>(call: (...args: A) => Awaitable<T>) {
    return async (...args: A): Promise<T> => {
      for (let delay = 10; ; delay *= 2) {
        try {
          return await call.apply(fs, args);
        } catch (error) {
          const code = errorCode(error);
          if (code !== "EPERM" && code !== "EBUSY") throw error;
          if (vainWaits >= MAX_VAIN_WAITS || delay > MAX_BACKOFF_MS) {
            vainWaits++;
            throw code === "EBUSY" && typeof args[0] === "string" ? inUse(args[0]) : error;
          }
          await sleep(delay);
        }
      }
    };
  }
  return {
    stat: (path) => fs.stat(path),
    list: (folder) => fs.list(folder),
    readLink: (path) => fs.readLink(path),
    read: retried(fs.read),
    matches: retried(fs.matches),
    create: retried(fs.create),
    createLink: retried(fs.createLink),
    duplicate: retried(fs.duplicate),
    overwrite: retried(fs.overwrite),
    ...(fs.overwriteParts && { overwriteParts: retried(fs.overwriteParts) }),
    ...(fs.setMode && { setMode: retried(fs.setMode) }),
    rename: retried(fs.rename),
    remove: retried(fs.remove),
    discard: retried(fs.discard),
    makeFolder: retried(fs.makeFolder),
    ...(fs.moveFolder && { moveFolder: retried(fs.moveFolder) }),
    removeFolder: retried(fs.removeFolder),
    flush: retried(fs.flush),
  };
}

const inUse = (path: string): PatchError =>
  new PatchError({
    code: "io",
    path,
    message: `${path} is in use by another program, or is a mount point`,
    help: "close it there, then send the patch again",
  });
