import { parsePatch as parseDiff, type StructuredPatch } from "diff";
import { PatchError } from "../problem.js";
import { type DiffSection, malformed } from "./diff-sections.js";

/** A file's path in the workspace before and after. Equal unless it is renamed or copied. */
export interface DiffPaths {
  readonly from: string;
  readonly to: string;
}

export const NO_FILE = "/dev/null";
const BACKUP = /(\.orig|\.old|\.bak|~)$/;

const withoutFolders = (name: string, count: number): string => name.split(/\/+/).slice(count).join("/");

/**
 * The paths of each of these sections. `strip` is the number of leading folders to drop, as in `patch -p`. Without it
 * the names tell.
 */
export function pathFinder(sections: readonly DiffSection[], strip: number | undefined) {
  const roots = strip === undefined ? sections.map(comparedRoots).find(Boolean) : undefined;
  return (section: DiffSection): DiffPaths => {
    const { from, to } = pathsOf(section, strip);
    const { isCreate, isDelete, isRename } = section.file;
    if (!roots || !(isCreate || isDelete || isRename)) return { from, to };
    const rebased = (path: string, root: string) =>
      path.startsWith(root) ? roots.target + path.slice(root.length) : path;
    return { from: rebased(from, isCreate ? roots.now : roots.old), to: rebased(to, isDelete ? roots.old : roots.now) };
  };
}

/**
 * `git diff --no-index old new` names a changed file "a/old/f b/new/f", but a new one "a/new/g b/new/g". So a changed
 * file shows which folders were compared, and `target` is what takes their place in its path.
 */
function comparedRoots(section: DiffSection): { old: string; now: string; target: string } | undefined {
  const { isGit, isRename, isCopy, oldFileName = "", newFileName = "" } = section.file;
  if (!isGit || isRename || isCopy || [oldFileName, newFileName].includes(NO_FILE)) return undefined;
  if (!oldFileName.startsWith("a/") || !newFileName.startsWith("b/")) return undefined;
  const [old, now] = [oldFileName.split("/").slice(1), newFileName.split("/").slice(1)];
  const target = pathsOf(section, undefined).from.split("/");
  if (old.at(-1) !== now.at(-1)) return undefined;
  while (old.length > 0 && old.at(-1) === now.at(-1)) for (const names of [old, now, target]) names.pop();
  const folder = (names: string[]) => names.map((name) => `${name}/`).join("");
  return old.length + now.length > 0 ? { old: folder(old), now: folder(now), target: folder(target) } : undefined;
}

function pathsOf({ file, gitHeader }: DiffSection, strip: number | undefined): DiffPaths {
  if (file.isRename || file.isCopy) {
    // Git's own lines for these have no prefix, whatever the others have. The parser gives them "a/" and "b/".
    const [header] = parseDiff(gitHeader.join("\n"));
    const [from, to] = namesOf(header ?? file).map((name) => withoutFolders(name, Math.max(1, strip ?? 1)));
    return { from: from as string, to: to as string };
  }
  const [old, now] = gitNames(gitHeader[0]) ?? namesOf(file);
  const path = strip === undefined ? unprefixed(old, now) : choose(withoutPrefix(old), withoutPrefix(now));
  if (path === "" || path === NO_FILE) throw new PatchError(malformed(`no path is left of ${old} and ${now}`));
  return { from: path, to: path };

  function withoutPrefix(name: string): string {
    return name === NO_FILE || !strip ? name : withoutFolders(name, strip);
  }
}

function namesOf({ oldFileName, newFileName }: DiffSection["file"]): [string, string] {
  if (oldFileName !== undefined && newFileName !== undefined) return [oldFileName, newFileName];
  throw new PatchError(malformed('a change has no "---" and "+++" lines to name its file'));
}

/** The halves of a "diff --git" line that names one file twice. Unlike "---" lines, they keep a space at the end. */
function gitNames(line: string | undefined): [string, string] | undefined {
  const names = line?.slice("diff --git ".length) ?? "";
  const middle = (names.length - 1) / 2;
  const [old, now] = [names.slice(0, middle), names.slice(middle + 1)];
  if (names[middle] !== " " || withoutFolders(old, 1) !== withoutFolders(now, 1)) return undefined;
  return old.startsWith('"') ? namesOf(parseDiff(`--- ${old}\n+++ ${now}\n`)[0] as StructuredPatch) : [old, now];
}

function unprefixed(old: string, now: string): string {
  if (old === NO_FILE) return now.replace(/^b\//, "");
  if (now === NO_FILE) return old.replace(/^a\//, "");
  const [oldRest, newRest] = [withoutFolders(old, 1), withoutFolders(now, 1)];
  if (old.startsWith("a/") && now.startsWith("b/")) return unprefixedOnce(oldRest, newRest);
  return unprefixedOnce(old, now);
}

/** Two folders that were compared, such as "old/" and "new/", are no part of the path. */
function unprefixedOnce(old: string, now: string): string {
  const rest = withoutFolders(old, 1);
  const compared = old !== now && rest !== "" && rest === withoutFolders(now, 1);
  return compared ? rest : choose(old, now);
}

/** A plain diff renames nothing. It changes the file that it read first, unless that is a saved copy of the other. */
function choose(old: string, now: string): string {
  if (now === NO_FILE) return old;
  const isCopy =
    old !== now && !now.startsWith(old) && (BACKUP.test(old) || old.startsWith(now) || old.endsWith(`/${now}`));
  return old === NO_FILE || isCopy ? now : old;
}
