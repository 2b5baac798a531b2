import fs from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve } from "node:path";
import { applyPatch } from "../../index.js";
import { contains, worktreeOf } from "../agents/worktree.js";
import { deny, type HookAnswer, isOurTool, type ToolCall } from "./call.js";

/** Claude Code's plans and memory, from its configuration directory. */
const NOTES = /^(?:plans|projects[\\/][^\\/]+[\\/]memory)[\\/].+\.md$/;
const USE_OURS =
  "patchgate makes the file changes here, and no file was changed. Make this one with mcp__patchgate__edit or mcp__patchgate__apply_patch.";

export async function claude(call: ToolCall): Promise<HookAnswer> {
  const project = fs.realpathSync(process.env.CLAUDE_PROJECT_DIR || call.cwd);
  if (isOurTool(call)) {
    // The server is not told which agent calls, and would write a subagent's patch to the main checkout.
    const worktree = call.agent_id && worktreeOf(call.cwd);
    return worktree && !contains(worktree, project) ? { updatedInput: { ...call.tool_input, worktree } } : undefined;
  }
  return call.tool_name === "Bash" || (await writesOwnNotes(call, project)) ? undefined : deny(USE_OURS);
}

async function writesOwnNotes({ cwd, tool_input: { file_path: path } }: ToolCall, project: string): Promise<boolean> {
  const directory = process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
  if (path === undefined || !NOTES.test(relative(directory, resolve(cwd, path)))) return false;
  // A note may be a link to a file that the policy rejects.
  const note = { kind: "overwrite", path, content: "note\n" } as const;
  const probe = await applyPatch([note], { cwd: project, base: cwd, dryRun: true });
  return probe.status === "previewed" && probe.verdict !== "reject";
}
