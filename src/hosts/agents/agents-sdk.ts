// OpenAI's Agents SDK. Its types are restated as far as they are used, so that ours resolve without it.
import { formatOutcome } from "../../index.js";
import { parseArguments, parseFileOperation, patchInArguments } from "./calls.js";
import { type AdapterOptions, type Call, Gate, type Question, type Target } from "./gate.js";
import { type argumentSchema, functionDefinition, TOOL_NAME } from "./tool-text.js";

interface RunContext {
  isToolApproved(call: { toolName: string; callId: string }): boolean | undefined;
}

type Edit = (
  operation: object,
  context?: { readonly runContext: RunContext },
) => Promise<{ status: "completed" | "failed"; output: string }>;

interface Approvals {
  readonly name: string;
  needsApproval(runContext: RunContext, input: unknown, callId?: string): Promise<boolean>;
  /** What to show the person for an item of `result.interruptions`, or for the one that `onApproval` gets. */
  question(item: { readonly rawItem: object }): Question | undefined;
}

export interface PatchEditor extends Approvals {
  readonly editor: { readonly createFile: Edit; readonly updateFile: Edit; readonly deleteFile: Edit };
}

export interface PatchFunction extends Approvals {
  readonly description: string;
  readonly parameters: ReturnType<typeof argumentSchema>;
  readonly strict: true;
  execute(input: unknown, runContext?: RunContext, details?: { readonly signal?: AbortSignal }): Promise<string>;
}

/** The options for the SDK's `applyPatchTool`. Each call is one file, and a transaction of its own. */
export function patchEditor(target: Target = {}, options: AdapterOptions = {}): PatchEditor {
  const gate = new Gate(target, options);
  const edit: Edit = async (operation, context) => {
    const outcome = await gate.run(fileCall(operation), approvedIn(context?.runContext));
    return { status: outcome.status === "applied" ? "completed" : "failed", output: formatOutcome(outcome) };
  };
  return { ...approvals(gate, fileCall), editor: { createFile: edit, updateFile: edit, deleteFile: edit } };
}

/** The options for the SDK's `tool`. Each call is a whole patch, so several files can be one transaction. */
export function patchFunction(target: Target = {}, options: AdapterOptions = {}): PatchFunction {
  const gate = new Gate(target, options);
  return {
    ...functionDefinition(),
    ...approvals(gate, functionCall),
    strict: true,
    execute: async (input, runContext, details) =>
      formatOutcome(await gate.run(functionCall(input), approvedIn(runContext), details?.signal)),
  };
}

// An editor is not told a call's id, so a call is known by what it says.
function fileCall(operation: unknown): Call {
  const parsed = parseFileOperation(operation);
  return { identity: [parsed], patch: parsed.ok ? { ok: true, value: { operations: [parsed.value] } } : parsed };
}

const functionCall = (input: unknown): Call => ({ identity: [input], patch: patchInArguments(input) });

const approvedIn = (runContext: RunContext | undefined) => (callId: string) =>
  runContext?.isToolApproved({ toolName: TOOL_NAME, callId }) === true;

function approvals(gate: Gate, callOf: (input: unknown) => Call): Approvals {
  return {
    name: TOOL_NAME,
    needsApproval: async (_runContext, input, callId) => callId !== undefined && gate.review(callOf(input), callId),
    question({ rawItem }) {
      if ("operation" in rawItem) return gate.question(callOf(rawItem.operation));
      const isOurs = "name" in rawItem && rawItem.name === TOOL_NAME && "arguments" in rawItem;
      return isOurs ? gate.question(callOf(parseArguments(rawItem.arguments))) : undefined;
    },
  };
}
