export default {
  offline: ({ url }) => ({
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "none", GEMINI_CLI_TRUST_WORKSPACE: "true" },
    files: {
      ".gemini/settings.json": {
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      },
    },
  }),
  headless: (flags) => ["gemini", "-m", "gemini-2.5-pro", "-p", "go", ...flags],
  interactive: (flags) => ["gemini", "-m", "gemini-2.5-pro", "-i", "go", ...flags],
  editing: ["--approval-mode", "auto_edit"],
  readOnly: ["--approval-mode", "plan"],

  patch: (patch) => ({ name: "mcp_patchgate_apply_patch", input: { patch } }),
  writers: (file_path) => [
    { name: "mcp_patchgate_edit", input: { file_path, content: "x\n" } },
    { name: "write_file", input: { file_path, content: "x\n" } },
    { name: "replace", input: { file_path, old_string: "", new_string: "x\n", instruction: "Create it." } },
  ],
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  shellFlags: ["--approval-mode", "yolo"],
  // It has no elicitation. The person reads the tool's result, and approves in another terminal.
  dialog: { shows: /--approve/ },
};
