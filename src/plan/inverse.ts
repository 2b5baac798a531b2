import { basename, dirname } from "node:path";
import { foldedName, shownPath } from "../fs/paths.js";
import type { Attributes } from "../fs/port.js";
import { MIB } from "../limits.js";
import { failureOf, type Note, PatchError, succeed } from "../problem.js";
import { type Excerpt, excerptsAround } from "../text/excerpts.js";
import { sha256 } from "../text/hash.js";
import { type Splice, Splices } from "../text/splice.js";
import { fingerprint, planId } from "./content.js";
import { aroundLaterEdits, undoConflict } from "./later-edits.js";
import { modeOf, sameExtended, withExecutableBits } from "./modes.js";
import { Overlay, type Slot, type Version } from "./overlay.js";
import {
  type Change,
  type Content,
  FileContent,
  hasWork,
  movedFrom,
  type Plan,
  type PlannedOperation,
} from "./plan.js";
import type { Draft, PlanContext } from "./planner.js";

/** All that is needed to take a committed plan back. An edit is kept as its differences and the lines around them. */
export interface Inverse {
  readonly paths: readonly InversePath[];
  readonly newFolders: readonly string[];
  /** Children first. `movedTo` is the name that a folder now has. */
  readonly removedFolders?: readonly {
    readonly path: string;
    readonly attributes?: Attributes | undefined;
    readonly movedTo?: string | undefined;
  }[];
  /** Goes into the id of an undo, so that guesses at a guarded file cannot be tried against that. */
  readonly salt?: string | undefined;
}

export interface InversePath {
  readonly path: string;
  /** The fingerprint of what the plan left here. */
  readonly left: string;
  /** Parts of the file that it left, by which its changes are found among later edits. */
  readonly excerpts?: readonly Excerpt[] | undefined;
  /** Set if a model was not to see this file. */
  readonly guarded?: true | undefined;
  /** How to get back what was here. Absent if nothing was. */
  readonly restore?: Restore | undefined;
}

export type Restore =
  | { readonly kind: "link"; readonly target: string }
  /** `splices` apply to what the plan left at `base`, or to nothing. */
  | {
      readonly kind: "file";
      readonly base?: string | undefined;
      readonly splices: readonly Splice[];
      /** For a file that is made again. With a `base`, only its executable bits count. */
      readonly attributes?: Attributes | undefined;
      /** For a file that the plan wrote anew under its own name, the mode that it left. */
      readonly leftMode?: number | undefined;
    };

const NONE = fingerprint(undefined);
/** What a patch keeps around its changes, shared out among them. Keeping whole files would double the cost of a large one. */
const CONTEXT_BYTES = 2 * MIB;
const MAX_WHOLE_FILE = 64 * 1024;
const [MIN_REACH, MAX_REACH] = [256, 8 * 1024];
/** Of a new file, and of all of a patch's files with their changed lines. Without excerpts, any later edit is a conflict. */
const [MAX_NEW_FILE, MAX_EXCERPT_BYTES] = [MIB, 16 * MIB];

/** Undefined when the plan drops a file that was too large to read. */
export function invert(plan: Plan): Inverse | undefined {
  const successors = new Map(plan.changes.map((change) => [change.origin, change]));
  const excerptsOf = excerpter(plan);
  const paths: InversePath[] = [];
  for (const change of plan.changes) {
    const restore = restoreOf(change, successors.get(change.path));
    if (change.before && !restore) return undefined;
    const guarded = change.quotable ? undefined : true;
    paths.push({ path: change.path, left: fingerprint(change.after), excerpts: excerptsOf(change), guarded, restore });
  }
  const newNames = new Map([...(plan.movedFolders ?? [])].map(([to, from]) => [from, to]));
  const removedFolders = plan.removedFolders.map((path) => ({
    path,
    attributes: plan.folderAttributes?.get(path),
    movedTo: newNames.get(path),
  }));
  const salt = paths.some(({ guarded }) => guarded) ? crypto.randomUUID() : undefined;
  return { paths, salt, newFolders: plan.newFolders, removedFolders };
}

