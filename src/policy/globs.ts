// Spells each glob as the .gitignore patterns that it stands for.
import { isAbsolute, posix, resolve, sep } from "node:path";
import { expand } from "brace-expansion";
import { homeFolder } from "../fs/state-folder.js";
import { PatchError } from "../problem.js";

/** In one policy, with braces and brackets written out. */
const MAX_PATTERNS = 100_000;
const MAX_CHARACTERS = 2_000_000;

/**
 * "guard" errs towards matching: any case, and every way in which the glob could be meant.
 * "exact" matches a path itself, and not for lying in a folder that matches.
 */
export type Reading = "guard" | "plain" | "exact";

export interface Pattern {
  readonly glob: string;
  /** The absolute path that it spells out before its first wildcard. */
  readonly start: string;
  /** The names after that, in .gitignore's syntax. */
  readonly rest: readonly string[];
  /** Whether it also matches what is below a match. */
  readonly deep: boolean;
}

/** Returns a function that gives the patterns of a policy's globs, and throws `PatchError` once they are too many. */
export function patternReader(base: string, source: string) {
  let [count, characters] = [0, 0];
  return (globs: readonly string[], reading: Reading): Pattern[] => {
    const patterns: Pattern[] = [];
    for (const glob of globs) {
      for (const pattern of patternsOf(glob, base, reading)) {
        characters += glob.length;
        if (++count > MAX_PATTERNS || characters > MAX_CHARACTERS) throw tooMany(source, glob);
        patterns.push(pattern);
      }
    }
    return patterns;
  };
}

function* patternsOf(glob: string, base: string, reading: Reading): Generator<Pattern> {
  // At the start, "**.ts" is short for "**/*.ts".
  const full = glob.normalize("NFC").replace(/^(?:\.\/)?\*\*\.(?!.*\/)/, "**/*.");
  for (const spelling of spellingsOf(full, reading)) {
    const anchored = spelling === "." || /\/./.test(spelling) || isAbsolute(spelling);
    const alternatives = withoutBraces(spelling);
    if (reading === "guard" && !alternatives.includes(spelling)) alternatives.unshift(spelling);
    for (const alternative of alternatives) {
      const names = posix.normalize(alternative).split("/").filter(Boolean);
      const last = names.at(-1) ?? "";
      // "src/*" is the files in src, and "/*" those at the top.
      const deep = last === "**" || (reading === "guard" ? last !== "*" : !/\*[^/]*\/?$/.test(spelling));
      // "dist/**" covers making and deleting dist itself.
      while (names.at(-1) === "**" && /[^*]$|^\*\*$/.test(names.at(-2) ?? "")) names.pop();
      if (!anchored && names[0] !== ".") names.unshift("**");
      const from = !isAbsolute(spelling) ? base : spelling.startsWith("/") ? sep : `${names.shift()}${sep}`;
      for (const read of bracketReadings(names)) {
        const wild = read.findIndex((name) => /[*?[]/.test(name.replace(/\\./g, "")));
        const spelled = read.splice(0, wild < 0 ? read.length : wild).map((name) => name.replace(/\\(.)/g, "$1"));
        // On Windows, resolving "/" would confine "/**" to one drive.
        const start = spelled.length === 0 ? from : resolve(from, spelled.join("/"));
        yield { glob, start, rest: read, deep: deep && reading !== "exact" };
      }
    }
  }
}

function spellingsOf(glob: string, reading: Reading): Set<string> {
  // After a drive, or in a glob with no "/", a backslash may be Windows' separator.
  const slashed = glob.includes("/") && !/^[a-z]:\\/i.test(glob) ? glob : glob.replaceAll("\\", "/");
  if (reading !== "guard") return new Set([sep === "/" ? glob : slashed]);
  const spellings = [glob, slashed, glob.trim() || glob].flatMap((it) => {
    if (it.startsWith("/")) return [it, `.${it}`];
    return it.startsWith("~/") ? [it, literal(homeFolder().replaceAll(sep, "/")) + it.slice(1)] : [it];
  });
  return new Set(spellings);
}

function withoutBraces(glob: string): string[] {
  if (!glob.includes("{")) return [glob];
  // As in a shell, `expand` takes "${" for a variable and drops one of two backslashes.
  const shielded = glob.replaceAll("\\\\", "\\\\\\\\").replaceAll("${", "$\0{");
  // With a mark in front, no alternative is dropped for being empty, so all count towards the limit.
  const max = Math.ceil(MAX_CHARACTERS / glob.length) + 1;
  return expand(`\0${shielded}`, { max, maxLength: Number.MAX_SAFE_INTEGER }).map(
    (it) => it.replaceAll("\0", "") || glob,
  );
}

/** `[id]` is a class of two letters, and also a folder's name in many web frameworks. */
function* bracketReadings(names: readonly string[], from = 0): Generator<string[]> {
  const at = names.findIndex((name, index) => index >= from && name.replace(/\\./g, "").includes("["));
  if (at < 0) return yield [...names];
  const escaped = (names[at] as string).replace(/\\.|\[/g, (it) => (it === "[" ? "\\[" : it));
  yield* bracketReadings([...names.slice(0, at), escaped, ...names.slice(at + 1)], at + 1);
  yield* bracketReadings(names, at + 1);
}

function tooMany(source: string, glob: string): PatchError {
  return new PatchError({
    code: "bad-policy",
    path: source,
    message: `${source}: its globs stand for too many patterns, from ${JSON.stringify(glob.slice(0, 80))} on`,
    help: `with braces written out, the limit is ${MAX_PATTERNS} patterns and ${MAX_CHARACTERS} characters`,
  });
}

const literal = (text: string): string => text.replace(/[\\*?[]/g, "\\$&");
