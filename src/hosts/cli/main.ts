import { PatchError } from "../../index.js";
import type { HookHost } from "../hook/hook.js";
import { applyCommand } from "./run.js";
import { isTerminal, readInput, write } from "./stdio.js";

const MAX_EVENT_BYTES = 256 * 2 ** 20;

export { isWorthCaching } from "./run.js";

/** `patchgate`. Resolves to the exit code. */
export async function patchgate(args: readonly string[]): Promise<number> {
  // The usual call has no arguments to parse, and need not wait for the parser to load.
  if (args.length === 0 && !(await isTerminal(0))) return applyCommand({}, (limit) => readInput(undefined, limit));
  // Nor need the hook, which an agent runs before each shell command.
  if (args[0] === "hook" && (args[1] === "claude" || args[1] === "codex")) return hookCommand(args[1]);
  return (await import("./program.js")).runProgram(args);
}

/** Answers an agent's PreToolUse event. `install` sets this up. */
async function hookCommand(host: HookHost): Promise<number> {
  const { answerHook } = await import("../hook/hook.js");
  write(1, await answerHook(host, readInput(undefined, MAX_EVENT_BYTES).toString()));
  return 0;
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
