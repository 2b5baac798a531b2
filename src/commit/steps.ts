import { dirname } from "node:path";
import { childOf, foldedName, isInside } from "../fs/paths.js";
import type { Attributes, FileSystem } from "../fs/port.js";
import { modeOf, sameExtended } from "../plan/modes.js";
import type { Change, Content, Plan } from "../plan/plan.js";
import { PatchError } from "../problem.js";
import { parkingOf, workFile } from "./work-folder.js";

/** All that is needed to make a change or to take it back. A journal is this value, stored. */
export interface Transaction {
  readonly id: string;
  /** The folders with a work folder. The first is the home. */
  readonly folders: readonly string[];
  /** Parents first. */
  readonly newFolders: readonly string[];
  /** Children first. */
  readonly removedFolders: readonly RemovedFolder[];
  readonly steps: readonly Step[];
  /** Version 1 parked files in the work folder itself, as ID.N.old. */
  readonly isVersion1?: true | undefined;
}

export interface RemovedFolder extends Attributes {
  readonly path: string;
  /** The N in the name under which it is parked, and what it is known by under another name. Version 1 has neither. */
  readonly number?: number | undefined;
  readonly id?: string | undefined;
}

/**
 * What becomes of one file. An Add has only `to`, and a Delete only `from`. An edit has both, with one path.
 * A move has two paths, and may change bytes and mode as well.
 */
export interface Step {
  /** The N in the name of its work file. */
  readonly number: number;
  readonly from?: Side | undefined;
  readonly to?: Side | undefined;
}

export interface Side {
  readonly path: string;
  readonly content: Content;
}

export const staysInPlace = ({ from, to }: Step): boolean => from?.path === to?.path;

export const changesMode = ({ from, to }: Step): boolean =>
  from !== undefined && to !== undefined && (modeOf(to.content) ?? modeOf(from.content)) !== modeOf(from.content);

export const changesBytes = ({ from, to }: Step): boolean =>
  from?.content.kind === "file" && to?.content.kind === "file" && !to.content.holds(from.content.bytes);

export const folderAbove = ({ folders }: Pick<Transaction, "folders">, path: string): string | undefined =>
  folders.find((folder) => folder !== path && isInside(folder, path));

/** Where the file at `path` waits once step `number` has taken its name away. */
export function parkedFile(transaction: Transaction, number: number, path: string): string {
  const [folder, name] = [folderAbove(transaction, path) as string, `${number}.old`];
  return transaction.isVersion1
    ? workFile(folder, transaction.id, name)
    : childOf(parkingOf(folder, transaction.id), name);
}

/** Whether a transaction, or its rollback, may park anything. */
export const mayPark = ({ steps, removedFolders }: Transaction): boolean =>
  removedFolders.length > 0 || steps.some((step) => step.from && !staysInPlace(step));

/** Tells whether a file has a name that the transaction gives to another, or is in a folder that goes. */
export function inTheWay({ steps, newFolders, removedFolders }: Transaction): (path: string) => boolean {
  const arriving = steps.flatMap((step) => (step.to && !staysInPlace(step) ? step.to.path : []));
  const needed = new Set([...newFolders, ...arriving].map(foldedName));
  const going = new Set(removedFolders.map(({ path }) => path));
  return (path) => needed.has(foldedName(path)) || going.has(dirname(path));
}

/** The folders in which a transaction adds or removes a name. */
export function renamingFolders({ steps, newFolders, removedFolders }: Transaction): Set<string> {
  const folders = new Set([...newFolders, ...removedFolders.map(({ path }) => path)].map(dirname));
  for (const step of steps) {
    if (!staysInPlace(step)) for (const side of [step.from, step.to]) if (side) folders.add(dirname(side.path));
  }
  return folders;
}

export async function transactionFor(
  fs: FileSystem,
  plan: Plan,
  { id, folders }: Pick<Transaction, "id" | "folders">,
): Promise<Transaction> {
  const removedFolders: RemovedFolder[] = [];
  for (const [number, path] of plan.removedFolders.entries()) {
    const entry = await fs.stat(path);
    removedFolders.push({
      ...plan.folderAttributes?.get(path),
      path,
      number,
      mode: entry?.mode ?? 0o755,
      id: entry?.id,
    });
  }
  return { id, folders, newFolders: plan.newFolders, removedFolders, steps: await stepsFor(fs, plan.changes) };
}

/** Pairs each result with the file that becomes it. */
async function stepsFor(fs: FileSystem, changes: readonly Change[]): Promise<Step[]> {
  const unpaired = new Map<string | undefined, Change>();
  for (const change of changes) if (change.before) unpaired.set(change.path, change);
  const origins = new Set(changes.map((change) => change.origin));
  const steps: Step[] = [];
  for (const change of changes) {
    const { path, origin, after } = change;
    if (!after) continue;
    const to = { path, content: after };
    const source = unpaired.get(origin ?? (origins.has(path) ? undefined : path));
    const step = { number: steps.length, from: source?.before && { path: source.path, content: source.before }, to };
    if (source && (await keepsTheFile(fs, step, source, origin === undefined))) {
      unpaired.delete(source.path);
      steps.push(step);
    } else steps.push({ number: steps.length, to });
  }
  for (const { path, before } of unpaired.values()) {
    if (before) steps.push({ number: steps.length, from: { path, content: before } });
  }
  return steps;
}

/** Whether the file itself can become the result. If not, it is deleted and a new one is made. */
async function keepsTheFile(fs: FileSystem, step: Step, source: Change, readded: boolean): Promise<boolean> {
  const { path, before, shared } = source;
  const after = step.to?.content;
  // A Delete and an Add of one path are how models often rewrite a file, so that counts as an edit where it can.
  if (readded) {
    const isAlike = before?.kind === "file" && after?.kind === "file" && sameExtended(before, after);
    return isAlike && !shared && !!(await fs.stat(path))?.writable;
  }
  if (before?.kind !== after?.kind) {
    if (!shared || !staysInPlace(step)) return false;
    const message = `${path} has other hard links, and is too large to keep a copy of while it is written in place`;
    throw new PatchError({ code: "too-large", path, message, help: "delete it, then add it" });
  }
  // Policy asks before an edit reaches a file's other names, but not before a move.
  return !shared || staysInPlace(step) || before?.kind === "large" || !(changesBytes(step) || changesMode(step));
}
