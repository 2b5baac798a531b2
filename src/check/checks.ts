// Everything that one run of the pipeline does with checkers. It is loaded only when something asks for a check.

import { shownPath } from "../fs/paths.js";
import type { Plan } from "../plan/plan.js";
import type { CheckerSpec } from "../policy/policy.js";
import { PatchError, type Problem } from "../problem.js";
import type { Outcome, Status } from "../report/outcome.js";
import type { Context } from "../workspace/context.js";
import type { ApplyOptions } from "../workspace/options.js";
import { PlanFiles } from "./files.js";
import { CheckerPool } from "./pool.js";
import type { Checker, FileChange, Unchecked } from "./port.js";
import { type CheckContext, hasAnswer, type RunResult, runChecker } from "./run.js";
import { summarise } from "./summary.js";
import { syntaxGate } from "./syntax-gate.js";

type Additions = Pick<Outcome, "diagnostics" | "ungated">;

/** `kept` is a session's pool. Without one, whatever is started ends with `finish`. */
export async function openChecks(workspace: Context, options: ApplyOptions, kept?: CheckerPool): Promise<Checks> {
  const pool = kept ?? new CheckerPool();
  const syntax = options.check || options.syntaxGate ? (await import("./syntax/languages.js")).syntaxCheckers() : [];
  const specs = workspace.ruleset.trusted.policy.checkers ?? [];
  const checkers = new Set([...(options.check ? syntax : []), ...requireCheckers(options.checkers ?? [])]);
  for (const spec of specs) checkers.add(await described(spec, pool));
  const context = { workspace, pool, signal: options.signal };
  return new Checks([...checkers], options.syntaxGate ? syntax : [], context, kept === undefined);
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
  const { commandChecker, languageServer } = await import("./index.js");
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
    private readonly checkers: readonly Checker[],
    private readonly gates: readonly Checker[],
    private readonly context: CheckContext,
    private readonly ownsPool: boolean,
  ) {}

  /** Takes on a plan. Resolves to the syntax errors that it would add, if the gate is on. */
  async admit(plan: Plan): Promise<Problem[]> {
    const files = new PlanFiles(plan, this.context.workspace);
    this.files = files;
    this.baseline = undefined;
    // What was there may come back, even if it was broken.
    const gates = plan.restores ? [] : this.gates;
    const results = await Promise.all(gates.map((checker) => syntaxGate(checker, files, this.context)));
    this.ungated = results.flatMap(({ ungated }) => ungated);
    return results.flatMap(({ problems }) => problems);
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
      return shown && this.files ? await this.report(this.files, status === "applied") : {};
    } finally {
      if (this.ownsPool) await this.context.pool.close();
    }
  }

  private async report(files: PlanFiles, applied: boolean): Promise<Additions> {
    const { plan } = files;
    const ungated = this.ungated.map(({ path, reason }) => ({ path: shownPath(plan.cwd, path), reason }));
    const gate = ungated.length > 0 ? { ungated } : {};
    if (!applied || this.checkers.length === 0) return gate;

    const { workspace, pool } = this.context;
    pool.announce(plan.changes.map(fileChange));
    const finished = await this.runAll("after", files);
    // One that hangs or has died gets a fresh start with the next patch.
    await pool.close(finished.filter(({ result }) => !hasAnswer(result)).map(({ checker }) => checker));
    const runs = finished.map(({ checker, paths, result }) => ({
      name: checker.name,
      paths,
      before: this.baseline?.get(checker),
      after: result,
    }));
    return { ...gate, diagnostics: await summarise(runs, files, workspace) };
  }

  /** Runs every checker that handles one of the plan's paths. Never throws. */
  private async runAll(stage: "before" | "after", files: PlanFiles) {
    const runs = this.checkers.map(async (checker) => {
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
