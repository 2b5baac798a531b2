import { join } from "node:path";
import { add, envelope } from "../../support/workspace.js";

const config = (url, project) => `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none", trace_exporter = "none" }
features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false, api_key_model_discovery = false }
# The scratch home may lie in /tmp, and a real one is not writable.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."${project}"]
trust_level = "trusted"
`;

const shell = (cmd) => ({ name: "exec_command", input: { cmd, login: false } });

export default {
  offline: ({ url, home, project }) => ({
    env: { CODEX_HOME: join(home, ".codex"), SCRIPTED_KEY: "none" },
    files: { ".codex/config.toml": config(url, project) },
  }),
  headless: (flags) => ["codex", "exec", ...flags, "go"],
  interactive: (flags, prompt) => ["codex", "--no-daemon", ...flags, ...prompt],
  editing: ["-s", "workspace-write"],
  readOnly: ["-s", "read-only"],

  /** The step that `install` leaves to the person. */
  async trust(machine) {
    const terminal = machine.interactive([]);
    await terminal.see(/Trust all/i);
    await terminal.press("Down", "Enter");
    await terminal.see(/Use existing model/);
    await terminal.press("Down", "Enter");
    await terminal.see(/Finished\./);
    terminal.quit();
  },

  patch: (patch) => ({ namespace: "mcp__patchgate", name: "apply_patch", input: { patch } }),
  writers(file_path) {
    const patch = envelope(add(file_path, "x"));
    return [
      { namespace: "mcp__patchgate", name: "edit", input: { file_path, content: "x\n" } },
      { name: "apply_patch", input: patch },
      shell(`apply_patch <<'EOF'\n${patch}EOF`),
      shell(`true && apply_patch <<'EOF'\n${patch}EOF`),
    ];
  },
  shell,
  dialog: { shows: /Apply this change/, approve: ["Up", "Enter"] },
};
