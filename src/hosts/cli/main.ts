import { PatchError } from "../../index.js";
import { applyCommand } from "./run.js";
import { isTerminal, readInput } from "./stdio.js";

/** `patchgate`. Resolves to the exit code. */
export async function patchgate(args: readonly string[]): Promise<number> {
  // The usual call has no arguments to parse, and need not wait for the parser to load.
  if (args.length === 0 && !(await isTerminal(0))) return applyCommand({}, (limit) => readInput(undefined, limit));
  return (await import("./program.js")).runProgram(args);
}

/** `apply_patch`: Codex's contract, so it has no flags and never prompts. */
export async function applyPatchCommand(args: readonly string[]): Promise<number> {
  const help = "usage: apply_patch 'PATCH', or the patch on stdin; for options, use patchgate";
  const usable = args.length === 1 || (args.length === 0 && !(await isTerminal(0)));
  const readPatch = (limit: number) => {
    const input = usable ? (args[0] ?? readInput(undefined, limit)) : undefined;
    if (typeof input === "string" || input?.length) return input;
    throw new PatchError({ code: "bad-option", message: "expected one patch", help });
  };
  return applyCommand({}, readPatch, { mayPrompt: false });
}