function excerpter({ changes }: Plan): (change: Change) => Excerpt[] | undefined {
  const originals = new Map(changes.map(({ path, before }) => [path, before]));
  const share = Math.floor(CONTEXT_BYTES / changes.reduce((sum, { splices }) => sum + splices.list.length, 1));
  const reach = Math.max(MIN_REACH, Math.min(MAX_REACH, share >> 1));
  let room = MAX_EXCERPT_BYTES;
  return ({ after, origin, splices }) => {
    if (after?.kind !== "file") return undefined;
    const before = originals.get(origin ?? "");
    let excerpts: Excerpt[] = [];
    if (before?.kind === "file") {
      const isSmall = before.size <= Math.min(MAX_WHOLE_FILE, share * splices.list.length);
      excerpts = excerptsAround(before.bytes, splices, isSmall ? before.size : reach, room);
    } else if (after.size <= Math.min(MAX_NEW_FILE, room))
      excerpts = [{ start: 0, end: after.size, bytes: after.bytes }];
    for (const { bytes } of excerpts) room -= bytes.length;
    return excerpts.length > 0 ? excerpts : undefined;
  };
}

function restoreOf({ before, after, origin }: Change, successor: Change | undefined): Restore | undefined {
  if (!before || before.kind === "link") return before;
  const { attributes } = before;
  if (successor?.after?.kind !== before.kind) {
    if (before.kind === "large") return undefined;
    const leftMode = origin === undefined && sameExtended(before, after) ? modeOf(after) : undefined;
    return { kind: "file", splices: [{ start: 0, end: 0, bytes: before.bytes }], attributes, leftMode };
  }
  const splices = before.kind === "file" ? successor.splices.invert(before.bytes).detached().list : [];
  return { kind: "file", base: successor.path, splices, ...(successor.newMode ? { attributes } : {}) };
}

/** Plans the way back, around later edits. */
export async function draftInverse(inverse: Inverse, context: PlanContext): Promise<Draft> {
  const { cwd } = context;
  const overlay = new Overlay(context);
  const conflict = (path: string) => undoConflict(shownPath(cwd, path), "has changed since that patch");
  try {
    await context.survey.preload(inverse.paths.map(({ path }) => path));
    const slots = new Map<string, Slot>();
    for (const { path, left } of inverse.paths) if (left !== NONE) slots.set(path, await overlay.open(path, false));
    // A link may have taken the name of a folder, and the files that come back into that must not be sought through it.
    for (const { path, left } of inverse.paths) {
      const slot = slots.get(path);
      if (slot?.kind === "link" && fingerprint(slot.original) === left) overlay.set(slot, undefined);
    }
    // After "lib/" has moved to "Lib/" on a disk that ignores case, the old name still finds the folder.
    for (const { path, movedTo } of inverse.removedFolders?.toReversed() ?? []) {
      const folder = await overlay.slotAt(path);
      if (folder.path === movedTo) overlay.respell(folder, basename(path));
    }
    for (const { path, left } of inverse.paths) {
      if (left !== NONE) continue;
      const slot = await overlay.open(path, false);
      // Where case is ignored, a name that the patch freed may now find the file that took another spelling of it.
      const respelled = slots.has(slot.path) && foldedName(slot.path) === foldedName(path);
      slots.set(path, respelled ? overlay.respell(slot, basename(path)) : slot);
    }
    const slotAt = (path: string) => slots.get(path) as Slot;
    for (const { path, guarded } of inverse.paths) if (guarded) slotAt(path).quotable = false;
    const paths = aroundLaterEdits(inverse.paths, slotAt, context);

    for (const { path } of paths) if (slotAt(path).original) overlay.set(slotAt(path), undefined);
    for (const folder of inverse.newFolders.toReversed()) await overlay.removeIfEmpty(folder);
    for (const { path, attributes, movedTo } of inverse.removedFolders?.toReversed() ?? [])
      await overlay.makeFolder(await overlay.slotAt(path), { attributes, path: movedTo });
    for (const { path, restore } of paths) {
      if (!restore) continue;
      const slot = slotAt(path);
      if (slot.kind !== undefined) throw new PatchError(conflict(path));
      await overlay.makeParents(slot);
      const base = restore.kind === "file" && restore.base !== undefined ? slotAt(restore.base) : undefined;
      overlay.set(slot, restored(aroundLaterModes(restore, slot.original), base));
    }
    const plan = overlay.toPlan({ operations: [], notes: [] });
    // A patch that only made folders, none of which can go: there is nothing to report as undone.
    if (!hasWork(plan) && inverse.paths.length === 0 && inverse.newFolders.length > 0)
      throw new PatchError(inverse.newFolders.map(conflict));
    return {
      result: succeed({
        ...plan,
        ...(inverse.salt !== undefined && { id: sha256(inverse.salt + planId(plan)).slice(0, 20) }),
        restores: true,
        notes: await foldersThatStay(inverse, overlay),
        operations:
          plan.changes.length > 0
            ? plan.changes.flatMap((change) => operationFor(cwd, change))
            : folderOperations(plan),
      }),
      looked: [...overlay.opened],
    };
  } catch (error) {
    return { result: failureOf(error), looked: [...overlay.opened] };
  }
}

