// To free a file's blocks can wait on the device: on an ext4 disk that trims them, 0.3 ms for one block and 30 ms for
// 50 MB. The caller needs only the name to be gone, so the waiting is left to Node's thread pool.
import fs from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "../problem.js";
import { succeeds } from "./calls.js";

const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants;
/** ext4, XFS, Btrfs and overlayfs, by statfs(2). NFS, FUSE and Windows keep a name for an open file, which fills its folder. */
const FORGETS_OPEN_FILES = new Set([0xef53, 0x58465342, 0x9123683e, 0x794c7630]);

/** Removes those of these files that exist. */
export async function unlinkAll(paths: readonly string[]): Promise<void> {
  if (paths.length === 1) return unlinkOne(paths[0] as string);
  const unlink = (path: string) => new Promise<Error | null>((resolve) => fs.unlink(path, resolve));
  for (const error of await Promise.all(paths.map(unlink))) if (error && errorCode(error) !== "ENOENT") throw error;
}

/** An open file keeps its blocks until it is closed. */
function unlinkOne(path: string): void {
  let fd: number | undefined;
  succeeds(() => {
    if (process.platform === "linux" && FORGETS_OPEN_FILES.has(fs.statfsSync(dirname(path)).type))
      fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  });
  try {
    succeeds(() => fs.unlinkSync(path), "ENOENT");
  } finally {
    if (fd !== undefined) fs.close(fd, () => {});
  }
}
