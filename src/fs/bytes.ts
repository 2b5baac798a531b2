// Moves bytes to and from open files.
import fs from "node:fs";
import { sizeOf } from "../text/splice.js";
import { succeeds } from "./calls.js";

/** Shared, since every use of it is synchronous. */
const block = Buffer.allocUnsafeSlow(256 * 1024);

export function holdsBytes(fd: number, bytes: Uint8Array): boolean {
  for (let at = 0, size = 0; ; at += size) {
    size = fs.readSync(fd, block, 0, block.length, at);
    if (size === 0) return at === bytes.length;
    if (at + size > bytes.length || block.compare(bytes, at, at + size, 0, size) !== 0) return false;
  }
}

export function copyBytes(source: number, target: number): void {
  for (let size = fs.readSync(source, block); size > 0; size = fs.readSync(source, block))
    fs.writeFileSync(target, block.subarray(0, size));
}

export function writeAll(fd: number, parts: readonly Uint8Array[]): void {
  // An error after the first bytes shows only as a short count. Writing the rest brings it out.
  let written = fs.writevSync(fd, parts);
  for (const part of parts) {
    if (written < part.length) fs.writeFileSync(fd, part.subarray(written));
    written = Math.max(0, written - part.length);
  }
}

/** Never truncates first, and writes what a growing file gains before any old byte, so a full disk harms nothing. */
export function writeOver(fd: number, oldSize: number, parts: readonly Uint8Array[], unchanged: number): number {
  const size = sizeOf(parts);
  try {
    if (size > oldSize) writeRange(fd, parts, oldSize, size);
  } catch (error) {
    succeeds(() => fs.ftruncateSync(fd, oldSize));
    throw error;
  }
  writeRange(fd, parts, unchanged, Math.min(size, oldSize));
  if (size < oldSize) fs.ftruncateSync(fd, size);
  return size;
}

/**
 * Writes the bytes of `parts` from `start` up to `end`, at their own offsets. Each write but the last ends at a multiple
 * of the size of `block`, so a kill between two leaves whole sectors. `writev` would stop after any 1,024 parts.
 */
function writeRange(fd: number, parts: readonly Uint8Array[], start: number, end: number): void {
  let partStart = 0;
  let written = start;
  let filled = 0;
  for (const part of parts) {
    const partEnd = Math.min(partStart + part.length, end);
    for (let at = written + filled; at < partEnd; at = written + filled) {
      const stop = Math.min(end, written - (written % block.length) + block.length);
      const length = Math.min(partEnd, stop) - at;
      block.set(
        length === part.length ? part : new Uint8Array(part.buffer, part.byteOffset + at - partStart, length),
        filled,
      );
      filled += length;
      if (written + filled < stop) continue;
      for (let done = 0; done < filled;) done += fs.writeSync(fd, block, done, filled - done, written + done);
      written = stop;
      filled = 0;
    }
    partStart += part.length;
  }
}
