import { errorCode, PatchError } from "../problem.js";
import { type Awaitable, BEFORE_AN_EDIT, type FileSystem, isPending } from "./port.js";

const MAX_BACKOFF_MS = 320;
/** After this many calls have waited in vain the cause is not passing, and a long rollback must not wait for each file. */
const MAX_VAIN_WAITS = 3;

export const sleep = (milliseconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Gives calls on `storage` retries, for one run: scanners and indexers hold a file for a moment, as EPERM or EBUSY. */
export function retrier(storage: object) {
  let vainWaits = 0;
  return <A extends unknown[], T>(call: (...args: A) => Awaitable<T>, mayRepeat = (_: unknown) => true) => {
    async function retry(error: unknown, args: A, delay: number): Promise<T> {
      const code = errorCode(error);
      if (code !== "EPERM" && code !== "EBUSY") throw error;
      if (!mayRepeat(error) || vainWaits >= MAX_VAIN_WAITS || delay > MAX_BACKOFF_MS) {
        vainWaits++;
        const path = args.find((it): it is A[number] & string => typeof it === "string");
        throw code === "EBUSY" && path !== undefined ? Object.assign(inUse(path), { cause: error }) : error;
      }
      await sleep(delay);
      return attempt(args, delay * 2);
    }
    function attempt(args: A, delay: number): Awaitable<T> {
      try {
        const answer = call.apply(storage, args);
        return isPending(answer) ? answer.then(undefined, (error) => retry(error, args, delay)) : answer;
      } catch (error) {
        return retry(error, args, delay);
      }
    }
    return (...args: A) => attempt(args, 10);
  };
}

/** The same storage, with retries. */
export function retrying(fs: FileSystem): FileSystem {
  const retried = retrier(fs);
  return {
    stat: (path) => fs.stat(path),
    list: (folder) => fs.list(folder),
    readLink: (path) => fs.readLink(path),
    read: retried(fs.read),
    matches: retried(fs.matches),
    create: retried(fs.create, failedAt("open")),
    createLink: retried(fs.createLink),
    duplicate: retried(fs.duplicate, failedAt("open", "link", "symlink")),
    overwrite: retried(fs.overwrite),
    ...(fs.overwriteParts && { overwriteParts: retried(fs.overwriteParts, failedAt(...BEFORE_AN_EDIT)) }),
    ...(fs.setMode && { setMode: retried(fs.setMode) }),
    rename: retried(fs.rename),
    remove: retried(fs.remove),
    discard: retried(fs.discard),
    makeFolder: retried(fs.makeFolder, failedAt("mkdir")),
    ...(fs.moveFolder && { moveFolder: retried(fs.moveFolder) }),
    removeFolder: retried(fs.removeFolder),
    flush: retried(fs.flush),
    ...(fs.beginFlush && { beginFlush: fs.beginFlush.bind(fs) }),
  };
}

/**
 * For a call of several steps, of which these change nothing when they fail. After a later one, a second try would take
 * the first one's work for someone else's, and leave it out of the rollback.
 */
function failedAt(...steps: string[]): (error: unknown) => boolean {
  return (error) => {
    const { syscall } = error as NodeJS.ErrnoException;
    return syscall === undefined || steps.includes(syscall);
  };
}

const inUse = (path: string): PatchError =>
  new PatchError({
    code: "io",
    path,
    message: `${path} is in use by another program, or is a mount point`,
    help: "close it there, then send the patch again",
  });
