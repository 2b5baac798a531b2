import fs from "node:fs";
import { runsCommand } from "../agents/shell-guard.js";
import { deny, type HookAnswer, isOurTool, type ToolCall } from "./call.js";

const APPLY_PATCH_COMMAND = String.raw`apply_?patch(?=[\s<]|$)`;
// Codex puts a full stop after a reason.
const PLAN_MODE = "no file is changed in Plan mode. Describe the change in the plan instead";
const USE_OURS =
  'patchgate makes the file changes here, and no file was changed. Send this patch and all later ones to apply_patch in the namespace mcp__patchgate, as {"patch": "..."}. In a script, that is tools.mcp__patchgate__apply_patch({ patch })';

export function codex(call: ToolCall): HookAnswer {
  if (isOurTool(call)) return isPlanning(call.transcript_path) ? deny(PLAN_MODE) : undefined;
  const isOtherCommand = call.tool_name === "Bash" && !runsCommand(call.tool_input.command, APPLY_PATCH_COMMAND);
  return isOtherCommand ? undefined : deny(USE_OURS);
}

/** Only the transcript tells of Plan mode, at the start of each turn. Text that it quotes has its quotes escaped. */
function isPlanning(transcript: string | null | undefined): boolean {
  if (!transcript || !fs.existsSync(transcript)) return false;
  const bytes = fs.readFileSync(transcript);
  const key = '"collaboration_mode_kind":';
  const at = bytes.lastIndexOf(key);
  return at >= 0 && bytes.toString("latin1", at, at + 2 * key.length).startsWith(`${key}"plan"`);
}
