// OpenAI's Responses API, for a hand-written loop.
import { type CallOptions, formatOutcome, type Outcome, type Patch, type Problem, type Result } from "../../index.js";
import { parseArguments, parseFileOperation, patchInArguments, refusal } from "./calls.js";
import { sessionOf, type Target } from "./gate.js";
import { LARK_GRAMMAR } from "./lark.generated.js";
import { functionDefinition, INSTRUCTIONS, TOOL_NAME } from "./tool-text.js";

/** The tool that OpenAI's models are trained on: one call for each file. */
export const builtInTool = { type: "apply_patch" } as const;

/** A whole patch as raw text, held to a grammar. */
export const customTool = {
  type: "custom",
  name: TOOL_NAME,
  description: INSTRUCTIONS,
  format: { type: "grammar", syntax: "lark", definition: LARK_GRAMMAR },
} as const;

/** A whole patch in a JSON argument. */
export const functionTool = { type: "function", ...functionDefinition(), strict: true } as const;

export interface ModelResponse {
  readonly status?: string | undefined;
  readonly output: readonly { readonly type: string }[];
}

export type CallOutput =
  | { type: "apply_patch_call_output"; call_id: string; status: "completed" | "failed"; output: string }
  | { type: "custom_tool_call_output"; call_id: string; output: string }
  | { type: "function_call_output"; call_id: string; output: string };

export interface AnswerOptions extends Pick<CallOptions, "signal" | "onProgress"> {
  /** The namespace in which you declared the tool, if any. An apply_patch of any other is not ours. */
  readonly namespace?: string | undefined;
}

export interface Answers {
  /** Input items for the next request: one for each patch call, in order. */
  readonly outputs: CallOutput[];
  /** One for each transaction. */
  readonly outcomes: Outcome[];
}

interface PatchCall {
  readonly type: "apply_patch_call" | "custom_tool_call" | "function_call";
  readonly call_id: string;
  readonly status?: string;
  readonly caller?: unknown;
  readonly operation?: { readonly path?: unknown };
  readonly input?: unknown;
  readonly arguments?: string;
}

const CUT_OFF: Problem = {
  code: "cut-off",
  message: "the response ended before its calls were complete",
  help: "send all of them again",
};

/**
 * Applies a response's patch calls, and leaves calls of other tools to you.
 * The calls of the built-in tool are one transaction, and so is each whole patch.
 */
export async function answerPatchCalls(
  response: ModelResponse,
  target: Target = {},
  { signal, onProgress, namespace }: AnswerOptions = {},
): Promise<Answers> {
  const session = sessionOf(target);
  const calls = response.output.filter((item) => isPatchCall(item, namespace));
  const batch = calls.filter(({ type }) => type === "apply_patch_call");
  const answers: Answers = { outputs: [], outcomes: [] };

  async function apply(patch: Result<Patch | string>): Promise<Outcome> {
    const outcome = patch.ok ? await session.apply(patch.value, { signal, onProgress }) : refusal(patch.problems);
    answers.outcomes.push(outcome);
    return outcome;
  }

  let answerInBatch: ((call: PatchCall) => CallOutput) | undefined;
  for (const call of calls) {
    const { type, call_id, caller } = call;
    let output: CallOutput;
    if (type === "apply_patch_call") {
      answerInBatch ??= batchAnswers(batch, await apply(patchInBatch(batch, response)));
      output = answerInBatch(call);
    } else {
      output = { type: `${type}_output`, call_id, output: formatOutcome(await apply(patchInCall(call))) };
    }
    answers.outputs.push(caller ? Object.assign(output, { caller }) : output);
  }
  return answers;
}

function isPatchCall(item: ModelResponse["output"][number], namespace: string | undefined): item is PatchCall {
  if (item.type === "apply_patch_call") return true;
  const isNamedCall = item.type === "custom_tool_call" || item.type === "function_call";
  const itsNamespace = ("namespace" in item && item.namespace) || undefined;
  return isNamedCall && "name" in item && item.name === TOOL_NAME && itsNamespace === namespace;
}

function patchInCall(call: PatchCall): Result<string> {
  return patchInArguments(call.type === "custom_tool_call" ? { patch: call.input } : parseArguments(call.arguments));
}

function patchInBatch(batch: readonly PatchCall[], response: ModelResponse): Result<Patch> {
  // These diffs have no End Patch, so only a status can tell half a file from a whole one.
  if ([response, ...batch].some(({ status }) => (status ?? "completed") !== "completed"))
    return { ok: false, problems: [CUT_OFF] };
  const parsed = batch.map(({ operation }) => parseFileOperation(operation));
  const problems = parsed.flatMap((it) => (it.ok ? [] : it.problems));
  if (problems.length > 0) return { ok: false, problems };
  return { ok: true, value: { operations: parsed.flatMap((it) => (it.ok ? [it.value] : [])) } };
}

/** The report is given once: to the first call that it faults, or else to the first call. */
function batchAnswers(batch: readonly PatchCall[], outcome: Outcome): (call: PatchCall) => CallOutput {
  const faulted = new Set<unknown>(outcome.problems.map(({ path }) => path));
  const reported = batch.find(({ operation }) => faulted.has(operation?.path)) ?? batch[0];
  const applied = outcome.status === "applied";
  const brief = applied
    ? "Applied, with the other calls of this response."
    : `This response's calls are one transaction, and it failed: see call ${reported?.call_id}. A retry must repeat this call.`;
  return (call) => ({
    type: "apply_patch_call_output",
    call_id: call.call_id,
    status: applied ? "completed" : "failed",
    output: call === reported ? formatOutcome(outcome) : brief,
  });
}
