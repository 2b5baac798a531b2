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

/** `strip` is the number of leading folders to drop, as in `patch -p`. Without it the two names tell. */
export function pathsOf({ file, gitHeader }: DiffSection, strip: number | undefined): DiffPaths {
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

function namesOf({ oldFileName, newFileName }: StructuredPatch): [string, string] {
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
