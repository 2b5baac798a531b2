// Tells what a transaction has left at a path from an edit that someone has made since (I5).
import type { Entry, FileSystem } from "../fs/port.js";
import { fingerprint, readContent } from "../plan/content.js";
import { asBuffer } from "../text/encoding.js";
import { type Step, staysInPlace } from "./steps.js";

/** Devices and kernels cut a write short only at a multiple of this. */
const SECTOR = 512;
const NOTHING = Buffer.alloc(0);

/**
 * "edited" is the step's file: before its edit, after it, or in between.
 * "created" is a new file or a copy that the step or its rollback had begun to write.
 * Undefined is anything else, which belongs to someone else.
 */
export type Work = "edited" | "created" | undefined;

export async function workAt(fs: FileSystem, path: string, entry: Entry, step: Step): Promise<Work> {
  const contents = [step.from, step.to].flatMap((side) => side?.content ?? []);
  const versions = contents.flatMap((content) => (content.kind === "file" ? [content.bytes] : []));
  const [first, last = first] = versions;
  if (!first || !last) {
    const now = await readContent(fs, path, entry, -1);
    return contents.some((content) => fingerprint(content) === fingerprint(now)) ? "edited" : undefined;
  }
  if (entry.kind !== "file" || entry.size > Math.max(first.length, last.length)) return undefined;
  const now = asBuffer(await fs.read(path));
  if (isMix(now, first, last)) return "edited";
  return !staysInPlace(step) && versions.some((bytes) => isMix(now, NOTHING, bytes)) ? "created" : undefined;
}

/**
 * Whether `now` is `a`, `b`, or what an interrupted write of one over the other can leave: whole sectors of either,
 * then the end of the longer one, where zeros stand for what was never written.
 */
function isMix(now: Buffer, a: Buffer, b: Buffer): boolean {
  const [shorter, longer] = a.length < b.length ? [a, b] : [b, a];
  if (now.length < shorter.length || now.length > longer.length) return false;
  if (now.length !== shorter.length && now.length !== longer.length && now.length % SECTOR !== 0) return false;
  for (let start = 0; start < shorter.length; start += SECTOR) {
    const end = Math.min(start + SECTOR, shorter.length);
    if (now.compare(a, start, end, start, end) !== 0 && now.compare(b, start, end, start, end) !== 0) return false;
  }
  const tail = now.subarray(shorter.length);
  if (tail.equals(longer.subarray(shorter.length, now.length))) return true;
  return tail.every((byte, at) => byte === 0 || byte === longer[shorter.length + at]);
}
