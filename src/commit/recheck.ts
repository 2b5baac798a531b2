import { dirname } from "node:path";
import { childOf, foldedName, withAncestors } from "../fs/paths.js";
import type { Entry, FileReader, FileSystem } from "../fs/port.js";
import { readContent } from "../plan/content.js";
import { type Change, type Content, type FileContent, type Plan, sameContent } from "../plan/plan.js";
import { PatchError } from "../problem.js";

/** The files are no longer as they were planned on. Nothing was changed. */
export class StaleError extends PatchError {
  constructor(path: string) {
    super({
      code: "plan-changed",
      path,
      message: `${path} changed after the patch was planned`,
      help: "reread it and send the patch again",
    });
  }
}

/** The first of these folders, or of those above them, that is no folder now. A link would lead writes elsewhere. */
export async function replacedFolder(fs: FileReader, folders: Iterable<string>): Promise<string | undefined> {
  for (const folder of withAncestors(folders)) if ((await fs.stat(folder))?.kind !== "folder") return folder;
  return undefined;
}

export async function requireFolders(fs: FileReader, folders: Iterable<string>): Promise<void> {
  const replaced = await replacedFolder(fs, folders);
  if (replaced !== undefined) throw new StaleError(replaced);
}

/**
 * Throws `StaleError` unless every path of the plan is as it was planned on (I2). A file that is `comparedLater` is read
 * now only if its size or change time is new. Returns the files as it saw them.
 */
export async function requireAsPlanned(
  fs: FileSystem,
  plan: Plan,
  scope: Iterable<string>,
  comparedLater: ReadonlySet<string | undefined>,
): Promise<Map<string, Entry>> {
  const seen = new Map<string, Entry>();
  await requireFolders(fs, scope);
  const newFolders = new Set(plan.newFolders);
  const leaving = [...plan.removedFolders, ...plan.changes.flatMap(({ path, before }) => (before ? path : []))];
  let freed: Set<string> | undefined;
  /** Whether nothing is in the way, or only what the plan removes first, perhaps under another case. */
  const isFree = async (path: string): Promise<boolean> => {
    // Below a link that makes way for a new folder, the disk would show what is in the link's target.
    if (newFolders.has(dirname(path)) || !(await fs.stat(path))) return true;
    freed ??= new Set(leaving.map(foldedName));
    return freed.has(foldedName(path));
  };
  const isAsPlanned = async ({ path, before, shared, changedAt }: Change): Promise<boolean> => {
    if (!before) return newFolders.has(path) || isFree(path);
    const entry = await fs.stat(path);
    // A hard link that was made since would carry the edit to a name that nobody has approved.
    if (!entry || (entry.kind === "file" && entry.links > 1 !== shared)) return false;
    seen.set(path, entry);
    const looksSame = before.kind === "file" && entry.changedAt === changedAt && entry.size === before.size;
    if (looksSame && comparedLater.has(path)) return isFileWithModeOf(entry, before);
    return holdsExactly(fs, path, entry, before);
  };
  for (const folder of newFolders) if (!(await isFree(folder))) throw new StaleError(folder);
  const named = new Set(plan.removedFolders.length > 0 ? leaving : []);
  for (const folder of plan.removedFolders) {
    if (!(await fs.list(folder)).every((name) => named.has(childOf(folder, name)))) throw new StaleError(folder);
  }
  for (const change of [...plan.changes, ...plan.unchanged]) {
    if (!(await isAsPlanned(change))) throw new StaleError(change.path);
  }
  return seen;
}

const isFileWithModeOf = (entry: Entry, content: FileContent): boolean =>
  entry.kind === "file" && entry.mode === content.attributes?.mode;

/** Whether `path` has this content, mode included. A file that is too large to read counts by size and time. */
export async function holdsExactly(fs: FileSystem, path: string, entry: Entry, content: Content): Promise<boolean> {
  if (content.kind !== "file") return sameContent(content, await readContent(fs, path, entry, -1));
  return isFileWithModeOf(entry, content) && fs.matches(path, content.bytes);
}
