import { basename, dirname } from "node:path";
import { childOf, foldedName } from "../fs/paths.js";
import type { FileSystem } from "../fs/port.js";
import { holds } from "../plan/content.js";
import { causeOf } from "../problem.js";
import { type Journal, originalFile, type Step, stagedFile } from "./journal.js";
import { replacedFolder } from "./recheck.js";
import { unless, workFolderOf } from "./work-folder.js";

/** Paths are absolute. */
export interface Rollback {
  readonly restored: string[];
  /** Files that someone has changed since the swap. They stay as they are (I5). */
  readonly kept: { path: string; original?: string }[];
  readonly notRestored: { path: string; reason: string; original?: string }[];
}

/**
 * Takes back whichever steps were made, after an error or after a crash. The files tell how far the swap got:
 * a step has been made once its staged file is gone, and taken back once its original is. So it can be repeated (I5).
 */
export async function rollBack(fs: FileSystem, id: string, journal: Journal): Promise<Rollback> {
  const report: Rollback = { restored: [], kept: [], notRestored: [] };
  const exists = async (path: string) => (await fs.stat(path)) !== undefined;
  const attempt = async (path: string, work: () => Promise<unknown>, original?: string): Promise<void> => {
    try {
      await work();
    } catch (error) {
      report.notRestored.push({ path, reason: causeOf(error), ...(original ? { original } : {}) });
    }
  };
  const reachable = async (path: string) => (await replacedFolder(fs, [dirname(path)])) === undefined;
  const removedNames = new Set(
    journal.steps.flatMap(({ action, path }) => (action === "remove" ? [foldedName(path)] : [])),
  );

  async function removeCreated(step: Step): Promise<void> {
    const { path, after } = step;
    if (
      (await exists(stagedFile(id, step))) ||
      !(await reachable(path)) ||
      ((await fs.stat(path))?.kind ?? "folder") === "folder"
    )
      return;
    // Where case is ignored, this may be the original again, back under its old spelling.
    if (removedNames.has(foldedName(path)) && !(await fs.list(dirname(path))).includes(basename(path))) return;
    if (await holds(fs, path, after)) {
      await fs.remove(path);
      report.restored.push(path);
    } else report.kept.push({ path });
  }

  async function putBack(step: Step): Promise<void> {
    const { path, folder, action, after } = step;
    const [staged, original] = [stagedFile(id, step), originalFile(id, step)];
    if (!(await exists(original)) || (action === "replace" && (await exists(staged)))) return;
    const untouched =
      (await reachable(path)) &&
      (await (action === "overwrite" ? isOverwrittenBy(fs, path, original, staged) : holds(fs, path, after)));
    if (!untouched) {
      const saved = childOf(
        workFolderOf(folder),
        `original-${id.slice(-8)}-${step.number}-${basename(path).slice(-100)}`,
      );
      await fs.rename(original, saved);
      report.kept.push({ path, original: saved });
      return;
    }
    if (action === "overwrite") {
      const before = await fs.read(original);
      if (Buffer.compare(before, await fs.read(path)) !== 0) await fs.overwrite(path, before);
      await fs.flush([path], []);
    } else await fs.rename(original, path);
    report.restored.push(path);
  }

  for (const step of journal.steps) if (step.action === "create") await attempt(step.path, () => removeCreated(step));
  for (const path of journal.newFolders.toReversed()) {
    await attempt(
      path,
      async () => (await reachable(path)) && unless(["ENOENT", "ENOTEMPTY", "ENOTDIR"], () => fs.removeFolder(path)),
    );
  }
  for (const { path, mode } of journal.removedFolders.toReversed()) {
    await attempt(path, async () => (await reachable(path)) && unless(["EEXIST"], () => fs.makeFolder(path, mode)));
  }
  for (const step of journal.steps) {
    if (step.action !== "create") await attempt(step.path, () => putBack(step), originalFile(id, step));
  }
  if (report.notRestored.length === 0)
    await attempt(journal.folders[0] as string, () => flushTouched(fs, journal, journal.folders.map(workFolderOf)));
  return report;
}

/** Devices and kernels cut a write short only at a multiple of this. */
const SECTOR = 512;

/**
 * Whether the file is the original, the staged content, or a mix that an interrupted write in place can leave:
 * whole sectors of either, then the end of the longer one, where zeros stand for what was never written.
 */
async function isOverwrittenBy(fs: FileSystem, path: string, original: string, staged: string): Promise<boolean> {
  if ((await fs.stat(path))?.kind !== "file") return false;
  const [now, before, after] = [await fs.read(path), await fs.read(original), await fs.read(staged)];
  const [shorter, longer] = before.length < after.length ? [before, after] : [after, before];
  if (now.length < shorter.length || now.length > longer.length) return false;
  if (now.length !== shorter.length && now.length !== longer.length && now.length % SECTOR !== 0) return false;
  for (let start = 0; start < shorter.length; start += SECTOR) {
    const sector = (bytes: Uint8Array) => bytes.subarray(start, Math.min(start + SECTOR, shorter.length));
    if (![before, after].some((bytes) => Buffer.compare(sector(bytes), sector(now)) === 0)) return false;
  }
  return now.subarray(shorter.length).every((byte, at) => byte === 0 || byte === longer[shorter.length + at]);
}

/** Flushes every folder that still exists and in which the journal changes a name. */
export async function flushTouched(fs: FileSystem, journal: Journal, more: readonly string[] = []): Promise<void> {
  const paths = [...journal.steps, ...journal.removedFolders].map(({ path }) => path).concat(journal.newFolders);
  const folders: string[] = [];
  for (const folder of new Set([...paths.map(dirname), ...more]))
    if ((await fs.stat(folder))?.kind === "folder") folders.push(folder);
  await fs.flush([], folders);
}
