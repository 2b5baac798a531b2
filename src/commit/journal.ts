import { basename, dirname, relative, resolve } from "node:path";
import { childOf, isInside } from "../fs/paths.js";
import type { Entry, FileSystem } from "../fs/port.js";
import { fingerprint } from "../plan/content.js";
import { isInPlace, type Plan } from "../plan/plan.js";
import { PatchError } from "../problem.js";
import { asBuffer } from "../text/encoding.js";
import { tracesIn, unless, workFile, workFolderOf } from "./work-folder.js";

const VERSION = 1;

/** What a rollback needs to know. On disk its paths count from the home, so that a workspace may be renamed. */
export interface Journal {
  /** The folders with a work folder. The first is the home. */
  readonly folders: readonly string[];
  readonly newFolders: readonly string[];
  readonly removedFolders: readonly { readonly path: string; readonly mode: number }[];
  readonly steps: readonly Step[];
}

export interface Step {
  /** The N in the names of its work files. */
  readonly number: number;
  readonly path: string;
  /** The folder whose work folder has this step's files. */
  readonly folder: string;
  readonly action: "create" | "replace" | "overwrite" | "remove";
  /** The fingerprint of what the step leaves. */
  readonly after: string;
}

export const stagedFile = (id: string, step: Step): string => workFile(step.folder, id, `${step.number}.new`);

export const originalFile = (id: string, step: Step): string => workFile(step.folder, id, `${step.number}.old`);

/** Finds, for any path of the plan, the nearest folder above it that is there both before and after. */
function hostFinder({ newFolders, removedFolders }: Plan): (path: string) => string {
  const passing = new Set([...newFolders, ...removedFolders]);
  return (path) => {
    let folder = dirname(path);
    while (passing.has(folder)) folder = dirname(folder);
    return folder;
  };
}

/** The first is the home, and something in it changes. */
export function foldersToLock(plan: Plan): string[] {
  const pathsOf = (changes: Plan["changes"]) => changes.map((change) => change.path);
  const paths = [...pathsOf(plan.changes), ...plan.newFolders, ...plan.removedFolders, ...pathsOf(plan.unchanged)];
  return [...new Set(paths.map(hostFinder(plan)))];
}

/** One rename is atomic by itself, and needs no journal. */
export const needsJournal = ({ changes, newFolders, removedFolders }: Plan): boolean =>
  changes.length + newFolders.length + removedFolders.length > 1 || changes.some(isInPlace);

export async function journalFor(fs: FileSystem, plan: Plan): Promise<Journal> {
  const hostOf = hostFinder(plan);
  const journaled = needsJournal(plan);
  const steps = plan.changes.map((change, number): Step => {
    const action = !change.after ? "remove" : !change.before ? "create" : isInPlace(change) ? "overwrite" : "replace";
    return {
      number,
      path: change.path,
      folder: hostOf(change.path),
      action,
      after: journaled ? fingerprint(change.after) : "",
    };
  });
  const removedFolders = [];
  for (const path of plan.removedFolders) removedFolders.push({ path, mode: (await fs.stat(path))?.mode ?? 0o755 });
  return { folders: foldersToLock(plan), newFolders: plan.newFolders, removedFolders, steps };
}

function mapPaths(journal: Journal, map: (path: string) => string): Journal {
  return {
    folders: journal.folders.map(map),
    newFolders: journal.newFolders.map(map),
    removedFolders: journal.removedFolders.map(({ path, mode }) => ({ path: map(path), mode })),
    steps: journal.steps.map((step) => ({ ...step, path: map(step.path), folder: map(step.folder) })),
  };
}

/** Writes the journal, and the way to it from each other folder (I3). Returns the files to flush. */
export async function writeJournal(fs: FileSystem, id: string, journal: Journal): Promise<string[]> {
  const [home, ...others] = journal.folders as [string, ...string[]];
  // `relative` is slow, so the files of a folder share one call. No way may name a folder above the home.
  const fromHome = new Map(journal.folders.map((folder) => [folder, relative(home, folder) || "."]));
  const stored = mapPaths(journal, (path) => {
    const parent = fromHome.get(dirname(path));
    return fromHome.get(path) ?? (parent === undefined ? relative(home, path) : childOf(parent, basename(path)));
  });
  const path = workFile(home, id, "journal");
  await fs.create(path, [Buffer.from(JSON.stringify({ version: VERSION, ...stored }))], { mode: 0o600 });

  const pointers = others.map((folder, index) => workFile(folder, id, `${index}.home`));
  const [first, ...rest] = pointers;
  const ways = others.map((folder, index) => [relative(folder, home), stored.folders[index + 1]]);
  if (first) await fs.create(first, [Buffer.from(JSON.stringify(ways))]);
  for (const pointer of rest) await fs.duplicate(first as string, pointer);
  return [path, ...pointers];
}

