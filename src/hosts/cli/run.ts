import {
  type ApplyOptions,
  formatJson,
  formatOutcome,
  type Outcome,
  openWorkspace,
  outcomeOfError,
  type Policy,
  type Progress,
  savedGrants,
} from "../../index.js";
import { STOP_SIGNALS } from "../signals.js";
import { isTerminal, write } from "./stdio.js";

export interface Flags {
  readonly directory?: string;
  readonly root?: readonly string[];
  readonly policy?: string;
  readonly approval?: Policy["approval"];
  readonly level?: Policy["level"];
  readonly readOnly?: boolean;
  readonly dryRun?: boolean;
  readonly json?: boolean;
  readonly yes?: boolean;
  readonly approve?: string;
  readonly strict?: boolean;
  readonly encoding?: string;
  readonly history?: boolean;
  readonly check?: boolean;
  readonly checker?: Policy["checkers"];
  readonly syntaxGate?: boolean;
}

const EXIT_USAGE = 2;
const EXIT_CODES = { applied: 0, allow: 0, refused: 1, ask: 3, rejected: 4, reject: 4, broken: 5 } as const;
const QUIET_FOR_MS = 300;

let applied = false;

/** A code cache holds the functions that have run, so it is taken after a patch. */
export const isWorthCaching = (): boolean => applied;

export function exitCodeOf({ status, verdict = "allow", problems }: Outcome): number {
  if (problems.some(({ code }) => code === "bad-option" || code === "bad-policy")) return EXIT_USAGE;
  return EXIT_CODES[status === "previewed" ? verdict : status];
}

export function optionsOf(flags: Flags): ApplyOptions {
  const { approval, level, readOnly, root: roots, checker: checkers } = flags;
  return {
    cwd: flags.directory,
    policy:
      approval || level || readOnly || roots || checkers ? { approval, level, readOnly, roots, checkers } : undefined,
    policyFile: flags.policy,
    strict: flags.strict,
    encoding: flags.encoding,
    dryRun: flags.dryRun,
    yes: flags.yes,
    approvedPlan: flags.approve,
    grants: savedGrants(),
    history: flags.history !== false && process.env.PATCHGATE_HISTORY !== "off",
    check: flags.check,
    syntaxGate: flags.syntaxGate,
  };
}

/** From now on a signal lets the commit finish or roll back, instead of ending the process. */
export function deferSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of STOP_SIGNALS) process.on(name, () => controller.abort());
  return controller.signal;
}

/** Runs a change with what a terminal adds, prints its outcome, and returns the exit code. */
export async function runCommand(
  flags: Flags,
  work: (options: ApplyOptions) => Promise<Outcome>,
  { mayPrompt = true } = {},
): Promise<number> {
  // An agent may share the person's terminal, but it captures stderr. Nobody would see a question then.
  const attended = await isTerminal(2);
  const display = attended ? progressDisplay() : undefined;
  const approver: ApplyOptions["approver"] = async (request) => {
    display?.clear();
    return (await import("./prompt.js")).askOnTerminal(request);
  };
  const outcome = await work({
    ...optionsOf(flags),
    onProgress: display?.show,
    approver: attended && mayPrompt && (await import("./prompt.js")).hasTerminal() ? approver : undefined,
  }).catch(outcomeOfError);
  display?.clear();
  applied ||= outcome.status === "applied" && outcome.files.length > 0;
  if (flags.json) write(1, formatJson(outcome));
  else write(outcome.status === "applied" || outcome.status === "previewed" ? 1 : 2, formatOutcome(outcome));
  return exitCodeOf(outcome);
}

type ReadPatch = (limit: number) => string | Uint8Array | Promise<Uint8Array>;

export function applyCommand(flags: Flags, readPatch: ReadPatch, { mayPrompt = true } = {}): Promise<number> {
  return runCommand(flags, (options) => applyPatchIn(options, readPatch), { mayPrompt });
}

export async function applyPatchIn(options: ApplyOptions, readPatch: ReadPatch): Promise<Outcome> {
  const workspace = await openWorkspace(options);
  // The policy sets the limit on the input, and a signal must still be able to end a read that blocks.
  const patch = await readPatch(workspace.limits.patchBytes);
  return workspace.apply(patch, { signal: deferSignals() });
}

function progressDisplay(): { show(progress: Progress): void; clear(): void } {
  let next = Date.now() + QUIET_FOR_MS;
  let shown = false;
  return {
    show({ stage, done, total }) {
      if (Date.now() < next) return;
      [next, shown] = [Date.now() + 100, true];
      write(2, `\r\x1b[K${stage === "plan" ? "checking" : "writing"} ${done}/${total}`);
    },
    clear() {
      if (shown) write(2, "\r\x1b[K");
      shown = false;
    },
  };
}
