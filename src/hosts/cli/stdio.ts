// Plain descriptors: Node's stream objects take longer to load than a patch takes to apply.

import fs from "node:fs";
import { PatchError } from "../../index.js";

const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

const pause = (): unknown => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);

export async function isTerminal(fd: number): Promise<boolean> {
  try {
    return fs.fstatSync(fd).isCharacterDevice() && (await import("node:tty")).isatty(fd);
  } catch {
    return false;
  }
}

export const wantsColour = (): boolean => !process.env.NO_COLOR && process.env.TERM !== "dumb";

/** Writes all of `text`. A reader that has gone away changes nothing about what was done, so it is not an error. */
export function write(fd: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length;) {
    try {
      at += fs.writeSync(fd, bytes, at);
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") return;
      pause();
    }
  }
}

/** Reads a file, or stdin, but stops one byte past `limit`, so that endless input can be refused. */
export function readInput(file: string | undefined, limit: number): Buffer {
  try {
    const fd = file === undefined || file === "-" ? 0 : fs.openSync(file, "r");
    const bytes = readUpTo(fd, limit + 1);
    if (fd !== 0) fs.closeSync(fd);
    return bytes;
  } catch (error) {
    const fault =
      { ENOENT: "there is no such file", EISDIR: "it is a folder" }[errorCode(error) ?? ""] ?? errorCode(error);
    throw new PatchError({
      code: "bad-option",
      message: `cannot read ${file ?? "stdin"}: ${fault}`,
      help: "see `patchgate --help`",
    });
  }
}

function readUpTo(fd: number, most: number): Buffer {
  let buffer = Buffer.allocUnsafe(Math.min(most, Math.max(65536, fs.fstatSync(fd).size + 1)));
  let length = 0;
  while (length < most) {
    // Untouched pages cost nothing, so large steps save copying.
    if (length === buffer.length) {
      const larger = Buffer.allocUnsafe(Math.min(most, length * 32));
      buffer.copy(larger);
      buffer = larger;
    }
    try {
      const count = fs.readSync(fd, buffer, length, buffer.length - length, null);
      if (count === 0) break;
      length += count;
    } catch (error) {
      if (errorCode(error) === "EOF") break;
      if (errorCode(error) !== "EAGAIN") throw error;
      pause();
    }
  }
  return buffer.subarray(0, length);
}
