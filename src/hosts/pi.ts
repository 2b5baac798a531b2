// An extension for pi. Its types are restated as far as they are used, so that ours resolve without it.
import { homedir } from "node:os";
import type { PatchInput, Proposal } from "../index.js";
import { DIALOG_DIFF_LINES, questionText } from "./agents/asks.js";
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
import { argumentSchema, INSTRUCTIONS, TOOL_NAME } from "./agents/tool-text.js";

interface Context {
  readonly cwd: string;
  readonly hasUI: boolean;
  readonly ui: {
    select(title: string, choices: string[], options: { signal: AbortSignal | undefined }): Promise<string | undefined>;
  };
}

export interface Pi {
  registerTool(tool: object): void;
  getActiveTools(): string[];
  on(event: "session_shutdown", handler: () => unknown): void;
  on(event: "tool_call", handler: (call: { toolName: string; input: { command?: string } }) => unknown): void;
}

interface Tool<Args> {
  readonly name: string;
  readonly description: string;
  readonly promptSnippet: string;
  readonly parameters: object;
  inputOf(args: Args, cwd: string): PatchInput;
}

/** The first is selected, so a stray Enter declines. */
const CHOICES = ["No", "Yes"];
const SHOW_ALL = "Show the whole diff";

/** Adds apply_patch, and replaces edit and write under their own names, so that `--tools` and plan modes bind them. */
export function patchgateExtension(pi: Pi): void {
  let editor: PluginEditor | undefined;
  pi.on("session_shutdown", () => editor?.close());
  pi.on("tool_call", ({ toolName, input }) =>
    toolName === "bash" && runsCommand(input.command, APPROVAL_COMMAND)
      ? { block: true, reason: ONLY_THE_PERSON_APPROVES }
      : undefined,
  );

  function register<Args>({ inputOf, ...definition }: Tool<Args>): void {
    pi.registerTool({
      ...definition,
      label: definition.name,
      async execute(_id: string, args: Args, signal: AbortSignal | undefined, _onUpdate: unknown, context: Context) {
        const active = pi.getActiveTools();
        if (definition.name === TOOL_NAME && !(active.includes("edit") && active.includes("write")))
          throw new Error("apply_patch is off while edit or write is off. No file was changed.");
        editor ??= new PluginEditor(context.cwd, { replaceAll: "replaceAll" });
        const text = await editor.apply(inputOf(args, context.cwd), { signal }, (it) => consult(it, context, signal));
        return { content: [{ type: "text", text }], details: undefined };
      },
    });
  }

  const { path, oldText, newText, replaceAll, content, overwrite, asWritten } = FIELDS;
  register<{ patch: string }>({
    name: TOOL_NAME,
    description: INSTRUCTIONS,
    promptSnippet: "Create, change, move and delete several files as one transaction",
    parameters: argumentSchema(),
    inputOf: ({ patch }) => patch,
  });
  register<{ path: string; edits: ({ oldText: string; newText: string } & ReplaceFlags)[] }>({
    name: "edit",
    description: `${REPLACE_DESCRIPTION} The edits apply in order, and all of them or none.`,
    promptSnippet: "Replace exact text in one file",
    parameters: objectOf({
      path,
      edits: { type: "array", minItems: 1, items: objectOf({ oldText, newText }, { replaceAll, asWritten }) },
    }),
    inputOf: ({ path, edits }) => edits.map((it) => replaceEdit(expandHome(path), it.oldText, it.newText, it)),
  });
  register<{ path: string; content: string } & WriteFlags>({
    name: "write",
    description: WRITE_DESCRIPTION,
    promptSnippet: "Create or rewrite a file",
    parameters: objectOf({ path, content }, { overwrite, asWritten }),
    inputOf: (args, cwd) => writeEdits(cwd, expandHome(args.path), args.content, args),
  });
}

async function consult(proposal: Proposal, { hasUI, ui }: Context, signal: AbortSignal | undefined) {
  const request = hasUI && proposal.decision === "ask" ? await proposal.request() : undefined;
  if (!request) return undefined;
  const [short, whole] = [questionText(request, DIALOG_DIFF_LINES), questionText(request)];
  let choice = short === whole ? SHOW_ALL : await ui.select(short, [...CHOICES, SHOW_ALL], { signal });
  if (choice === SHOW_ALL) choice = await ui.select(whole, CHOICES, { signal });
  return choice === undefined ? undefined : choice === "Yes";
}

/** pi's own tools take `~/`, so its models send it. */
const expandHome = (path: string): string => path.replace(/^~(?=[\\/])/, homedir);

const objectOf = (required: object, optional: object = {}) => ({
  type: "object",
  properties: { ...required, ...optional },
  required: Object.keys(required),
});
