import fs from "node:fs";
import { errorCode } from "../problem.js";

export function withFile<T>(path: string, flags: fs.OpenMode, mode: number | undefined, use: (fd: number) => T): T {
  const fd = fs.openSync(path, flags, mode);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** False if the call fails with one of `codes`, or with any error when none is named. */
export function succeeds(call: () => void, ...codes: string[]): boolean {
  try {
    call();
    return true;
  } catch (error) {
    if (codes.length > 0 && !codes.includes(errorCode(error) ?? "")) throw error;
    return false;
  }
}
