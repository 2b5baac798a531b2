// Vercel's AI SDK. Its types are restated as far as they are used, so that ours resolve without it.
import { formatOutcome, type Outcome } from "../index.js";
import { patchInArguments } from "./agents/calls.js";
import { type AdapterOptions, type Call, Gate, type Question, type Target } from "./agents/gate.js";
import { argumentSchema, INSTRUCTIONS } from "./agents/tool-text.js";

export type { AdapterOptions, PlanStore, Question, Target } from "./agents/gate.js";

interface Input {
  patch: string;
}

interface Part {
  readonly type: string;
  readonly toolCallId?: string;
  readonly approvalId?: string;
  readonly approved?: boolean;
}

interface CallContext {
  readonly toolCallId: string;
  readonly messages: readonly { readonly content: string | readonly Part[] }[];
  readonly abortSignal?: AbortSignal | undefined;
}

/** A Standard Schema, which the SDK takes in place of a zod one. */
interface InputSchema {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { readonly input: unknown; readonly output: Input };
    validate(value: unknown): { value: Input } | { issues: readonly { readonly message: string }[] };
    readonly jsonSchema: Record<"input" | "output", () => Record<string, unknown>>;
  };
}

export interface PatchTool {
  readonly description: string;
  readonly inputSchema: InputSchema;
  onInputAvailable(context: CallContext & { readonly input: Input }): Promise<void>;
  needsApproval(input: Input, context: CallContext): Promise<boolean>;
  /** For version 7's `toolApproval`, which takes the place of `needsApproval`: it pauses the run when the policy asks. */
  approval(input: unknown, context: CallContext): Promise<"user-approval" | "not-applicable">;
  execute(input: Input, context: CallContext): Promise<Outcome>;
  toModelOutput(result: { readonly output: Outcome }): { type: "text" | "error-text"; value: string };
  /** What to show the person for a `tool-approval-request` part. */
  question(part: { readonly toolCall: { readonly toolCallId: string; readonly input: unknown } }): Question | undefined;
}

const inputSchema: InputSchema = {
  "~standard": {
    version: 1,
    vendor: "patchgate",
    validate(value) {
      const patch = patchInArguments(value);
      return patch.ok ? { value: { patch: patch.value } } : { issues: patch.problems };
    },
    jsonSchema: { input: argumentSchema, output: argumentSchema },
  },
};

/** A tool for `generateText` and `streamText`. Each call is a whole patch, and one transaction. */
export function patchTool(target: Target = {}, options: AdapterOptions = {}): PatchTool {
  const gate = new Gate(target, options, true);
  async function needsApproval(input: unknown, context: CallContext): Promise<boolean> {
    const call = callOf(input, context);
    // The SDK asks again when it resumes, and takes a "no" then for a forged approval. `execute` judges it instead.
    return isApproved(context) || (gate.reviewed(call) ?? gate.review(call, context.toolCallId));
  }
  return {
    description: INSTRUCTIONS,
    inputSchema,
    // This runs before any way of deciding on approval, so the plan is on record whichever the application uses.
    async onInputAvailable(context) {
      await gate.review(callOf(context.input, context), context.toolCallId);
    },
    needsApproval,
    approval: async (input, context) => ((await needsApproval(input, context)) ? "user-approval" : "not-applicable"),
    execute(input, context) {
      const answered = isApproved(context);
      return gate.run({ ...callOf(input, context), answered }, () => answered, context.abortSignal);
    },
    toModelOutput: ({ output }) => ({
      type: output.status === "applied" ? "text" : "error-text",
      value: formatOutcome(output),
    }),
    question: ({ toolCall }) => gate.question(callOf(toolCall.input, toolCall)),
  };
}

function callOf(input: unknown, { toolCallId }: Pick<CallContext, "toolCallId">): Call {
  return { identity: [toolCallId, input], patch: patchInArguments(input) };
}

/** Whether the messages hold a yes to this call that has not been acted on. Some providers use a call id again. */
function isApproved({ toolCallId, messages }: CallContext): boolean {
  let approvalId: string | undefined;
  let approved = false;
  for (const part of messages.flatMap(({ content }) => (typeof content === "string" ? [] : content))) {
    if (part.toolCallId === toolCallId) {
      approvalId = part.type === "tool-approval-request" ? part.approvalId : undefined;
      approved = false;
    } else if (part.type === "tool-approval-response" && approvalId !== undefined && part.approvalId === approvalId) {
      approved = part.approved === true;
    }
  }
  return approved;
}
