import { join } from "node:path";
import { ownFile, type Setup, type Site } from "./setup.js";

/** A plug-in replaces the built-in tools. OpenCode goes on without one that fails to load, so this file must not fail. */
export function opencode(site: Site): Setup {
  const { project, home, env } = site;
  const directory = project
    ? join(project, ".opencode")
    : join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
  const plugin = `export const Patchgate = (host) =>
  import(${JSON.stringify(site.specifierOf("opencode"))})
    .then(({ patchgatePlugin }) => patchgatePlugin(host))
    .catch((error) => ({
      async "tool.execute.before"({ tool }) {
        if (["apply_patch", "edit", "write"].includes(tool)) throw new Error(\`patchgate did not load: \${error.message}\`);
      },
    }));
`;
  return { title: "OpenCode", files: [ownFile(join(directory, "plugins/patchgate.js"), "//", plugin)], steps: [] };
}
