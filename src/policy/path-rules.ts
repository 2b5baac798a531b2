import { isInside } from "../fs/paths.js";
import { matchesGlob } from "./globs.js";
import { grantsPermissions, isSecret, plainSpelling, protectedName } from "./guarded-names.js";
import type { Decision, Finding, Layer, Permission, Ruleset } from "./policy.js";

/** One permission that a plan needs on one canonical path, which it reached through these links. */
export interface Need {
  readonly path: string;
  readonly via: readonly string[];
  readonly permission: Permission;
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
  const { path } = need;
  const aliased = ruleset.aliases.filter(({ target }) => isInside(target, path));
  const names = [path, ...need.via, ...aliased.map(({ name, target }) => name + path.slice(target.length))];
  const findings: Finding[] = [];
  const ask = (rule: string, reason: string, explicitOnly = false) => {
    if (!allowingGlob(need, ruleset, explicitOnly)) findings.push(finding(need, "ask", rule, reason));
  };

  const spellings = names.map(plainSpelling);
  const guarded = spellings.map(protectedName).find(Boolean);
  if (guarded) return [finding(need, "reject", "protected", `it is inside ${guarded}`)];

  if (!ruleset.roots.some((root) => isInside(root, path))) ask("outside-roots", "it is outside the writable roots");
  if (spellings.some(isSecret)) ask("secret", "it may hold secrets", true);
  if (spellings.some(grantsPermissions) || ruleset.grantingPaths.some((granting) => isInside(granting, path))) {
    ask("grants-permissions", "it grants permissions", true);
  }

  for (const layer of [ruleset.trusted, ...ruleset.workspace]) {
    const matching = (globs: readonly string[] = []) =>
      globs.find((glob) => names.some((name) => matchesGlob(glob, layer.base, name, true)));
    const secret = matching(layer.policy.secrets);
    if (secret) findings.push(finding(need, "ask", "secret", `the policy lists ${secret} as secret`));
    for (const { verdict, paths } of rulesFor(layer, need.permission)) {
      const glob = verdict !== "allow" && matching(paths);
      if (glob) findings.push(finding(need, verdict, `rule ${glob}`, `the policy says "${verdict}" for ${glob}`));
    }
  }
  return findings;
}

/** The trusted allow rule that lifts the default asks. To lift the guard on a secret, it has to name more than a folder. */
export function allowingGlob(
  { path, permission }: Need,
  { trusted }: Ruleset,
  explicitOnly = false,
): string | undefined {
  const names = (glob: string) =>
    !glob.endsWith("/*") &&
    !/^\*+$|\*\*$/.test(glob) &&
    matchesGlob(glob.replace(/.*\/(?=.)/, ""), "/", `/${path.split(/[\\/]/).at(-1)}`, false);
  return rulesFor(trusted, permission)
    .flatMap((rule) => (rule.verdict === "allow" ? rule.paths : []))
    .find((glob) => matchesGlob(glob, trusted.base, path, false) && (!explicitOnly || names(glob)));
}

const rulesFor = ({ policy }: Layer, permission: Permission) =>
  policy.rules?.filter((rule) => rule.permissions?.includes(permission) ?? true) ?? [];

/** Whether what is at a path may be shown to a model. */
export const mayQuote = (path: string, via: readonly string[], ruleset: Ruleset): boolean =>
  judgePath({ path, via, permission: "modify" }, ruleset).length === 0;

export const holdsSecrets = (path: string, ruleset: Ruleset): boolean =>
  judgePath({ path, via: [], permission: "modify" }, ruleset).some(({ rule }) => rule === "secret");
