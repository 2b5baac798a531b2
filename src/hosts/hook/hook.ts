// The PreToolUse hook of Claude Code and Codex. It sends the model from the host's own editor to our MCP server.
import { homedir } from "node:os";
import { join, relative, resolve } from "node:path";
import { applyPatch } from "../../index.js";

interface ToolCall {
  readonly cwd: string;
  readonly tool_name: string;
  readonly tool_input: { readonly command?: string; readonly file_path?: string };
}

/** `apply_patch` where a shell would run it: at the start of a line, or after `;`, `&&`, `|`, `(`, `then` or `do`. */
const RUNS_APPLY_PATCH = /(?:^|[;&|({]|\b(?:then|else|do)\b)[ \t]*apply_?patch(?=[\s<]|$)/m;
/** Claude Code's plans and memory, from its configuration directory. */
const CLAUDE_NOTES = /^(?:plans|projects[\\/][^\\/]+[\\/]memory)[\\/].+\.md$/;

/** For each host, the reason to deny a call, or undefined to leave it to the host. */
const DENIALS = {
  async claude(call: ToolCall) {
    if (await writesOwnNotes(call)) return undefined;
    return "patchgate makes the file changes here, and no file was changed. Make this one with mcp__patchgate__edit or mcp__patchgate__apply_patch.";
  },
  async codex({ tool_name, tool_input }: ToolCall) {
    if (tool_name === "Bash" && !RUNS_APPLY_PATCH.test(tool_input.command ?? "")) return undefined;
    return 'patchgate makes the file changes here, and no file was changed. Send this patch and all later ones to apply_patch in the namespace mcp__patchgate, as {"patch": "..."}. In a script, that is tools.mcp__patchgate__apply_patch({ patch })';
  },
};

export type HookHost = keyof typeof DENIALS;

/** What to print for the event that the host sent. The hook's command line turns a throw into a denial. */
export async function answerHook(host: HookHost, event: string): Promise<string> {
  const reason = await DENIALS[host](JSON.parse(event));
  if (reason === undefined) return "";
  const denial = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason };
  return `${JSON.stringify({ hookSpecificOutput: denial })}\n`;
}

async function writesOwnNotes({ cwd, tool_input: { file_path: path } }: ToolCall): Promise<boolean> {
  const directory = process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
  if (path === undefined || !CLAUDE_NOTES.test(relative(directory, resolve(cwd, path)))) return false;
  // A note may be a link to a file that the policy rejects.
  const probe = await applyPatch([{ kind: "overwrite", path, content: "note\n" }], {
    cwd: process.env.CLAUDE_PROJECT_DIR || cwd,
    base: cwd,
    dryRun: true,
  });
  return probe.status === "previewed" && probe.verdict !== "reject";
}