/** Takes back only the bits that the plan changed, so that a file which has been made private since stays private. */
function aroundLaterModes(restore: Restore, now: Content | undefined): Restore {
  if (restore.kind !== "file" || now?.kind !== "file" || !now.attributes) return restore;
  const { attributes: old, leftMode } = restore;
  if (!old || leftMode === undefined) return restore;
  const changed = old.mode ^ leftMode;
  return {
    ...restore,
    attributes: { ...now.attributes, mode: (now.attributes.mode & ~changed) | (old.mode & changed) },
  };
}

function restored(restore: Restore, base: Slot | undefined): Version {
  if (restore.kind === "link") return { content: restore, splices: Splices.NONE };
  const splices = new Splices(restore.splices);
  const left = base?.original ?? new FileContent([], restore.attributes);
  const edited = left.kind === "file" && !splices.isEmpty;
  const content = edited ? new FileContent(splices.apply(left.bytes), left.attributes) : left;
  if (!base) return { content, splices: Splices.NONE };
  const { attributes } = restore;
  return { content: attributes ? withExecutableBits(content, attributes.mode) : content, origin: base, splices };
}

/** The files that came into a moved folder later do not go back with it, which can break what refers to them. */
async function foldersThatStay({ removedFolders = [] }: Inverse, overlay: Overlay): Promise<Note[]> {
  const moved = new Set(removedFolders.map(({ movedTo }) => movedTo));
  const notes: Note[] = [];
  for (const { movedTo } of removedFolders) {
    if (movedTo === undefined || moved.has(dirname(movedTo))) continue;
    const { kind, made } = await overlay.slotAt(movedTo);
    if (kind !== "folder" || made) continue;
    const path = shownPath(overlay.cwd, movedTo);
    notes.push({ code: "edit-kept", path, message: `${path}/ stays, with what has been put there since that patch` });
  }
  return notes;
}

function operationFor(cwd: string, change: Change): PlannedOperation[] {
  const path = shownPath(cwd, change.path);
  const from = movedFrom(change);
  if (from !== undefined) return [{ kind: "update", path: shownPath(cwd, from), moveTo: path }];
  if (change.after) return [{ kind: change.before ? "update" : "add", path }];
  return change.fate === "moved" ? [] : [{ kind: "delete", path }];
}

/** For a plan that changes only empty folders. */
function folderOperations({ cwd, newFolders, removedFolders }: Plan): PlannedOperation[] {
  const all = (kind: "add" | "delete", paths: readonly string[]) =>
    paths.map((it) => ({ kind, path: `${shownPath(cwd, it)}/` }));
  return [...all("add", newFolders), ...all("delete", removedFolders)];
}
