// What "*** Mode:" does. Only the executable bits ever change, so a private file stays private.
import type { Storage } from "../fs/port.js";
import { type Change, type Content, FileContent } from "./plan.js";

const EXECUTABLE_BITS = 0o111;

export const modeOf = (content: Content | undefined): number | undefined =>
  content?.kind === "link" ? undefined : content?.attributes?.mode;

/** False if both have had their extended attributes read, and these differ. */
export function sameExtended(a: Content | undefined, b: Content | undefined): boolean {
  const [first, second] = [a, b].map((it) => (it?.kind === "file" ? it.attributes?.extended : undefined));
  return !first || !second || JSON.stringify(first) === JSON.stringify(second);
}

export const isExecutable = (content: Content | undefined): boolean => ((modeOf(content) ?? 0) & 0o100) !== 0;

export function newModeOf(before: Content | undefined, after: Content): Change["newMode"] {
  const [old = 0, now = 0] = [modeOf(before), modeOf(after)];
  if (after.kind === "link" || ((old ^ now) & EXECUTABLE_BITS) === 0) return undefined;
  return isExecutable(after) ? "755" : "644";
}

export const hasExecutableBits = (storage: Storage): boolean =>
  "setMode" in storage && !(storage.onDisk && process.platform === "win32");

/** Whoever may read the file may run it. For a new file the umask decides, as in `git checkout`. */
export function withExecutable(content: Content, executable: boolean): Content {
  const mode = modeOf(content);
  if (executable && isExecutable(content)) return content;
  if (mode !== undefined) return withExecutableBits(content, executable ? 0o100 | (mode >> 2) : 0);
  return executable && content.kind === "file"
    ? new FileContent(content.parts, { mode: 0o777, masked: true })
    : content;
}

/** The same content with the executable bits of `bits`. */
export function withExecutableBits(content: Content, bits: number): Content {
  const mode = modeOf(content);
  if (content.kind === "link" || mode === undefined || ((mode ^ bits) & EXECUTABLE_BITS) === 0) return content;
  const attributes = { ...content.attributes, mode: (mode & ~EXECUTABLE_BITS) | (bits & EXECUTABLE_BITS) };
  return content.kind === "file" ? new FileContent(content.parts, attributes) : { ...content, attributes };
}
