import { applyCommand, EXIT_USAGE } from "./run.js";
import { isTerminal, write } from "./stdio.js";

/** `patchgate`. Resolves to the exit code. */
export async function patchgate(args: readonly string[]): Promise<number> {
  // The usual call has no arguments to parse, and need not wait for the parser to load.
  if (args.length === 0 && !(await isTerminal(0))) return applyCommand({}, {});
  return (await import("./program.js")).runProgram(args);
}

/** `apply_patch`: Codex's contract, so it has no flags and never prompts. */
export async function applyPatchCommand(args: readonly string[]): Promise<number> {
  if (args.length > 1 || (args.length === 0 && (await isTerminal(0)))) {
    write(2, "usage: apply_patch 'PATCH', or the patch on stdin. For options, use patchgate.\n");
    return EXIT_USAGE;
  }
  return applyCommand({}, { text: args[0] }, false);
}
