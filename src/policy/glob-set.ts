// Wildcards are matched by `ignore`, which reads them as git does and never backtracks over earlier ones.
import { sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { PatchError } from "../problem.js";
import type { Pattern, Reading } from "./globs.js";
import type { GlobSet } from "./policy.js";

export { patternReader } from "./globs.js";

/** A step is one character of a pattern against one of a path, and takes a few nanoseconds at worst. */
const STEPS_TO_START = 300_000_000;
/** Enough for about 1,000 ordinary wildcard patterns. */
const STEPS_PER_PATH = 2_000_000;
const STEPS_TO_COMPILE = 30_000;
const STEPS_TO_VISIT = 1000;

/** Is told of the work of matching each path, before it is done. */
export type Meter = (path: string, steps: number) => void;

/** Throws `PatchError` once a stranger's globs have cost more than the patch's size accounts for, on any machine alike. */
export function budgetFor(source: string): Meter {
  const paths = new Set<string>();
  let spent = 0;
  return (path, steps) => {
    spent += steps;
    if (spent <= STEPS_TO_START + STEPS_PER_PATH * paths.add(path).size) return;
    const message = `${source}: its globs take too long to match with these paths`;
    throw new PatchError({ code: "bad-policy", path: source, message, help: "use fewer or shorter wildcard globs" });
  };
}

export function globSet(patterns: readonly Pattern[], reading: Reading, meter?: Meter): GlobSet {
  const ignoreCase = reading === "guard";
  const namesIn = (path: string) =>
    (ignoreCase ? path.toLowerCase() : path).normalize("NFC").split(sep).filter(Boolean);
  const byStart = new Map<string, Pattern[]>();
  for (const pattern of patterns) {
    const key = ["", ...namesIn(pattern.start)].join("/");
    (byStart.get(key) ?? byStart.set(key, []).get(key))?.push(pattern);
  }

  const compiled = new Map<Pattern, { matcher: Ignore; size: number }>();
  function matches(pattern: Pattern, path: string, below: string): boolean {
    if (pattern.rest.length === 0 || below === "") return pattern.rest.length === 0 && below === "";
    let known = compiled.get(pattern);
    if (!known) {
      meter?.(path, STEPS_TO_COMPILE);
      // Under a made-up folder, or `ignore` would try a leading "**" from every name. The "!" leaves folders to us.
      const line = `/r/${pattern.rest.join("/")}`.replace(/(?<!\\) $/, "\\ ");
      known = { matcher: ignore({ ignoreCase }).add([line, `!${line}/`]), size: line.length };
      compiled.set(pattern, known);
    }
    meter?.(path, known.size * (below.length + 64));
    return known.matcher.ignores(`r${below}`);
  }

  function nodeAt(path: string, above: readonly string[]): Node {
    meter?.(path, STEPS_TO_VISIT);
    const starts = byStart.has(path) ? [...above, path] : above;
    const found = starts.flatMap(
      (start) => byStart.get(start)?.filter((it) => matches(it, path, path.slice(start.length))) ?? [],
    );
    return { path, starts, children: new Map(), glob: found[0]?.glob, covering: found.find(({ deep }) => deep)?.glob };
  }
  const top = nodeAt("", []);
  return (path) => {
    meter?.(top.path, path.length * 10);
    let node = top;
    for (const name of namesIn(path)) {
      if (node.covering) return node.covering;
      const child = node.children.get(name) ?? nodeAt(`${node.path}/${name}`, node.starts);
      node.children.set(name, child);
      node = child;
    }
    return node.glob;
  };
}

/** A path that has been matched. */
interface Node {
  readonly path: string;
  /** The starts of patterns that lie at or above it. */
  readonly starts: readonly string[];
  readonly children: Map<string, Node>;
  readonly glob?: string | undefined;
  /** A glob that matches it and all below it. */
  readonly covering?: string | undefined;
}
