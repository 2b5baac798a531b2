import { dirname } from "node:path";
import { isInside } from "../fs/paths.js";
import type { Plan } from "../plan/plan.js";

/** The existing folders in which a plan changes a name or a file, or relies on one. */
export function scopeOf({ changes, unchanged, newFolders, removedFolders }: Plan): Set<string> {
  const scope = new Set<string>();
  for (const { path } of [...changes, ...unchanged]) scope.add(dirname(path));
  for (const folder of [...newFolders, ...removedFolders]) scope.add(dirname(folder));
  for (const folder of newFolders) scope.delete(folder);
  for (const folder of removedFolders) scope.add(folder);
  return scope;
}

/**
 * Where the work folders of a plan can go, best first. Each choice has a folder at or above all of the scope.
 * For ws/src/a/f and ws/src/b/g they are [ws/src]; then, if that is read-only, [ws]; then [ws/src/a, ws/src/b].
 * Nothing goes above the workspace, so a path outside it has a work folder beside it.
 */
export function* homeChoices(plan: Plan, scope: ReadonlySet<string>): Generator<string[]> {
  const lasting = [...scope.difference(new Set(plan.removedFolders))];
  const outside = lasting.filter((folder) => !isInside(plan.cwd, folder));
  const inside = lasting.filter((folder) => isInside(plan.cwd, folder));
  for (let home = inside[0]; home !== undefined; home = home === plan.cwd ? undefined : dirname(home)) {
    const candidate = home;
    if (inside.every((folder) => isInside(candidate, folder))) yield outermost([candidate, ...outside]);
  }
  yield outermost(lasting);
}

function outermost(folders: readonly string[]): string[] {
  const all = new Set(folders);
  const hasOneAbove = (folder: string): boolean => {
    const parent = dirname(folder);
    return parent !== folder && (all.has(parent) || hasOneAbove(parent));
  };
  return [...all].filter((folder) => !hasOneAbove(folder));
}
