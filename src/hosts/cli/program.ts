import { resolve } from "node:path";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import {
  APPROVAL_MODES,
  formatJson,
  formatOutcome,
  LEVELS,
  outcomeOfError,
  PatchError,
  recover,
  textOfLines,
  VERSION,
} from "../../index.js";
import type { Action } from "./action.js";
import { addAgentCommands } from "./agent-commands.js";
import { addConvertCommands } from "./convert-commands.js";
import { addInstallCommands } from "./install-commands.js";
import { refuseMistakenCommand } from "./mistaken-command.js";
import { applyCommand, exitCodeOf, type Flags, runCommand } from "./run.js";
import { isTerminal, readInput, write } from "./stdio.js";
import { addSuperviseCommands } from "./supervise-commands.js";

const EPILOGUE = `
Example:
  patchgate <<'EOF'
  *** Begin Patch
  *** Update File: src/app.js
  @@
  -const limit = 3;
  +const limit = 5;
  *** End Patch
  EOF

Exit codes: 0 applied, 1 refused, 2 usage, 3 needs approval, 4 rejected, 5 rollback incomplete.
After 1 to 4 no file has changed.`;

const LOOKING = ["directory", "json"];
const CHANGING = [...LOOKING, "dry-run", "yes"];
const POLICY = ["root", "approval", "level", "read-only", "policy"];
const CHECKS = ["check", "checker", "syntax-gate"];

/** Every command accepts all of the program's options. Its help lists those that are of use to it. */
const SHARED_OPTIONS: Readonly<Record<string, readonly string[]>> = {
  history: LOOKING,
  show: [...LOOKING, "encoding"],
  pending: LOOKING,
  dismiss: ["json"],
  undo: [...CHANGING, "policy"],
  redo: [...CHANGING, "policy"],
  recover: [...LOOKING, "root"],
  convert: [...LOOKING, "encoding"],
  install: CHANGING,
  uninstall: CHANGING,
  mcp: ["directory", "dry-run", "yes", "strict", "encoding", "no-history", ...POLICY, ...CHECKS],
};

export async function runProgram(args: readonly string[]): Promise<number> {
  let exitCode = 0;
  const program = new Command("patchgate");
  /** Options may stand before or after a command's name, so all of them belong to the program. */
  const action: Action = (run) =>
    async function (this: Command) {
      exitCode = await run(this.optsWithGlobals(), this.args[0]);
    };

  program
    .description("Applies an apply_patch envelope as one transaction: all of it, in the right place, or none of it.")
    .argument("[file]", "the patch (default: stdin)")
    .option("-C, --directory <dir>", "the workspace (default: the current folder)")
    .option("--root <dir>", "another writable folder; may be repeated", (dir, dirs: string[] = []) => [
      ...dirs,
      resolve(dir),
    ])
    .option("--dry-run", "show the verdict and the diff, and write nothing")
    .option("--json", "print the outcome as JSON")
    .option("-y, --yes", "answer yes to any ask (never to a reject)")
    .option("--approve <plan-id>", "apply exactly this plan: one that waits, or the one that the patch gives")
    .addOption(new Option("--approval <mode>", "when to ask (default: on-request)").choices(APPROVAL_MODES))
    .addOption(new Option("--level <level>", "how much may change unasked (default: balanced)").choices(LEVELS))
    .option("--read-only", "reject every change")
    .option("--policy <file>", "a trusted policy file")
    .option("--strict", "forgive nothing: chunks and their @@ lines must match exactly, and in order")
    .option("--encoding <name>", "the encoding of files that are not UTF-8")
    .option("--check", "after applying, report syntax errors in the patch's files")
    .option("--checker <json>", "a command or language server that reports errors too; may be repeated", addJson)
    .option("--syntax-gate", "refuse a patch that would add a syntax error")
    .option("--no-history", "keep no record for undo, and no waiting plan")
    .version(VERSION)
    .addHelpText("after", EPILOGUE)
    .showHelpAfterError("see `patchgate --help`")
    .configureHelp({
      showGlobalOptions: true,
      visibleGlobalOptions: (command) =>
        program.options.filter((it) => SHARED_OPTIONS[command.name()]?.includes(it.name())),
    })
    .configureOutput({
      writeOut: (text) => write(1, text),
      writeErr: (text) => write(2, textOfLines(text.replace(/\n$/, "").split("\n"))),
    })
    .exitOverride()
    .action(
      action(async (flags, file) => {
        refuseMistakenCommand(
          program.args,
          program.commands.map((it) => it.name()),
        );
        if (program.args.length > 1)
          program.error(`error: expected one patch file, but got ${program.args.length} arguments`);
        if (file === undefined && flags.approve !== undefined)
          return (await import("./supervise.js")).approveCommand(flags, flags.approve);
        if (file === undefined && (await isTerminal(0))) program.help({ error: true });
        return applyCommand(flags, (limit) => readInput(file, limit));
      }),
    );

  addSuperviseCommands(program, action);
  program
    .command("recover")
    .description("roll back interrupted patches in the workspace")
    .option("--trust-copies", "also those whose journal was copied or moved here")
    .action(action(recoverCommand));
  addConvertCommands(program, action);
  addInstallCommands(program, action);
  addAgentCommands(program, action);
  // Set last, so that no command inherits it. The program's action has better words for them.
  program.allowExcessArguments();

  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    const usage = error instanceof CommanderError;
    if (usage && error.exitCode === 0) return 0;
    const outcome = outcomeOfError(usage ? new PatchError({ code: "bad-option", message: error.message }) : error);
    if (args.includes("--json")) write(1, formatJson(outcome));
    // Commander has printed its own errors.
    else if (!usage) write(2, formatOutcome(outcome));
    return exitCodeOf(outcome);
  }
}

/** The value is checked later, as part of the policy. */
function addJson(text: string, values: unknown[] = []): unknown[] {
  try {
    return [...values, JSON.parse(text)];
  } catch {
    throw new InvalidArgumentError('Expected JSON such as {"type": "command", "command": ["tsc", "--noEmit"]}.');
  }
}

function recoverCommand(flags: Flags & { readonly trustCopies?: boolean }): Promise<number> {
  if (flags.dryRun) throw new PatchError({ code: "bad-option", message: "recover has no dry run" });
  return runCommand(flags, (options) => recover({ ...options, trustCopies: flags.trustCopies }));
}