/** No copy, clone or archive can give a file the inode and change time that it had, and no edit keeps them (I6). */
const sealSuffix = ({ id, changedAt, size }: Entry): string => `${id}-${Math.round(changedAt * 1000)}-${size}.seal`;

/** The transaction is pending while this file exists. */
export async function sealFor(fs: FileSystem, id: string, home: string): Promise<string> {
  return workFile(home, id, sealSuffix((await fs.stat(workFile(home, id, "journal"))) as Entry));
}

/** Ends a transaction whose files are as before it. Its originals may go only after this (I4). */
export async function unseal(fs: FileSystem, seal: string): Promise<void> {
  await unless(["ENOENT"], () => fs.remove(seal));
  await fs.flush([], [dirname(seal)]);
}

export type Standing =
  | { readonly kind: "finished"; readonly home: string }
  | { readonly kind: "foreign" }
  | { readonly kind: "pending"; readonly journal: Journal; readonly seal: string };

/** What became of a transaction that left files in `folder`. It trusts nothing that it reads (I6). */
export async function standingOf(fs: FileSystem, folder: string, id: string): Promise<Standing> {
  const home = await homeOf(fs, folder, id);
  if (home === undefined || (await fs.stat(home))?.kind !== "folder") return { kind: "foreign" };
  if ((await fs.stat(workFolderOf(home)))?.kind !== "folder") return { kind: "finished", home: folder };
  const suffix = (await tracesIn(fs, home)).get(id)?.find((name) => name.endsWith(".seal"));
  if (!suffix) return { kind: "finished", home };

  const path = workFile(home, id, "journal");
  const entry = await fs.stat(path);
  if (entry?.kind !== "file" || entry.foreign || sealSuffix(entry) !== suffix) return { kind: "foreign" };
  const stored = (await readJson(fs, path)) as (Journal & { version: number }) | undefined;
  if (stored && stored.version > VERSION) {
    const message = `${path} was written by a newer patchgate`;
    throw new PatchError({ code: "newer-format", path, message, help: "run `patchgate recover` with that version" });
  }
  const journal = stored?.version === VERSION ? resolved(stored, home) : undefined;
  return journal ? { kind: "pending", journal, seal: workFile(home, id, suffix) } : { kind: "foreign" };
}

/** Undefined if it is malformed, or has a step that leaves its folder. */
function resolved(stored: Journal, home: string): Journal | undefined {
  try {
    const journal = mapPaths(stored, (relativePath) => resolve(home, relativePath));
    return journal.steps.every((step) => isInside(step.folder, step.path)) ? journal : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined if the folder has been moved or copied since. No home can then tell whether its originals are needed. */
async function homeOf(fs: FileSystem, folder: string, id: string): Promise<string | undefined> {
  const suffix = (await tracesIn(fs, folder)).get(id)?.find((name) => name.endsWith(".home"));
  const all = suffix && (await readJson(fs, workFile(folder, id, suffix)));
  const ways: unknown = suffix && Array.isArray(all) ? all[Number.parseInt(suffix, 10)] : undefined;
  // A pointer that is missing or torn was never flushed, so nothing was sealed or swapped.
  if (!Array.isArray(ways)) return folder;
  const [there, back]: unknown[] = ways;
  if (typeof there !== "string" || typeof back !== "string" || there.includes("\0")) return undefined;
  return resolve(folder, there, back) === folder ? resolve(folder, there) : undefined;
}

async function readJson(fs: FileSystem, path: string): Promise<unknown> {
  if ((await fs.stat(path))?.kind !== "file") return undefined;
  const text = asBuffer(await fs.read(path)).toString();
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
