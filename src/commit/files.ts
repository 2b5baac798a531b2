// The writes that a commit and a rollback share.
import { dirname } from "node:path";
import type { Entry, FileSystem, Flush } from "../fs/port.js";
import type { Content, FileContent } from "../plan/plan.js";
import { errorCode, PatchError } from "../problem.js";
import { unless } from "./work-folder.js";

/** Where `part` starts in `whole`, if it is a view of it. The unchanged stretches of an edited file are such views. */
export function offsetIn(whole: Uint8Array, part: Uint8Array): number | undefined {
  const offset = part.byteOffset - whole.byteOffset;
  return part.buffer === whole.buffer && offset >= 0 && offset + part.length <= whole.length ? offset : undefined;
}

/** Makes a file or link under its final name, so that a new one gets that folder's group and default ACL. */
export async function createAt(fs: FileSystem, path: string, content: Content): Promise<void> {
  if (content.kind === "link") await fs.createLink(path, content.target);
  else if (content.kind === "file") await fs.create(path, [content.bytes], content.attributes);
  else throw new PatchError({ code: "too-large", path, message: `${path} is too large to be copied` });
}

/**
 * Turns a file that holds `before` into `after`, in place, and gives its flush if the storage has begun one.
 * False if the storage finds it changed since it was `seen`.
 */
export async function edit(
  fs: FileSystem,
  path: string,
  before: FileContent,
  after: FileContent,
  { seen, isLast }: { seen: Entry | undefined; isLast: boolean },
): Promise<false | { flush?: Flush }> {
  const { parts } = after;
  const first = parts[0];
  const unchanged = first && offsetIn(before.bytes, first) === 0 ? first.length : 0;
  const expected = seen && before.bytes;
  if (fs.overwriteParts) return fs.overwriteParts(path, { parts, unchanged, seen, expected, isLast });
  await fs.overwrite(path, after.bytes);
  return {};
}

export async function setMode(fs: FileSystem, path: string, mode: number): Promise<void> {
  if (fs.setMode) return fs.setMode(path, mode);
  throw new PatchError({ code: "no-permission", path, message: `this storage cannot change the mode of ${path}` });
}

export async function saveOriginal(fs: FileSystem, path: string, { parts }: FileContent): Promise<void> {
  await unless(["EEXIST"], () => fs.makeFolder(dirname(path)));
  await fs.discard([path]);
  await fs.create(path, parts, { mode: 0o600 });
}

/** Renames a file or link. To another device it is copied, and the copy is durable before the original goes. */
export async function relocate(fs: FileSystem, from: string, to: string): Promise<void> {
  try {
    await fs.rename(from, to);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    await fs.duplicate(from, to);
    await fs.flush((await fs.stat(to))?.kind === "file" ? [to] : [], [dirname(to)]);
    await fs.remove(from);
  }
}

/** Flushes these files, and those of these folders that exist. */
export async function flushExisting(
  fs: FileSystem,
  files: readonly string[],
  folders: Iterable<string>,
): Promise<void> {
  const existing: string[] = [];
  for (const folder of folders) if ((await fs.stat(folder))?.kind === "folder") existing.push(folder);
  await fs.flush(files, existing);
}
