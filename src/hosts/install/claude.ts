import { join } from "node:path";
import { hookEntry } from "./hook-entry.js";
import { jsonSettings } from "./json-settings.js";
import { POLICY_DECIDES, type Setup, type Site, serverCommand } from "./setup.js";

/**
 * The MCP server does the editing. Write stays on offer, since Claude Code keeps its plans and memory with it, and the
 * hook refuses it anywhere else.
 */
export function claude(site: Site): Setup {
  const { project, home, env } = site;
  const directory = project ? join(project, ".claude") : env.CLAUDE_CONFIG_DIR || join(home, ".claude");
  const servers = project ? join(project, ".mcp.json") : join(env.CLAUDE_CONFIG_DIR || home, ".claude.json");
  return {
    title: "Claude Code",
    receiptFolder: directory,
    files: [
      jsonSettings(servers, [{ path: ["mcpServers", "patchgate"], keys: (current) => serverCommand(site, current) }]),
      jsonSettings(join(directory, "settings.json"), [
        { path: ["permissions", "allow"], item: "mcp__patchgate" },
        { path: ["permissions", "deny"], item: "Edit(*)" },
        { path: ["permissions", "deny"], item: "NotebookEdit(*)" },
        ...(project ? [{ path: ["enabledMcpjsonServers"], item: "patchgate" }] : []),
        hookEntry(site, "claude", "^(Edit|Write|NotebookEdit|mcp__patchgate__.*)$"),
        hookEntry(site, "claude", "Bash", "Bash(*patchgate*)"),
      ]),
    ],
    steps: [...(project ? ["Trust this project when Claude Code asks."] : []), POLICY_DECIDES],
  };
}
