import { basename } from "node:path";
import { foldedName, shownPath } from "../fs/paths.js";
import type { Attributes } from "../fs/port.js";
import { failureOf, PatchError, type Problem, succeed } from "../problem.js";
import { type Splice, Splices } from "../text/splice.js";
import { fingerprint } from "./content.js";
import { Overlay, type Slot, type Version } from "./overlay.js";
import { type Change, FileContent, movedFrom, type Plan, type PlannedOperation } from "./plan.js";
import type { Draft, PlanContext } from "./planner.js";

/** All that is needed to take a committed plan back. An edit is kept as its differences alone. */
export interface Inverse {
  readonly paths: readonly InversePath[];
  readonly newFolders: readonly string[];
}

export interface InversePath {
  readonly path: string;
  /** The fingerprint of what the plan left here. */
  readonly left: string;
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
      readonly attributes?: Attributes | undefined;
    };

const NONE = fingerprint(undefined);

/** Undefined when the plan drops a file that was too large to read. */
export function invert(plan: Plan): Inverse | undefined {
  const successors = new Map(plan.changes.map((change) => [change.origin, change]));
  const paths: InversePath[] = [];
  for (const change of plan.changes) {
    const restore = restoreOf(change, successors.get(change.path));
    if (change.before && !restore) return undefined;
    paths.push({ path: change.path, left: fingerprint(change.after), restore });
  }
  return { paths, newFolders: plan.newFolders };
}

function restoreOf({ before }: Change, successor: Change | undefined): Restore | undefined {
  if (before?.kind !== "file") {
    return before?.kind === "large"
      ? successor?.after === before
        ? { kind: "file", base: successor.path, splices: [] }
        : undefined
      : before;
  }
  if (successor?.after?.kind !== "file") {
    return { kind: "file", splices: [{ start: 0, end: 0, bytes: before.bytes }], attributes: before.attributes };
  }
  return { kind: "file", base: successor.path, splices: successor.splices.invert(before.bytes).detached().list };
}

/** Plans the way back, unless a file has changed since. */
export async function draftInverse(inverse: Inverse, context: PlanContext): Promise<Draft> {
  const { cwd } = context;
  const overlay = new Overlay(context);
  const conflict = (path: string): Problem => ({
    code: "undo-conflict",
    path: shownPath(cwd, path),
    message: `${shownPath(cwd, path)} has changed since that patch, and undoing it would discard the change`,
    help: "undo the later change first",
  });
  try {
    await context.survey.preload(inverse.paths.map(({ path }) => path));
    const slots = new Map<string, Slot>();
    for (const { path, left } of inverse.paths) if (left !== NONE) slots.set(path, await overlay.open(path, false));
    for (const { path, left } of inverse.paths) {
      if (left !== NONE) continue;
      const slot = await overlay.open(path, false);
      // Where case is ignored, a name that the patch freed may now find the file that took another spelling of it.
      const respelled = slots.has(slot.path) && foldedName(slot.path) === foldedName(path);
      slots.set(path, respelled ? overlay.respell(slot, basename(path)) : slot);
    }
    const slotAt = (path: string) => slots.get(path) as Slot;
    const edited = inverse.paths.filter(
      ({ path, left }) => slotAt(path).path !== path || fingerprint(slotAt(path).original) !== left,
    );
    if (edited.length > 0) throw new PatchError(edited.map(({ path }) => conflict(path)));

    for (const slot of slots.values()) if (slot.original) overlay.set(slot, undefined);
    for (const folder of inverse.newFolders.toReversed()) await overlay.removeIfEmpty(folder);
    for (const { path, restore } of inverse.paths) {
      if (!restore) continue;
      const slot = slotAt(path);
      if (slot.kind !== undefined) throw new PatchError(conflict(path));
      await overlay.makeParents(slot);
      overlay.set(
        slot,
        restored(restore, restore.kind === "file" && restore.base !== undefined ? slotAt(restore.base) : undefined),
      );
    }
    const plan = overlay.toPlan({ operations: [], notes: [] });
    // A patch that only made folders, none of which can go: there is nothing to report as undone.
    if (plan.changes.length + plan.removedFolders.length === 0 && inverse.newFolders.length > 0)
      throw new PatchError(inverse.newFolders.map(conflict));
    return {
      result: succeed({
        ...plan,
        restores: true,
        operations: plan.changes.flatMap((change) => operationFor(cwd, change)),
      }),
      looked: [...overlay.opened],
    };
  } catch (error) {
    return { result: failureOf(error), looked: [...overlay.opened] };
  }
}

function restored(restore: Restore, base: Slot | undefined): Version {
  if (restore.kind === "link") return { content: restore, splices: Splices.NONE };
  const splices = new Splices(restore.splices);
  const left = base?.original ?? new FileContent([], restore.attributes);
  const edited = left.kind === "file" && !splices.isEmpty;
  const content = edited ? new FileContent(splices.apply(left.bytes), left.attributes) : left;
  return { content, origin: base, splices: base ? splices : Splices.NONE };
}

function operationFor(cwd: string, change: Change): PlannedOperation[] {
  const path = shownPath(cwd, change.path);
  const from = movedFrom(change);
  if (from !== undefined) return [{ kind: "update", path: shownPath(cwd, from), moveTo: path }];
  if (change.after) return [{ kind: change.before ? "update" : "add", path }];
  return change.fate === "moved" ? [] : [{ kind: "delete", path }];
}
