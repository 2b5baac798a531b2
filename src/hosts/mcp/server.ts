import { randomUUID } from "node:crypto";
import type {
  CallToolResult,
  ClientCapabilities,
  InputRequiredResult,
  ServerContext,
} from "@modelcontextprotocol/server";
import type { ApplyOptions, PrepareOptions, Progress, Proposal } from "../../index.js";
import type { Outcome } from "../../report/outcome.js";
import { formatOutcome } from "../../report/text.js";
import { VERSION } from "../../version.generated.js";
import { questionText, unknownApproval, Waiting } from "../agents/asks.js";
import { INSTRUCTIONS, TOOL_NAME } from "../agents/tool-text.js";
import type { Editor } from "./editor.js";
import { CLIENT_CAPABILITIES_META_KEY, fromJsonSchema, inputRequired, inputResponse, McpServer } from "./mcp-sdk.js";
import { APPLY_ARGUMENTS, APPROVAL_FORM, OUTCOME, UNDO_ARGUMENTS } from "./schemas.js";

const ANNOTATIONS = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false };
const UNDO_DESCRIPTION =
  "Takes back your last patch, or if you have none, the workspace's last. Call it again for the one before. It refuses to discard later edits.";
const CANNOT_ASK = "this MCP client cannot ask the user: it does not support elicitation";
const PROGRESS_EVERY_MS = 100;

type Prepare = (options: PrepareOptions) => Promise<Proposal>;

export function createServer(editor: Editor): McpServer {
  const server = new McpServer({ name: "patchgate", version: VERSION });
  /** The open questions, by a token that cannot be guessed and is good for one answer. */
  const asked = new Waiting<Proposal>();

  /** A call that asks comes twice: the SDK runs it again from the top, with the person's answer. */
  async function handle(
    context: ServerContext,
    dryRun: boolean | undefined,
    prepare: Prepare,
  ): Promise<CallToolResult | InputRequiredResult> {
    const call = { signal: context.mcpReq.signal, onProgress: progressReporter(context) };
    const answered = context.mcpReq.requestState<string>();
    if (answered !== undefined) {
      const proposal = asked.get(answered);
      asked.delete(answered);
      return resultOf(
        proposal ? await editor.commit(proposal, { ...call, consent: isApproved(context) }) : unknownApproval(),
      );
    }
    const proposal = await prepare({ dryRun, onProgress: call.onProgress });
    const outcome = await editor.commit(proposal, { ...call, replan: true });
    const request = outcome.status === "ask" && canAsk(server, context) ? await proposal.request() : undefined;
    if (!request) return resultOf(withNobodyToAsk(outcome));
    const requestState = randomUUID();
    asked.set(requestState, proposal);
    const approval = inputRequired.elicit({ message: questionText(request), requestedSchema: APPROVAL_FORM });
    return inputRequired({ inputRequests: { approval }, requestState });
  }

  const common = { outputSchema: fromJsonSchema(OUTCOME), annotations: ANNOTATIONS };
  server.registerTool(
    TOOL_NAME,
    {
      ...common,
      title: "Apply a patch",
      description: INSTRUCTIONS,
      inputSchema: fromJsonSchema<{ patch: string; dryRun?: boolean }>(APPLY_ARGUMENTS),
    },
    ({ patch, dryRun }, context) =>
      editor.inTurn(() => handle(context, dryRun, (options) => editor.prepare(patch, options))),
  );
  server.registerTool(
    "undo",
    {
      ...common,
      title: "Undo the last patch",
      description: UNDO_DESCRIPTION,
      inputSchema: fromJsonSchema<{ dryRun?: boolean }>(UNDO_ARGUMENTS),
    },
    ({ dryRun }, context) => editor.inTurn(() => handle(context, dryRun, (options) => editor.prepareUndo(options))),
  );
  return server;
}

function resultOf(outcome: Outcome): CallToolResult {
  return {
    content: [{ type: "text", text: formatOutcome(outcome) }],
    structuredContent: { ...outcome },
    isError: outcome.status !== "applied" && outcome.status !== "previewed",
  };
}

function isApproved({ mcpReq }: ServerContext): boolean {
  const answer = inputResponse(mcpReq.inputResponses, "approval");
  return answer.kind === "elicit" && answer.action === "accept" && answer.content?.approve === true;
}

/** The 2026 revision states capabilities in each request, and earlier ones once. With no mode named, forms are meant. */
function canAsk({ server }: McpServer, { mcpReq }: ServerContext): boolean {
  const envelope: { [CLIENT_CAPABILITIES_META_KEY]?: ClientCapabilities } | undefined = mcpReq.envelope;
  const elicitation = (envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities())?.elicitation;
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

function withNobodyToAsk(outcome: Outcome): Outcome {
  if (outcome.status !== "ask") return outcome;
  return {
    ...outcome,
    problems: outcome.problems.map((it) => ({ ...it, message: `${it.message}, but ${CANNOT_ASK}` })),
  };
}

/** Planning is the first half, and writing the second. The protocol wants a rising number, even if a plan is redone. */
function progressReporter({ mcpReq }: ServerContext): ApplyOptions["onProgress"] {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let last = { progress: -1, stage: "", time: 0 };
  return ({ stage, done, total }: Progress) => {
    const progress = (stage === "plan" ? 0 : 50) + Math.floor((50 * done) / Math.max(total, 1));
    const time = Date.now();
    if (progress <= last.progress || (stage === last.stage && time < last.time + PROGRESS_EVERY_MS)) return;
    last = { progress, stage, time };
    const params = { progressToken, progress, total: 100, message: `${stage} ${done}/${total}` };
    // A client that has gone away must not stop a commit.
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
}
