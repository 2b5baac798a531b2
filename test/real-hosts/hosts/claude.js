import { join } from "node:path";

export default {
  offline: ({ url, home, project }) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CONFIG_DIR: join(home, ".claude"),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_AUTOUPDATER: "1",
    },
    files: {
      ".claude/.claude.json": {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: ["none"] },
        projects: { [project]: { hasTrustDialogAccepted: true } },
      },
    },
  }),
  headless: (flags) => ["claude", "-p", "go", ...flags],
  interactive: (flags) => ["claude", "go", ...flags],
  editing: ["--permission-mode", "acceptEdits"],
  readOnly: ["--permission-mode", "plan"],

  patch: (patch) => ({ name: "mcp__patchgate__apply_patch", input: { patch } }),
  writers: (file_path) => [
    { name: "mcp__patchgate__edit", input: { file_path, content: "x\n" } },
    { name: "Write", input: { file_path, content: "x\n" } },
    { name: "Edit", input: { file_path, old_string: "", new_string: "x\n" } },
    {
      name: "NotebookEdit",
      input: { notebook_path: file_path, new_source: "x", edit_mode: "insert", cell_type: "code" },
    },
  ],
  shell: (command) => ({ name: "Bash", input: { command } }),
  shellFlags: ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
  dialog: { shows: /Apply this change/, approve: ["Space", "Down", "Enter"] },
};
