import { dirname } from "node:path";
import { identifyLines } from "../place/search/line-ids.js";
import { type Change, isInPlace, isPlainMove, movedFrom, type Plan } from "../plan/plan.js";
import { Lines } from "../text/lines.js";
import { guardsOnContent } from "./guarded-content.js";
import type { Guard } from "./guards.js";
import { foldersToJudge } from "./new-folders.js";
import { allowingGlob, finding, guardFindings, judgePath, type Need } from "./path-rules.js";
import {
  DECISIONS,
  DEFAULT_MAX_DELETES,
  DEFAULT_MAX_DROPPED_LINES,
  type Decision,
  type Finding,
  type Grant,
  LEVELS,
  type Permission,
  type Ruleset,
} from "./policy.js";

export interface Verdict {
  /** What was judged. A verdict approves no other plan. */
  readonly plan: Plan;
  /** The strictest of the findings. */
  readonly decision: Decision;
  /** At least one for each permission that the plan needs. */
  readonly findings: readonly Finding[];
}

export interface Circumstances {
  readonly grants?: readonly Grant[] | undefined;
  /** True where freshness is checked against what the agent has read. Elsewhere the strict level has to ask. */
  readonly readsChecked?: boolean | undefined;
  /** True for an MCP server's undo of a patch that it did not make. No rule or grant answers that ask. */
  readonly notOwn?: boolean | undefined;
}

/** The settings of all layers, each at its strictest. A workspace can lower a default, and never raise one. */
export function settingsOf({ trusted, workspace }: Ruleset) {
  const policies = [trusted.policy, ...workspace.map((layer) => layer.policy)];
  const least = (key: "maxDeletes" | "maxDroppedLines" | "maxNewFolderDepth", fallback: number) =>
    Math.min(trusted.policy[key] ?? fallback, ...policies.map((policy) => policy[key] ?? Number.POSITIVE_INFINITY));
  const levels = [trusted.policy.level ?? "balanced", ...policies.map((policy) => policy.level)];
  return {
    level: LEVELS.findLast((level) => levels.includes(level)),
    readOnly: policies.some((policy) => policy.readOnly),
    askAlways: policies.some((policy) => policy.approval === "always"),
    askNever: policies.some((policy) => policy.approval === "never"),
    maxDeletes: least("maxDeletes", DEFAULT_MAX_DELETES),
    maxDroppedLines: least("maxDroppedLines", DEFAULT_MAX_DROPPED_LINES),
    maxNewFolderDepth: policies.some((p) => p.createFolders === false)
      ? 0
      : least("maxNewFolderDepth", Number.POSITIVE_INFINITY),
  };
}

type Settings = ReturnType<typeof settingsOf>;

/** An allow rule answers these asks. Those of the strict level stand, since a patchgate.json may have set it. */
const LIFTED_BY_ALLOW = new Set(["hard-link", "overwrite"]);

const NOT_OWN = "not-own-patch";

