import { join } from "node:path";
import { ownFile, type Setup, type Site } from "./setup.js";

/** An extension replaces the built-in tools. */
export function pi(site: Site): Setup {
  const { project, home, env } = site;
  const directory = project ? join(project, ".pi") : env.PI_CODING_AGENT_DIR || join(home, ".pi/agent");
  const extension = `import { patchgateExtension } from ${JSON.stringify(site.specifierOf("pi"))};

export default (pi) => patchgateExtension(pi);
`;
  return {
    title: "pi",
    files: [ownFile(join(directory, "extensions/patchgate.js"), "//", extension)],
    steps: project ? ["Trust this project when pi asks. Until then, pi edits with its own tools."] : [],
  };
}
