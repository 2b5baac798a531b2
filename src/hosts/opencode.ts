// A plug-in for OpenCode. Its types are restated as far as they are used, so that ours resolve without it.
import type { Answer, Outcome, PatchInput, Proposal } from "../index.js";
import { questionText } from "./agents/asks.js";
import {
  FIELDS,
  REPLACE_DESCRIPTION,
  type ReplaceFlags,
  replaceEdit,
  WRITE_DESCRIPTION,
  type WriteFlags,
  writeEdits,
} from "./agents/edit-tool.js";
import { PluginEditor } from "./agents/plugin.js";
import { APPROVAL_COMMAND, ONLY_THE_PERSON_APPROVES, runsCommand } from "./agents/shell-guard.js";
import { argumentSchema, INSTRUCTIONS } from "./agents/tool-text.js";

interface ToolContext {
  readonly abort: AbortSignal;
  /** Resolves if OpenCode's rules or the person allow it, and throws otherwise. */
  ask(request: { permission: string; patterns: string[]; always: string[]; metadata: object }): Promise<void>;
}

type Permissions = Record<string, unknown>;

interface Config {
  permission?: Permissions;
  agent?: Record<string, { permission?: Permissions }>;
}

interface HostEvent {
  readonly type: string;
  readonly properties?: { readonly metadata?: { readonly patchgate?: string } };
}

/** OpenCode's only dialog with a diff is that of `edit`. This stands among an ask's paths, and a rule makes it ask. */
const NEEDS_APPROVAL = "<patchgate approval>";

/** Replaces apply_patch, edit and write. OpenCode offers each model the ones that it was trained on. */
export function patchgatePlugin({ directory, worktree }: { readonly directory: string; readonly worktree: string }) {
  // Outside a git repository the worktree is "/".
  const editor = new PluginEditor(worktree === "/" ? directory : worktree, {
    replaceAll: "replaceAll",
  });
  /** The tokens of the questions that OpenCode has really put. A rule can grant one without a dialog. */
  const shown = new Set<string>();

  /** OpenCode's `edit` permission, and so its plan agent, binds only a tool that asks for it. */
  async function consult(proposal: Proposal, context: ToolContext): Promise<Answer | undefined> {
    const request = proposal.decision === "ask" ? await proposal.request() : undefined;
    if (!request) {
      if (proposal.decision !== "allow") return undefined;
      const { diff = "", ...changes } = await proposal.preview();
      const patterns = pathsOf(changes);
      await context.ask({
        permission: "edit",
        patterns,
        always: ["*"],
        metadata: { filepath: patterns.join(", "), diff: asOneFile(diff) },
      });
      return undefined;
    }

    // `opencode run` answers every question itself: no, or with --auto yes.
    if (process.argv.includes("run")) return undefined;
    const token = crypto.randomUUID();
    const metadata = {
      filepath: questionText(request, 0).split("\n")[0],
      diff: asOneFile(request.fullDiff),
      patchgate: token,
    };
    try {
      await context.ask({
        permission: "edit",
        patterns: [...pathsOf(request), NEEDS_APPROVAL],
        always: [],
        metadata,
      });
      return shown.has(token) ? true : undefined;
    } catch (error) {
      if (!shown.has(token)) throw error;
      return false;
    } finally {
      shown.delete(token);
    }
  }

  const tool = <Args>(description: string, args: object, inputOf: (args: Args) => PatchInput) => ({
    description,
    args,
    execute: (given: Args, context: ToolContext) =>
      editor.apply(inputOf(given), { base: directory, signal: context.abort }, (it) => consult(it, context)),
  });

  const { path: filePath, oldText: oldString, newText: newString, replaceAll, content, overwrite, asWritten } = FIELDS;
  return {
    config: async (config: Config) => addApprovalRule(config),
    async event({ event }: { readonly event: HostEvent }) {
      const token = event.type === "permission.asked" && event.properties?.metadata?.patchgate;
      if (token) shown.add(token);
    },
    async "tool.execute.before"(
      { tool }: { readonly tool: string },
      { args }: { readonly args: { command?: string } },
    ) {
      if (tool === "bash" && runsCommand(args.command, APPROVAL_COMMAND)) throw new Error(ONLY_THE_PERSON_APPROVES);
    },
    dispose: () => editor.close(),
    tool: {
      apply_patch: tool<{ patchText: string }>(
        INSTRUCTIONS,
        { patchText: argumentSchema().properties.patch },
        (args) => args.patchText,
      ),
      edit: tool<{ filePath: string; oldString: string; newString: string } & ReplaceFlags>(
        REPLACE_DESCRIPTION,
        { filePath, oldString, newString, replaceAll, asWritten },
        (args) => [replaceEdit(args.filePath, args.oldString, args.newString, args)],
      ),
      write: tool<{ filePath: string; content: string } & WriteFlags>(
        WRITE_DESCRIPTION,
        { filePath, content, overwrite, asWritten },
        (args) => writeEdits(directory, args.filePath, args.content, args),
      ),
    },
  };
}

/** The last rule that matches wins, so ours goes last, under a key of its own. Any rule would unhide a denied tool. */
function addApprovalRule(config: Config): void {
  config.agent = { build: {}, general: {}, ...config.agent };
  for (const agent of Object.values(config.agent)) {
    if ((agent.permission?.edit ?? config.permission?.edit) === "deny") continue;
    agent.permission = { ...agent.permission, "edit*": { [NEEDS_APPROVAL]: "ask" } };
  }
}

/** The dialog draws only a diff's first file. So each file's header becomes a hunk of context in one long file. */
function asOneFile(diff: string): string {
  const hunks = diff.replace(/(?<=^|\n)diff --git [^\n]*\n(?:(?!@@ |diff --git )[^\n]*\n)*/g, (header) => {
    const lines = header.split("\n").filter((line) => line !== "" && !/^(---|\+\+\+) /.test(line));
    return `@@ -0,${lines.length} +0,${lines.length} @@\n${lines.map((line) => ` ${line}\n`).join("")}`;
  });
  return `--- a\n+++ b\n${hunks}`;
}

/** A change to folders alone names those: OpenCode grants a request that has no path, even to its plan agent. */
const pathsOf = ({
  files,
  newFolders,
  removedFolders = [],
}: Pick<Outcome, "files" | "newFolders" | "removedFolders">) => [
  ...files.flatMap(({ path, from }) => (from ? [from, path] : path)),
  ...(files.length === 0 ? [...newFolders, ...removedFolders] : []),
];
