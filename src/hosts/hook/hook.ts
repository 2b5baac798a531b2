// The PreToolUse hook of Claude Code and Codex. It sends the model from the host's own editor to our MCP server.
import { APPROVAL_COMMAND, ONLY_THE_PERSON_APPROVES, runsCommand } from "../agents/shell-guard.js";
import { deny, type ToolCall } from "./call.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";

const HOOKS = { claude, codex };

export type HookHost = keyof typeof HOOKS;

/** What to print for the event that the host sent. The hook's command line turns a throw into a denial. */
export async function answerHook(host: HookHost, event: string): Promise<string> {
  const call: ToolCall = JSON.parse(event);
  const approves = call.tool_name === "Bash" && runsCommand(call.tool_input.command, APPROVAL_COMMAND);
  const answer = approves ? deny(ONLY_THE_PERSON_APPROVES) : await HOOKS[host](call);
  return answer ? `${JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", ...answer } })}\n` : "";
}
