import { isAbsolute } from "node:path";
import picomatch from "picomatch";
import { isInside, shownPath } from "../fs/paths.js";

const MOST_COMPILED = 1000;
const compiled = new Map<string, (path: string) => boolean>();

/** Whether a glob matches a canonical path, or a folder above it. Only an absolute glob reaches outside `base`. */
export function matchesGlob(glob: string, base: string, path: string, ignoreCase: boolean): boolean {
  const key = `${ignoreCase} ${glob}`;
  let test = compiled.get(key);
  if (!test) {
    const trimmed = glob.normalize("NFC").replace(/(?<=.)\/$/, "");
    const pattern = trimmed.includes("/") ? trimmed.replace(/^\.\//, "") : `**/${trimmed}`;
    // "src/*" means the files in src, so only a name without a wildcard also covers what is below it.
    const patterns = /\*[^/]*$/.test(pattern) ? [pattern] : [pattern, `${pattern}/**`];
    // With "s", a line break in a name cannot slip past a wildcard.
    test = picomatch(patterns, { dot: true, nonegate: true, flags: ignoreCase ? "is" : "s" });
    if (compiled.size === MOST_COMPILED) compiled.clear();
    compiled.set(key, test);
  }
  if (isAbsolute(glob)) return test(path.normalize("NFC"));
  return isInside(base, path) && test(shownPath(base, path).normalize("NFC"));
}
