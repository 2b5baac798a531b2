// Waits for the device. Each wait runs on Node's thread pool, so that many overlap with each other and with the writes.
import fs from "node:fs";
import { causeOf, errorCode } from "../problem.js";
import { Flushes } from "./flushes.js";
import type { Flush } from "./port.js";

const WINDOWS = process.platform === "win32";

/** Flushes an open file and closes it. A short wait with nothing to overlap is made `inline`: a thread would cost as much. */
export function flushAndClose(fd: number, path: string, inline: boolean): Flush {
  return new Promise((resolve) => {
    const finish = (error: unknown) => {
      try {
        fs.closeSync(fd);
      } catch (closing) {
        error ??= closing;
      }
      // EINVAL means that this file system has no such operation, not that data is at risk.
      if (!error || errorCode(error) === "EINVAL") resolve(undefined);
      else resolve(Object.assign(error as Error, { message: `${causeOf(error)} '${path}'` }));
    };
    if (!inline) return fs.fsync(fd, finish);
    try {
      fs.fsyncSync(fd);
    } catch (error) {
      return finish(error);
    }
    finish(undefined);
  });
}

/** `isShort` tells whether a path has little to flush. */
export async function flushAll(paths: readonly string[], isShort: (fd: number) => boolean): Promise<void> {
  const flushes = new Flushes();
  try {
    for (const [index, path] of paths.entries()) {
      if (flushes.room) await flushes.room;
      // Windows flushes a file only through a writable handle.
      const fd = fs.openSync(path, WINDOWS ? "r+" : "r");
      flushes.add(flushAndClose(fd, path, index === paths.length - 1 && isShort(fd)));
    }
  } catch (error) {
    await flushes.finish().catch(() => {});
    throw error;
  }
  await flushes.finish();
}
