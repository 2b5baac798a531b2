// Everything that one patch does with checkers. It is loaded only when something asks for a check.
import { shownPath } from "../fs/paths.js";
import type { Plan } from "../plan/plan.js";
import type { CheckerSpec } from "../policy/policy.js";
import { PatchError, type Problem } from "../problem.js";
import type { Diagnostics } from "../report/diagnostics.js";
import type { Outcome, Status } from "../report/outcome.js";
import type { Context } from "../workspace/context.js";
import type { ApplyOptions } from "../workspace/options.js";
import { breakage, refusal } from "./breakage.js";
import { PlanFiles } from "./files.js";
import { CheckerPool } from "./pool.js";
import type { Checker, FileChange, Unchecked } from "./port.js";
import { type CheckContext, hasAnswer, type RunResult, runChecker } from "./run.js";
import { type CheckerRun, summarise } from "./summary.js";
import { syntaxCheckers } from "./syntax/languages.js";

type Additions = Pick<Outcome, "diagnostics" | "ungated">;

/** The checkers, by what is done with their errors. */
interface Roles {
  /** All are reported, and so is the lack of any. */
  readonly full: readonly Checker[];
  /** Only a file that the patch breaks is reported. */
  readonly quiet: readonly Checker[];
  /** A file that the patch would break refuses it. */
  readonly gate: readonly Checker[];
}

/** `kept` is a session's pool. Without one, whatever is started ends with `finish`. */
export async function openChecks(workspace: Context, options: ApplyOptions, kept?: CheckerPool): Promise<Checks> {
  const pool = kept ?? new CheckerPool();
  const { check, syntaxGate, ruleset } = workspace;
  const full = new Set([...(check === true ? syntaxCheckers() : []), ...requireCheckers(options.checkers ?? [])]);
  for (const spec of ruleset.trusted.policy.checkers ?? []) full.add(await described(spec, pool));
  const roles = {
    full: [...full],
    quiet: check === "quiet" && !syntaxGate ? syntaxCheckers().filter((checker) => !full.has(checker)) : [],
    gate: syntaxGate ? syntaxCheckers() : [],
  };
  return new Checks(roles, { workspace, pool, signal: options.signal }, kept === undefined);
}

function requireCheckers(checkers: readonly Checker[]): readonly Checker[] {
  const isChecker = (it: Checker | undefined) =>
    typeof it?.name === "string" && typeof it.handles === "function" && typeof it.start === "function";
  if (Array.isArray(checkers) && checkers.every(isChecker)) return checkers;
  throw new PatchError({
    code: "bad-option",
    message: "checkers must be a list of objects with name, handles and start",
    help: 'take them from "patchgate/checkers"',
  });
}

async function described(spec: CheckerSpec, pool: CheckerPool): Promise<Checker> {
  const { commandChecker, languageServer } = await import("#programs");
  const key = JSON.stringify(spec);
  const checker = pool.described.get(key) ?? (spec.type === "server" ? languageServer(spec) : commandChecker(spec));
  pool.described.set(key, checker);
  return checker;
}

/** The calls are `admit` for each plan, perhaps `beforeCommit`, and `finish` once no lock is held. */
export class Checks {
  /** These three are of the latest plan. */
  private files: PlanFiles | undefined;
  private ungated: readonly Unchecked[] = [];
  private baseline: Map<Checker, RunResult> | undefined;

  constructor(
    private readonly roles: Roles,
    private readonly context: CheckContext,
    private readonly ownsPool: boolean,
  ) {}

  /** Takes on a plan. Resolves to the syntax errors that it would add, if the gate is on. */
  async admit(plan: Plan): Promise<Problem[]> {
    const files = new PlanFiles(plan, this.context.workspace);
    this.files = files;
    this.baseline = undefined;
    // What was there may come back, even if it was broken.
    const gates = plan.restores ? [] : this.roles.gate;
    const results = await Promise.all(gates.map((checker) => breakage(checker, files, this.context)));
    this.ungated = results.flatMap(({ unchecked }) => unchecked);
    return results.flatMap(({ errors }) => errors.map((error) => refusal(error, files)));
  }

  /** Learns which errors are there already. A command sees only the disk, so this cannot wait until after the commit. */
  async beforeCommit(): Promise<void> {
    const runs = await this.runAll("before", this.files as PlanFiles);
    this.baseline = new Map(runs.map(({ checker, result }) => [checker, result]));
    // One that has died since the last patch can start again in time. One that is only slow keeps its head start.
    await this.context.pool.close(
      runs.filter(({ result }) => result.status === "unavailable").map(({ checker }) => checker),
    );
  }

  /** What the checks add to an outcome. Never throws. */
  async finish(status: Status): Promise<Additions> {
    try {
      const shown = status === "applied" || status === "previewed";
      // The preview of a rejected plan has none: it was never admitted.
      const { files } = this;
      if (!shown || !files) return {};
      const ungated = this.ungated.map(({ path, reason }) => ({ path: shownPath(files.plan.cwd, path), reason }));
      const diagnostics = status === "applied" ? await this.report(files) : undefined;
      return { ...(ungated.length > 0 && { ungated }), ...(diagnostics && { diagnostics }) };
    } finally {
      if (this.ownsPool) await this.context.pool.close();
    }
  }

  private async report(files: PlanFiles): Promise<Diagnostics | undefined> {
    const { workspace, pool } = this.context;
    const broken = await this.brokenFiles(files);
    if (this.roles.full.length === 0)
      return broken.length > 0 ? { ...(await summarise(broken, files, workspace)), unchecked: [] } : undefined;

    pool.announce(files.plan.changes.map(fileChange));
    const finished = await this.runAll("after", files);
    // One that hangs or has died gets a fresh start with the next patch.
    await pool.close(finished.filter(({ result }) => !hasAnswer(result)).map(({ checker }) => checker));
    const runs = finished.map(({ checker, paths, result }) => ({
      name: checker.name,
      readsDisk: checker.needsDisk === true,
      paths,
      before: this.baseline?.get(checker),
      after: result,
    }));
    return summarise([...broken, ...runs], files, workspace);
  }

  /** The quiet checkers that have something to say, as if they had seen only the files that broke. */
  private async brokenFiles(files: PlanFiles): Promise<CheckerRun[]> {
    const results = await Promise.all(this.roles.quiet.map((checker) => breakage(checker, files, this.context)));
    return results
      .filter(({ errors }) => errors.length > 0)
      .map(({ name, errors }) => ({
        name,
        readsDisk: false,
        paths: errors.map(({ path }) => path as string),
        before: { status: "ok", diagnostics: [] },
        after: { status: "ok", diagnostics: errors },
      }));
  }

  /** Runs every checker that handles one of the plan's paths. Never throws. */
  private async runAll(stage: "before" | "after", files: PlanFiles) {
    const runs = this.roles.full.map(async (checker) => {
      let paths: string[];
      try {
        paths = [...files.changes.keys()].filter((path) => checker.handles(path, files.plan.cwd));
      } catch {
        const result: RunResult = { status: "unavailable", reason: "its handles() threw" };
        return [{ checker, paths: [], result }];
      }
      if (paths.length === 0) return [];
      const request = { stage, files: paths.flatMap((path) => files.at(path, stage) ?? []) };
      return [{ checker, paths, result: await runChecker(checker, request, this.context) }];
    });
    return (await Promise.all(runs)).flat();
  }
}

function fileChange({ path, before, after }: Plan["changes"][number]): FileChange {
  return { path, type: !after ? "deleted" : before ? "changed" : "added" };
}
