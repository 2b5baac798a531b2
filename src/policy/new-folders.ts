import { dirname } from "node:path";
import { withAncestors } from "../fs/paths.js";
import type { Plan } from "../plan/plan.js";

/**
 * The folders to judge as new, parents first. A simple storage cannot tell whether one exists, so there a folder counts
 * as new unless it holds a file that the plan found: "Add src/b" makes src/, but not beside "Update src/a".
 */
export function foldersToJudge(
  { storage, newFolders, changes, unchanged }: Plan,
  roots: readonly string[],
): readonly string[] {
  if (!storage.filesOnly) return newFolders;
  const foldersOf = (side: "before" | "after") =>
    [...changes, ...unchanged].flatMap((change) => (change[side] ? dirname(change.path) : []));
  const seen = withAncestors([...roots, ...foldersOf("before")]);
  return [...withAncestors(foldersOf("after")).difference(seen)].sort();
}
