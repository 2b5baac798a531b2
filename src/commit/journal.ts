import { dirname, relative, resolve } from "node:path";
import { childOf, isInside } from "../fs/paths.js";
import type { Entry, FileSystem } from "../fs/port.js";
import { fingerprint } from "../plan/content.js";
import { isInPlace, type Plan } from "../plan/plan.js";
import { PatchError } from "../problem.js";
import { asBuffer } from "../text/encoding.js";
import { NOTHING, tracesIn, workFile, workFolderOf } from "./work-folder.js";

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

export function foldersToLock(plan: Plan): string[] {
  const paths = [...plan.changes, ...plan.unchanged].map((change) => change.path);
  return [...new Set([...paths, ...plan.newFolders, ...plan.removedFolders].map(hostFinder(plan)))];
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
  const fromHome = new Map<string, string>();
  const stored = mapPaths(journal, (path) => {
    const folder = dirname(path);
    if (!fromHome.has(folder)) fromHome.set(folder, relative(home, folder) || ".");
    return path === folder
      ? relative(home, path)
      : childOf(fromHome.get(folder) as string, path.slice(childOf(folder, "").length));
  });
  const path = workFile(home, id, "journal");
  await fs.create(path, Buffer.from(JSON.stringify({ version: VERSION, ...stored })), { mode: 0o600 });

  const pointers = others.map((folder, index) => workFile(folder, id, `${index}.home`));
  const [first, ...rest] = pointers;
  if (first) await fs.create(first, Buffer.from(JSON.stringify(others.map((folder) => relative(folder, home)))));
  for (const pointer of rest) await fs.duplicate(first as string, pointer);
  return [path, ...pointers];
}

/** No copy, clone or archive can give a file the inode and change time that it had, and no edit keeps them (I6). */
const sealSuffix = ({ id, changedAt, size }: Entry): string => `${id}-${Math.round(changedAt * 1000)}-${size}.seal`;

/** Makes the transaction pending, and returns the seal's path. */
export async function seal(fs: FileSystem, id: string, home: string): Promise<string> {
  const path = workFile(home, id, sealSuffix((await fs.stat(workFile(home, id, "journal"))) as Entry));
  await fs.create(path, NOTHING);
  return path;
}

export type Standing =
  | { readonly kind: "finished"; readonly home: string }
  | { readonly kind: "foreign" }
  | { readonly kind: "pending"; readonly journal: Journal; readonly seal: string };

/** What became of a transaction that left files in `folder`. It trusts nothing that it reads (I6). */
export async function standingOf(fs: FileSystem, folder: string, id: string): Promise<Standing> {
  const home = await homeOf(fs, folder, id);
  if ((await fs.stat(home))?.kind !== "folder") return { kind: "foreign" };
  if ((await fs.stat(workFolderOf(home)))?.kind !== "folder") return { kind: "finished", home: folder };
  const suffix = (await tracesIn(fs, home)).get(id)?.find((name) => name.endsWith(".seal"));
  if (!suffix) return { kind: "finished", home };

  const path = workFile(home, id, "journal");
  const entry = await fs.stat(path);
  if (entry?.kind !== "file" || entry.foreign || sealSuffix(entry) !== suffix) return { kind: "foreign" };
  const stored = (await readJson(fs, path)) as (Journal & { version: number }) | undefined;
  if (!stored) return { kind: "foreign" };
  if (stored.version !== VERSION) {
    const message = `${path} was written by a newer patchgate`;
    throw new PatchError({ code: "newer-format", path, message, help: "run `patchgate recover` with that version" });
  }
  const journal = mapPaths(stored, (relativePath) => resolve(home, relativePath));
  const contained = journal.steps.every((step) => isInside(step.folder, step.path));
  return contained ? { kind: "pending", journal, seal: workFile(home, id, suffix) } : { kind: "foreign" };
}

async function homeOf(fs: FileSystem, folder: string, id: string): Promise<string> {
  const suffix = (await tracesIn(fs, folder)).get(id)?.find((name) => name.endsWith(".home"));
  const ways = suffix && (await readJson(fs, workFile(folder, id, suffix)));
  const way: unknown = suffix && Array.isArray(ways) ? ways[Number.parseInt(suffix, 10)] : undefined;
  // A pointer that is missing or torn was never flushed, so nothing was sealed or swapped.
  return typeof way === "string" && !way.includes("\0") ? resolve(folder, way) : folder;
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
