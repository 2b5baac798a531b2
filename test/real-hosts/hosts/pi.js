// --approve trusts the project's own extensions, as the person would when asked.
const PI = ["pi", "--provider", "scripted", "--model", "scripted", "--approve"];

export default {
  offline: ({ url }) => ({
    env: { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" },
    files: {
      ".pi/agent/models.json": {
        providers: {
          scripted: { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "none", models: [{ id: "scripted" }] },
        },
      },
    },
  }),
  headless: (flags) => [...PI, ...flags, "-p", "go"],
  interactive: (flags) => [...PI, ...flags, "go"],
  editing: [],
  // pi has no plan mode. Its plan-mode extensions turn off these two tools, and leave others on.
  readOnly: ["--exclude-tools", "edit,write"],

  patch: (patch) => ({ name: "apply_patch", input: { patch } }),
  writers: (path) => [
    { name: "write", input: { path, content: "x\n" } },
    { name: "edit", input: { path, edits: [{ oldText: "", newText: "x\n" }] } },
  ],
  shell: (command) => ({ name: "bash", input: { command } }),
  dialog: { shows: /Show the whole diff/, approve: ["Down", "Enter"] },
};
