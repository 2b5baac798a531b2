import { dirname, isAbsolute, parse, resolve, sep } from "node:path";
import { PatchError } from "../problem.js";

export const isInside = (folder: string, path: string): boolean =>
  path === folder || (path.startsWith(folder) && (folder.endsWith(sep) || path[folder.length] === sep));

/** `join` for a canonical folder and a single name, without the cost of normalising. */
export const childOf = (folder: string, name: string): string =>
  folder.endsWith(sep) ? folder + name : folder + sep + name;

/** A canonical path as people read it: relative inside the workspace, absolute outside. */
export function shownPath(cwd: string, path: string): string {
  if (!isInside(cwd, path)) return path;
  const inside = path.slice(childOf(cwd, "").length);
  return (sep === "/" ? inside : inside.replaceAll(sep, "/")) || ".";
}

/** These folders and all above them, each once. */
export function withAncestors(folders: Iterable<string>): Set<string> {
  const all = new Set<string>();
  for (const start of folders) for (let folder = start; !all.has(folder); folder = dirname(folder)) all.add(folder);
  return all;
}

/** The same for names that a case-insensitive or normalising file system takes for one. */
export const foldedName = (path: string): string => path.normalize("NFC").toLowerCase();

export interface Resolved {
  /** Absolute, with no link in it but perhaps the last name. */
  readonly path: string;
  /** The links that led there. */
  readonly via: readonly string[];
}

/** Tells the spelling under which a path is known, and its target if it is a link. */
export type Lookup = (path: string) => { readonly path: string; readonly target: string | undefined };

const MAX_LINKS = 40;
const namesIn = (path: string): string[] => path.split(sep === "/" ? "/" : /[\\/]/).reverse();

/** On Windows "c:\" is "C:\", and a share's name has no case either. */
export function rootOf(path: string): string {
  const { root } = parse(path);
  return root.includes(":") ? root.toUpperCase() : root.toLowerCase();
}

/** Resolves "." and ".." in `spelled` as text, as Codex does, and then follows links as the system would. */
export function resolvePath(lookup: Lookup, cwd: string, spelled: string, followLast: boolean): Resolved {
  const absolute = resolve(cwd, spelled);
  let path = isInside(cwd, absolute) ? cwd : rootOf(absolute);
  const pending = namesIn(absolute.slice(path.length));
  const via: string[] = [];
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (name === "" || name === ".") continue;
    const found = name === ".." ? { path: dirname(path), target: undefined } : lookup(childOf(path, name));
    if (found.target === undefined || (pending.length === 0 && !followLast)) path = found.path;
    else {
      if (via.push(found.path) > MAX_LINKS) {
        throw new PatchError({ code: "bad-path", path: spelled, message: `${spelled} leads into a loop of links` });
      }
      const root = isAbsolute(found.target) ? rootOf(found.target) : "";
      path = root || path;
      pending.push(...namesIn(found.target.slice(root.length)));
    }
  }
  return { path, via };
}
