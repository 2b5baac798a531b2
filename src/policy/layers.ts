// Makes a policy ready to judge by.
import { isAbsolute } from "node:path";
import { settled } from "../fs/look.js";
import { isInside } from "../fs/paths.js";
import type { Pattern, Reading } from "./globs.js";
import type { GlobSet, Layer, Policy } from "./policy.js";
import type { Survey } from "./survey.js";

const NOTHING: GlobSet = () => undefined;

/** Its globs count from `base`. Throws `PatchError` if they are past the limit. */
export async function layerOf(
  survey: Survey,
  policy: Policy,
  base: string,
  source: string,
  trust: "trusted" | "workspace",
): Promise<Layer> {
  const { rules = [], secrets = [] } = policy;
  if (rules.length + secrets.length === 0) return { policy, rules: [], secrets: NOTHING };
  const { budgetFor, globSet, patternReader } = await import("./glob-set.js");
  const meter = trust === "trusted" ? undefined : budgetFor(source);
  const read = patternReader(base, source);

  /** Paths are judged in their canonical form, so a glob that leads through a link also stands for where that leads. */
  function throughLinks(pattern: Pattern, reading: Reading): Pattern[] {
    if (reading !== "guard" && !isAbsolute(pattern.glob)) return [pattern];
    const { path, via } = survey.resolve(pattern.start);
    // A link in the workspace may be a stranger's, and must not widen what is allowed.
    const follows = path !== pattern.start && (reading === "guard" || !via.some((link) => isInside(base, link)));
    return follows ? [pattern, { ...pattern, start: path }] : [pattern];
  }
  async function compile(globs: readonly string[], reading: Reading): Promise<GlobSet> {
    const patterns = await Promise.all(read(globs, reading).map((it) => settled(() => throughLinks(it, reading))));
    return globSet(patterns.flat(), reading, meter);
  }
  const compiled = rules.map(async (rule) => {
    if (rule.verdict !== "allow") return { ...rule, matches: await compile(rule.paths, "guard"), names: NOTHING };
    const naming = rule.paths.filter((glob) => !/(?:^|\/)\*$|\*\*$/.test(glob));
    return { ...rule, matches: await compile(rule.paths, "plain"), names: await compile(naming, "exact") };
  });
  const [secretGlobs, ...compiledRules] = await Promise.all([compile(secrets, "guard"), ...compiled]);
  return { policy, rules: compiledRules, secrets: secretGlobs };
}
