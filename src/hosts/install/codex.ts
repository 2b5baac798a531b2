import { join } from "node:path";
import { hookEntry } from "./hook-entry.js";
import { jsonSettings } from "./json-settings.js";
import { type Setup, type Site, serverCommand } from "./setup.js";
import { tomlSettings } from "./toml-settings.js";

/**
 * The MCP server does the editing. Codex's own apply_patch cannot be switched off, so the hook sends the model from it
 * to ours. The hook could not do the editing: it cannot ask, and is not told when Codex is read-only.
 */
export function codex(site: Site): Setup {
  const { project, home, env } = site;
  const directory = project ? join(project, ".codex") : env.CODEX_HOME || join(home, ".codex");
  return {
    title: "Codex",
    receiptFolder: directory,
    files: [
      tomlSettings(join(directory, "config.toml"), ["mcp_servers", "patchgate"], (current) => ({
        ...serverCommand(site, current),
        // Codex starts servers with a bare environment. Without this, `patchgate undo` may read another history.
        env_vars: [...new Set([Object(current).env_vars ?? [], "XDG_STATE_HOME", "PATCHGATE_HISTORY"].flat())],
        default_tools_approval_mode: "approve",
        omit_tools_from: ["deferred"],
      })),
      jsonSettings(join(directory, "hooks.json"), [
        hookEntry(site, "codex", "^(apply_patch|Bash|mcp__patchgate__.*)$"),
      ]),
    ],
    steps: [
      ...(project ? ["Trust this project when Codex asks."] : []),
      "Start `codex` once, and trust the new hook when it asks. Until then, Codex's own apply_patch is not bound by the policy.",
    ],
  };
}
