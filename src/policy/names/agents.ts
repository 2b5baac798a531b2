// Files that set what an agent may do, or that it runs.
import { DATA, type GuardedKind } from "./kind.js";

/** The hidden folders, in a project or at home, in which each keeps its settings, hooks, plug-ins and MCP servers. */
const FOLDERS = {
  "Claude Code": "claude",
  Codex: "codex",
  "Gemini CLI": "gemini",
  "Qwen Code": "qwen",
  Cursor: "cursor",
  Windsurf: "windsurf,codeium",
  Devin: "devin",
  OpenCode: "opencode",
  Pi: "pi,omp",
  Copilot: "copilot",
  Cline: "cline,clinerules",
  "Roo Code": "roo",
  "Kilo Code": "kilo,kilocode",
  Continue: "continue",
  Kiro: "kiro",
  "Amazon Q": "amazonq",
  Augment: "augment",
  Droid: "factory",
  Amp: "amp",
  Junie: "junie",
  Trae: "trae",
  Qoder: "qoder",
  CodeBuddy: "codebuddy",
  Goose: "goose",
  Crush: "crush",
  OpenHands: "openhands",
  "Rovo Dev": "rovodev",
  Vibe: "vibe",
  Grok: "grok",
  Kimi: "kimi",
};
const AGENTS = Object.values(FOLDERS).join();
/** Those that keep the user's settings in `.config`. */
const IN_CONFIG = "opencode,amp,goose,crush,kilo,cursor,devin";

/**
 * What is in these is judged as if it lay elsewhere: prompts and skills, and the projects that agents check out.
 * Codex's `rules` is not among them, since `*.rules` lets commands run unasked.
 */
export const ORDINARY_FOLDERS = [
  `.{${AGENTS},config/{${IN_CONFIG}}}/{,agent/}{skill,prompt,command,plan,spec,theme}{,s}`,
  `.{${AGENTS}}/{,antigravity/}{worktrees,workspace,scratch,playground}`,
];

/** The prompts, skills and subagents whose YAML header can grant something. */
export const AGENT_MARKDOWN = [
  `.{${AGENTS},agents}/**/*.md`,
  `.config/{${IN_CONFIG},agents}/**/*.md`,
  ".github/{agents,skills}/**/*.md",
];

const NOT_SETTINGS = [
  "*.{md,mdc,mdx,txt,png,jpg,svg,example,sample}",
  ".gitignore",
  // Only at the folder's top: in hooks/ or policies/, an agent loads every file of its type.
  `.*/{settings,settings.local,config,hooks,mcp}.{example,sample,template}.${DATA}`,
];

export const agentSettings = (): GuardedKind[] => [
  { rule: "grants-permissions", why: "takes its policy from it", names: { patchgate: "patchgate.json" } },
  {
    rule: "grants-permissions",
    why: "starts the servers that it lists",
    names: {
      "an agent or editor": [".{,*/,*/*/}mcp{,_config,-config,_settings,_servers}.{json,jsonc}", "./mcp.json"],
      "Claude Code": [".lsp.json", "managed-mcp.json"],
      "Claude Desktop": "claude_desktop_config.json",
      Copilot: [".github/lsp.json", "github-copilot/**/mcp.json"],
      Cline: "cline_mcp_settings.json",
      "Roo Code": "settings/mcp_settings.json",
    },
  },
  {
    rule: "grants-permissions",
    why: "takes permissions, hooks or plug-ins from its folder",
    names: Object.fromEntries(
      Object.entries(FOLDERS).map(([agent, folders]) => [agent, folders.split(",").map((it) => `.${it}/**/*`)]),
    ),
    except: NOT_SETTINGS,
  },
  {
    rule: "grants-permissions",
    why: "takes permissions, hooks or plug-ins from it",
    names: {
      "Claude Code": [".claude.json{,.*}", "managed-settings{.json,.d/*}", "monitors/monitors.json"],
      Codex: ["etc/codex/", ".agents/plugins/"],
      "Gemini CLI": ["gemini-extension.json", "etc/gemini-cli/"],
      "Qwen Code": "qwen-extension.json",
      Goose: "~/.config/block/goose/config/",
      OpenCode: "{,.}opencode.json{,c}",
      Copilot: ".github/{hooks,copilot,extensions,plugin}/",
      Cline: "~/**/documents/cline/{,rules/}hooks/",
      "Roo Code": ".roomodes",
      "Kilo Code": ["kilo.json{,c}", ".kilocodemodes"],
      Continue: ".continuerc.json",
      Crush: ["{,.}crush.json", "{,.}crushrc"],
      Aider: ".aider.conf.{yml,yaml}",
      // The layouts that agents share, which also cover those that are not named here.
      "an agent": [
        `.config/{${IN_CONFIG}}/**/*`,
        "./**/.*/{,agent/}{settings,settings.local,hooks,permissions}.{json,jsonc}",
        "./**/.*/hooks/*.{json,sh,py,ps1,js,mjs,cjs}",
        ".agents/hooks/",
        "hooks/hooks.json",
        ".*-plugin/{plugin,marketplace}.json",
      ],
    },
    except: [...NOT_SETTINGS, ".{vscode,zed}/*"],
  },
  {
    rule: "grants-permissions",
    why: "keeps away from the files that it lists",
    names: { "an agent": [`.{${AGENTS},aider,ai}ignore`, ".aiexclude"] },
  },
];
