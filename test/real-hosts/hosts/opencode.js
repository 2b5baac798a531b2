export default {
  offline: ({ url }) => ({
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      npm_config_offline: "true",
    },
    files: {
      ".config/opencode/opencode.json": {
        autoupdate: false,
        share: "disabled",
        enabled_providers: ["scripted"],
        // A model's name decides its tools: apply_patch for this one, and edit and write for "other".
        model: "scripted/gpt-5.5",
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "none" },
            models: { "gpt-5.5": {}, other: {} },
          },
        },
      },
    },
  }),
  headless: (flags) => ["opencode", "run", "--title", "test", ...flags, "go"],
  interactive: (flags) => ["opencode", "--prompt", "go", ...flags],
  editing: [],
  readOnly: ["--agent", "plan"],

  patch: (patchText) => ({ name: "apply_patch", input: { patchText } }),
  writersFlags: ["-m", "scripted/other"],
  writers: (filePath) => [
    { name: "write", input: { filePath, content: "x\n" } },
    { name: "edit", input: { filePath, oldString: "", newString: "x\n" } },
  ],
  shell: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
  dialog: { shows: /Permission required/, approve: ["Enter"] },
};
