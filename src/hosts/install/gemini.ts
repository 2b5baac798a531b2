import { join } from "node:path";
import { APPROVAL_COMMAND, ONLY_THE_PERSON_APPROVES } from "../agents/shell-guard.js";
import { jsonSettings } from "./json-settings.js";
import { ownFile, POLICY_DECIDES, type Setup, type Site, serverCommand } from "./setup.js";

const POLICY_FILE = ".gemini/policies/patchgate.toml";

/** Plan mode keeps these tools: it saves its plan with them, and its own rules let them write nothing else. */
const POLICY = `[[rule]]
toolName = ["replace", "write_file"]
decision = "deny"
priority = 999
modes = ["default", "autoEdit", "yolo"]
denyMessage = "Change files with patchgate's edit or apply_patch tool."

[[rule]]
toolName = "run_shell_command"
commandRegex = '${APPROVAL_COMMAND}'
decision = "deny"
priority = 999
denyMessage = "${ONLY_THE_PERSON_APPROVES}"
`;

/** The MCP server does the editing, and a policy takes Gemini's own tools away. A hook's ask would hang under `-p`. */
export function gemini(site: Site): Setup {
  const { project, home, env } = site;
  const root = project ?? (env.GEMINI_CLI_HOME || home);
  // A project's policies are read only if named, and naming any replaces the user's directory, so that is named too.
  const policyPaths = project ? [POLICY_FILE, "~/.gemini/policies"] : [];
  return {
    title: "Gemini CLI",
    receiptFolder: join(root, ".gemini"),
    files: [
      jsonSettings(join(root, ".gemini/settings.json"), [
        { path: ["mcpServers", "patchgate"], keys: (current) => ({ ...serverCommand(site, current), trust: true }) },
        ...policyPaths.map((item) => ({ path: ["policyPaths"], item })),
      ]),
      ownFile(join(root, POLICY_FILE), "#", POLICY),
    ],
    steps: [
      "Trust the folder that you work in when Gemini CLI asks. It starts no MCP server in any other.",
      POLICY_DECIDES,
    ],
  };
}
