// Release 0.1.0 staged each result as ID.N.new and renamed it into place, keeping the original as ID.N.old.
// Its journal is read as today's steps, so that there is one rollback.
import { basename, dirname } from "node:path";
import { foldedName, isInside } from "../fs/paths.js";
import type { FileSystem } from "../fs/port.js";
import { holds, readContent } from "../plan/content.js";
import type { Content } from "../plan/plan.js";
import type { Step, Transaction } from "./steps.js";
import { unless, workFile } from "./work-folder.js";

export interface StoredV1 extends Omit<Transaction, "id" | "steps"> {
  readonly version: 1;
  readonly steps: readonly {
    readonly number: number;
    readonly path: string;
    /** The folder whose work folder has this step's files. */
    readonly folder: string;
    /** Only a file with other hard links was overwritten, in place. */
    readonly action: "create" | "replace" | "overwrite" | "remove";
    /** The fingerprint of what the step leaves. */
    readonly after: string;
  }[];
}

/** Stands for a result that no file holds any more, and of which only a hash is known. */
const EDITED_SINCE: Content = { kind: "large", size: -1, modifiedAt: 0, attributes: { mode: 0 } };

/** The steps that were made and are not yet taken back. Undefined if one leaves its folder. */
export async function transactionOfV1(
  fs: FileSystem,
  rest: Omit<Transaction, "steps">,
  stored: StoredV1,
  absolute: (path: string) => string,
): Promise<Transaction | undefined> {
  const contentAt = async (path: string, maxBytes: number) => {
    const entry = await fs.stat(path);
    return entry && (await readContent(fs, path, entry, maxBytes));
  };
  const removed = new Set(stored.steps.flatMap((it) => (it.action === "remove" ? foldedName(absolute(it.path)) : [])));
  /** After a rename of case alone has been taken back, the new name finds the original. */
  const isRespelled = async (path: string) =>
    removed.has(foldedName(path)) &&
    !(await unless(["ENOENT", "ENOTDIR"], () => fs.list(dirname(path))))?.includes(basename(path));

  const steps: Step[] = [];
  for (const { number, action, after, ...where } of stored.steps) {
    const [path, folder] = [absolute(where.path), absolute(where.folder)];
    if (!isInside(folder, path) || !Number.isInteger(number)) return undefined;
    const maxBytes = action === "overwrite" ? Infinity : -1;
    const original = await contentAt(workFile(folder, rest.id, `${number}.old`), maxBytes);
    const staged = await contentAt(workFile(folder, rest.id, `${number}.new`), maxBytes);
    const from = original && { path, content: original };
    if (action === "overwrite") {
      if (from && staged) steps.push({ number, from, to: { path, content: staged } });
      continue;
    }
    if (staged || (action === "create" ? await isRespelled(path) : !from)) continue;
    if (from) steps.push({ number, from });
    if (action === "remove") continue;
    const result = (await holds(fs, path, after)) ? await contentAt(path, -1) : undefined;
    steps.push({ number, to: { path, content: result ?? EDITED_SINCE } });
  }
  // It had a work folder beside every file, so the deepest one above a path has that path's original.
  const folders = rest.folders.toSorted((a, b) => b.length - a.length);
  const removedFolders = rest.removedFolders.map(({ path, mode }) => ({ path, mode }));
  return { ...rest, folders, removedFolders, steps, isVersion1: true };
}
