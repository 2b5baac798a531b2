import { dirname, join } from "node:path";
import { foldedName, isInside, withAncestors } from "../fs/paths.js";
import { type Anchors, guardsOn, protectedName } from "./guarded-names.js";
import type { Guard } from "./guards.js";
import type { Decision, Finding, GlobSet, Layer, Permission, Ruleset } from "./policy.js";

/** Keeps a folder full of links to one another from costing their number squared. */
const MAX_CHAINED = 8;

/** One permission that a plan needs on one canonical path, which it reached through these links. */
export interface Need {
  readonly path: string;
  readonly via: readonly string[];
  readonly permission: Permission;
  /** A folder holds no secret and runs nothing. The files in it are judged on their own. */
  readonly isFolder?: boolean;
}

export const finding = ({ path, permission }: Need, verdict: Decision, rule: string, reason: string): Finding => ({
  path,
  permission,
  verdict,
  rule,
  reason,
});

/** What the path alone calls for, whatever is written to it. A link's name counts as well as its target's. */
export function judgePath(need: Need, ruleset: Ruleset): Finding[] {
  const { path, permission } = need;
  const names = namesOf(need, ruleset);
  const guarded = names.map(protectedName).find(Boolean);
  if (guarded) return [finding(need, "reject", "protected", `it is inside ${guarded}`)];

  const findings: Finding[] = [];
  if (!ruleset.roots.some((root) => isInside(root, path)) && !allowingGlob(need, ruleset))
    findings.push(finding(need, "ask", "outside-roots", "it is outside the writable roots"));
  if (!need.isFolder) {
    // A link to a folder is no file: with `.claude/skills` a link, the name that counts is `.claude/skills/a/SKILL.md`.
    const guards: Guard[] = [];
    for (const name of names)
      if (!need.via.includes(name) || !leadsAbove(name, path, ruleset)) guards.push(...guardsOnName(name, ruleset));
    const folded = foldedName(path);
    guards.push(...placeGuards(ruleset, (place) => isInside(place, folded)));
    findings.push(...guardFindings(need, guards, ruleset));
  }

  const matching = (globs: GlobSet) => names.map(globs).find(Boolean);
  for (const layer of [ruleset.trusted, ...ruleset.workspace]) {
    const secret = matching(layer.secrets);
    if (secret) findings.push(finding(need, "ask", "secret", `the policy lists ${secret} as secret`));
    for (const { verdict, matches } of rulesFor(layer, permission)) {
      const glob = verdict !== "allow" && matching(matches);
      if (glob) findings.push(finding(need, verdict, `rule ${glob}`, `the policy says "${verdict}" for ${glob}`));
    }
  }
  return findings;
}

/** A name is judged when its file is read, and again with the plan. Each patch has a trusted layer of its own. */
const judgedNames = new WeakMap<Layer, Map<string, readonly Guard[]>>();

function guardsOnName(name: string, ruleset: Ruleset): readonly Guard[] {
  const judged = judgedNames.getOrInsertComputed(ruleset.trusted, () => new Map());
  return judged.getOrInsertComputed(name, () => guardsOn(name, anchorsOf(name, ruleset)));
}

export const anchorsOf = (path: string, { roots, home }: Ruleset): Anchors => ({
  workspace: roots.find((root) => isInside(root, path)) ?? roots[0],
  home,
});

/** `test` gets folded names. */
export function placeGuards({ surroundings }: Ruleset, test: (place: string) => boolean): Guard[] {
  const guards: Guard[] = [];
  for (const { places } of surroundings) places.forEach((guard, place) => void (test(place) && guards.push(guard)));
  return guards;
}

/** One for each rule, unless an allow rule names the file. */
export function guardFindings(need: Need, guards: readonly Guard[], ruleset: Ruleset): Finding[] {
  if (guards.length === 0 || allowingGlob(need, ruleset, "names")) return [];
  const firsts = guards.filter((guard) => guard === guards.find(({ rule }) => rule === guard.rule));
  return [...new Set(firsts)].map(({ rule, reason }) => finding(need, "ask", rule, reason));
}

/** Twice, for a link that lies in a linked folder. */
export function namesOf({ path, via }: Pick<Need, "path" | "via">, { surroundings }: Ruleset): string[] {
  if (via.length === 0 && surroundings.every(({ aliases }) => aliases.size === 0)) return [path];
  const aliasesOf = (name: string) =>
    surroundings
      .flatMap(({ aliases }) => atOrAbove(name, aliases))
      .flatMap(([target, links]) => [...links].map((link) => join(link, name.slice(target.length))));
  const direct = aliasesOf(path);
  return [...new Set([path, ...via, ...direct, ...direct.slice(0, MAX_CHAINED).flatMap(aliasesOf)])];
}

const leadsAbove = (link: string, path: string, { surroundings }: Ruleset): boolean =>
  surroundings.some(({ aliases }) => atOrAbove(dirname(path), aliases).some(([, links]) => links.has(link)));

/** Whichever is fewer is gone through: the entries, or the folders above the path. */
function atOrAbove<T>(path: string, byPath: ReadonlyMap<string, T>): [string, T][] {
  const folders = byPath.size < path.length ? byPath.keys() : withAncestors([path]);
  return [...folders].filter((it) => byPath.has(it) && isInside(it, path)).map((it) => [it, byPath.get(it) as T]);
}

/** The trusted allow rule that lifts the default asks. To lift a guard, it has to name more than a folder. */
export function allowingGlob(
  { path, permission }: Need,
  { trusted }: Ruleset,
  how: "matches" | "names" = "matches",
): string | undefined {
  return rulesFor(trusted, permission)
    .map((rule) => (rule.verdict === "allow" ? rule[how](path) : undefined))
    .find(Boolean);
}

const rulesFor = ({ rules }: Layer, permission: Permission) =>
  rules.filter((rule) => rule.permissions?.includes(permission) ?? true);

/** Whether what is at a path may be shown to a model. */
export const mayQuote = (path: string, via: readonly string[], ruleset: Ruleset): boolean =>
  judgePath({ path, via, permission: "modify" }, ruleset).length === 0;
