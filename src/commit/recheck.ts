import { dirname } from "node:path";
import { foldedName, withAncestors } from "../fs/paths.js";
import type { FileReader, FileSystem } from "../fs/port.js";
import { readContent } from "../plan/content.js";
import { type Change, type Plan, sameContent } from "../plan/plan.js";

// Each function returns a path that is no longer as it was planned on, if there is one (I2).

/** A folder that became a link would lead the writes somewhere that nobody approved. */
export async function replacedFolder(fs: FileReader, folders: Iterable<string>): Promise<string | undefined> {
  for (const folder of withAncestors(folders)) if ((await fs.stat(folder))?.kind !== "folder") return folder;
  return undefined;
}

/** Checked before staging, whose own hard links would confuse the count. */
export async function changedEntry(fs: FileReader, plan: Plan): Promise<string | undefined> {
  for (const { path, before, shared } of plan.changes) {
    if (!before) continue;
    const entry = await fs.stat(path);
    if (
      entry?.kind !== (before.kind === "link" ? "link" : "file") ||
      (entry.kind === "file" && entry.links > 1 !== shared)
    )
      return path;
  }
  const replaced = new Set(plan.changes.map((change) => change.path));
  const made = new Set(plan.newFolders);
  // Below a link that makes way for a new folder, the disk would show what is in the link's target.
  for (const folder of made)
    if (!replaced.has(folder) && !made.has(dirname(folder)) && (await fs.stat(folder))) return folder;
  return undefined;
}

export async function changedContent(fs: FileSystem, plan: Plan): Promise<string | undefined> {
  const folders = new Set([...plan.newFolders, ...plan.removedFolders]);
  let leaving: Set<string> | undefined;
  /** The name is only taken by something that the plan removes first: a folder, or the same name in another case. */
  const isFreed = ({ path }: Change): boolean => {
    leaving ??= new Set(plan.changes.flatMap((change) => (change.after ? [] : [foldedName(change.path)])));
    return folders.has(path) || [...withAncestors([path])].some((name) => leaving?.has(foldedName(name)));
  };
  for (const change of [...plan.changes, ...plan.unchanged]) {
    const { path, before } = change;
    const entry = await fs.stat(path);
    if (!before && (!entry || isFreed(change))) continue;
    if (!before || !entry) return path;
    const same =
      before.kind === "file"
        ? entry.kind === "file" && entry.mode === before.attributes?.mode && (await fs.matches(path, before.bytes))
        : sameContent(before, await readContent(fs, path, entry, -1));
    if (!same) return path;
  }
  return undefined;
}