/** Judges a plan. Pure. */
export function assess(plan: Plan, given: Ruleset, circumstances: Circumstances = {}): Verdict {
  const ruleset = { ...given, surroundings: [...new Set([...given.surroundings, plan.surroundings])] };
  const settings = settingsOf(ruleset);
  const granted = new Set(circumstances.grants?.map(({ path, permission }) => `${permission} ${path}`));
  const findings: Finding[] = [];

  function judge(need: Need, particular: readonly Finding[], guards: readonly Guard[] = []): void {
    const allowed = allowingGlob(need, ruleset);
    const found = [
      ...judgePath(need, ruleset),
      ...guardFindings(need, guards, ruleset),
      ...particular.filter(({ verdict, rule }) => !allowed || verdict !== "ask" || !LIFTED_BY_ALLOW.has(rule)),
    ];
    if (settings.readOnly) found.push(finding(need, "reject", "read-only", "the policy is read-only"));
    if (settings.askAlways) found.push(finding(need, "ask", "approval-always", "every change needs approval"));
    if (circumstances.notOwn)
      found.push(finding(need, "ask", NOT_OWN, "this server did not make the patch that it would undo"));
    if (found.length > 0) findings.push(...found);
    else if (allowed)
      findings.push(finding(need, "allow", `rule ${allowed}`, `the policy says "allow" for ${allowed}`));
    else findings.push(finding(need, "allow", "default", "no rule objects"));
  }

  const depths = new Map<string, number>();
  for (const path of foldersToJudge(plan, ruleset.roots)) {
    const need: Need = { path, via: [], permission: "create-folder", isFolder: true };
    const depth = (depths.get(dirname(path)) ?? 0) + 1;
    depths.set(path, depth);
    const most = settings.maxNewFolderDepth;
    const reason = most === 0 ? "the policy allows no new folders" : `the policy allows new folders only ${most} deep`;
    judge(need, depth > most ? [finding(need, "reject", "new-folders", reason)] : []);
  }
  for (const path of plan.removedFolders) judge({ path, via: [], permission: "delete", isFolder: true }, []);
  for (const change of plan.changes) {
    const guards = guardsOnContent(change, ruleset);
    for (const permission of permissionsFor(change)) {
      const need = { path: change.path, via: change.via, permission };
      judge(need, judgeContent(need, change, settings, circumstances), guards);
    }
  }
  // Success would confirm a guess at a guarded file's content.
  for (const { path, via } of plan.unchanged) judge({ path, via, permission: "modify" }, []);

  const deleted = plan.changes.filter((change) => change.fate === "deleted" && !change.after).length;
  if (deleted > settings.maxDeletes) {
    const need: Need = { path: plan.cwd, via: [], permission: "delete" };
    findings.push(
      finding(need, "ask", "many-deletes", `the patch deletes ${deleted} files, more than ${settings.maxDeletes}`),
    );
  }

  const final = findings.map((it): Finding => {
    if (it.verdict !== "ask") return it;
    if (settings.askNever) return { ...it, verdict: "reject", reason: `${it.reason}, and approval is "never"` };
    if (it.rule === NOT_OWN || !granted.has(`${it.permission} ${it.path}`)) return it;
    return { ...it, verdict: "allow", rule: "grant", reason: "it was approved for good" };
  });
  return {
    plan,
    decision: DECISIONS.findLast((decision) => final.some((it) => it.verdict === decision)) ?? "allow",
    findings: final,
  };
}

function permissionsFor(change: Change): Permission[] {
  const { fate, after } = change;
  const needed = new Set<Permission>();
  if (fate === "kept") needed.add("modify");
  if (fate === "deleted" || fate === "overwritten")
    needed.add(after || fate === "overwritten" ? "overwrite" : "delete");
  if (fate === "moved" || movedFrom(change) !== undefined) needed.add("move");
  if (after && (fate === undefined || fate === "moved")) needed.add("create");
  // An edit does not escape the rules on modifying by travelling with a move.
  if (movedFrom(change) !== undefined && !isPlainMove(change)) needed.add("modify");
  return [...needed];
}

function judgeContent(need: Need, change: Change, settings: Settings, { readsChecked }: Circumstances): Finding[] {
  const findings: Finding[] = [];
  const ask = (rule: string, reason: string) => findings.push(finding(need, "ask", rule, reason));
  if (isInPlace(change)) ask("hard-link", "it has other hard links, which would change too");
  if (need.permission === "overwrite" && change.fate === "overwritten" && settings.level !== "fast") {
    ask("overwrite", "it exists, and its content would be lost");
  }
  if (settings.level === "strict" && change.before) {
    if (!readsChecked) ask("strict-unread", "the level is strict, and no read of it is on record");
    const dropped = droppedLines(change);
    if (dropped > settings.maxDroppedLines)
      ask("strict-rewrite", `the level is strict, and the rewrite drops ${dropped} lines`);
  }
  return findings;
}

/** How many of its lines a rewrite or overwrite does not carry over. */
export function droppedLines({ before, after, fate }: Change): number {
  if (fate === "kept" || fate === "moved" || before?.kind !== "file" || after?.kind !== "file") return 0;
  const [old, now] = [new Lines(before.bytes), new Lines(after.bytes)];
  return old.count - identifyLines(now, old, "trimmed").lines.length;
}
