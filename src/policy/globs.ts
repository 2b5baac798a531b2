import { isAbsolute, posix } from "node:path";
import picomatch from "picomatch";
import { isInside, shownPath } from "../fs/paths.js";

const MOST_COMPILED = 1000;
const compiled = new Map<string, (path: string) => boolean>();

function compile(glob: string, ignoreCase: boolean): (path: string) => boolean {
  // Parentheses are common in folder names, and picomatch would read them as a group.
  const plain = posix
    .normalize(glob.normalize("NFC"))
    .replace(/(?<=.)\/$/, "")
    .replace(/(?<!\\)[()|]/g, "\\$&");
  const pattern = plain === "." ? "**" : /\/./.test(glob) ? plain : `**/${plain}`;
  // "src/*" means the files in src, so only a name without a wildcard also covers what is below it.
  const patterns = /\*[^/]*$/.test(pattern) ? [pattern] : [pattern, `${pattern}/**`];
  // With "s", a line break in a name cannot slip past a wildcard.
  return picomatch(patterns, { dot: true, nonegate: true, flags: ignoreCase ? "is" : "s" });
}

/**
 * Whether a glob matches a canonical path, or a folder above it. Only an absolute glob reaches outside `base`.
 * One that guards is read `broadly`: in any case, and with a leading "/" also as in .gitignore.
 */
export function matchesGlob(glob: string, base: string, path: string, broadly: boolean): boolean {
  const key = `${broadly} ${glob}`;
  let test = compiled.get(key);
  if (!test) {
    test = compile(glob, broadly);
    if (compiled.size === MOST_COMPILED) compiled.clear();
    compiled.set(key, test);
  }
  const local = isInside(base, path) ? shownPath(base, path).normalize("NFC") : undefined;
  if (!isAbsolute(glob)) return local !== undefined && test(local);
  return test(path.normalize("NFC")) || (broadly && local !== undefined && test(`/${local}`));
}
