import type { CallToolResult, InputRequiredResult, ServerContext } from "@modelcontextprotocol/server";
import {
  formatOutcome,
  type Outcome,
  outcomeOfError,
  type PrepareOptions,
  type Progress,
  type Proposal,
  VERSION,
} from "../../index.js";
import { questionText, unknownApproval, Waiting } from "../agents/asks.js";
import { howToOverwrite, inToolsWords } from "../agents/edit-tool.js";
import { ClientCall } from "./client.js";
import type { Editor } from "./editor.js";
import { fromJsonSchema, inputRequired, McpServer } from "./mcp-sdk.js";
import type { Service } from "./service.js";
import {
  approvalForm,
  type CommonArguments,
  type EditArguments,
  editsOf,
  SERVER_INSTRUCTIONS,
  TOOLS,
  unknownArguments,
} from "./tools.js";

const ANNOTATIONS = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false };
const CANNOT_ASK = "this MCP client cannot ask the user";
const NO_ANSWER = "nobody was asked, or the question was closed without an answer";
const EDIT_FIELDS = { replaceAll: "replace_all" };
const PROGRESS_EVERY_MS = 100;

type Prepare = (editor: Editor, options: PrepareOptions) => Promise<Proposal>;

export function createServer(service: Service): McpServer {
  const server = new McpServer({ name: "patchgate", version: VERSION }, { instructions: SERVER_INSTRUCTIONS });
  /** The open questions, by a token that cannot be guessed and is good for one answer. */
  const asked = new Waiting<Proposal>();

  /** After `inputRequired` the SDK runs a call again from the top, with the client's roots or the person's answer. */
  async function handle(
    { mcpReq }: ServerContext,
    client: ClientCall,
    args: CommonArguments,
    prepare: Prepare,
  ): Promise<Outcome | InputRequiredResult> {
    const call = { signal: mcpReq.signal, onProgress: progressReporter(mcpReq) };
    const token = mcpReq.requestState<string>();
    if (token !== undefined) {
      const proposal = asked.get(token);
      asked.delete(token);
      if (!proposal) return unknownApproval();
      return explainAsk(await service.commit(proposal, { ...call, consent: client.answer }), NO_ANSWER);
    }

    // -C is the person's own word on where the server works.
    const roots = service.options.cwd === undefined ? await client.roots() : [];
    if (!roots) return inputRequired({ inputRequests: { roots: inputRequired.listRoots() } });
    const dryRun = service.options.dryRun || args.dryRun;
    const { editor, base } = service.placeOf(roots, client.isReadOnly, args.worktree);
    const proposal = await prepare(editor, { base, dryRun, onProgress: call.onProgress });
    const asks = proposal.decision === "ask" && client.canAsk && !dryRun && !service.options.yes;
    const request = asks ? await proposal.request() : undefined;
    if (!request) {
      const outcome = await service.commit(proposal, { ...call, replan: true });
      return explainAsk(outcome, client.canAsk ? NO_ANSWER : CANNOT_ASK);
    }

    const requestState = crypto.randomUUID();
    asked.set(requestState, proposal);
    const approval = inputRequired.elicit({
      message: questionText(request, client.diffLines),
      requestedSchema: approvalForm(service.options.history ? request.planId : undefined),
    });
    return inputRequired({ inputRequests: { approval }, requestState });
  }

  function register<Args extends CommonArguments>(name: keyof typeof TOOLS, prepareFor: (args: Args) => Prepare): void {
    const { arguments: schema, ...text } = TOOLS[name];
    const standard = fromJsonSchema<Args>(schema)["~standard"];
    const validate = (args: unknown) => {
      const message = unknownArguments(name, args);
      return message ? { issues: [{ message }] } : standard.validate(args);
    };
    const definition = {
      ...text,
      inputSchema: { "~standard": { ...standard, validate } },
      annotations: ANNOTATIONS,
      // Otherwise Claude Code shows the model only the name, until it searches for the tool.
      _meta: { "anthropic/alwaysLoad": true },
    };
    server.registerTool(name, definition, async (args: Args, context: ServerContext) => {
      const client = new ClientCall(server.server, context.mcpReq);
      const result = await service.inTurn(() => handle(context, client, args, prepareFor(args))).catch(outcomeOfError);
      if ("resultType" in result) return result;
      return resultOf(name === "edit" ? inToolsWords(result, EDIT_FIELDS) : result, client);
    });
  }

  register<CommonArguments & { patch: string }>(
    "apply_patch",
    (args) => (editor, call) => editor.prepare(args.patch, call),
  );
  register<EditArguments>(
    "edit",
    (args) => (editor, call) =>
      editor.prepare(editsOf(args, call.base ?? editor.options.cwd), { ...call, howToOverwrite }),
  );
  register("undo", () => (editor, call) => editor.prepareUndo(call));
  return server;
}

/** The outcome goes in `_meta`, since hosts show the model `structuredContent` in place of the text. */
function resultOf(outcome: Outcome, client: ClientCall): CallToolResult {
  return {
    content: [{ type: "text", text: formatOutcome(outcome) }],
    isError: client.showsErrors && outcome.status !== "applied" && outcome.status !== "previewed",
    _meta: { "patchgate/outcome": outcome },
  };
}

function explainAsk(outcome: Outcome, why: string): Outcome {
  if (outcome.status !== "ask") return outcome;
  return { ...outcome, problems: outcome.problems.map((it) => ({ ...it, message: `${it.message}, but ${why}` })) };
}

/** Planning is the first half, and writing the second. The protocol wants a rising number, even if a plan is redone. */
function progressReporter(request: ServerContext["mcpReq"]): PrepareOptions["onProgress"] {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let last = { progress: -1, stage: "", time: 0 };
  return ({ stage, done, total }: Progress) => {
    const progress = (stage === "plan" ? 0 : 50) + Math.floor((50 * done) / Math.max(total, 1));
    const time = Date.now();
    if (progress <= last.progress || (stage === last.stage && time < last.time + PROGRESS_EVERY_MS)) return;
    last = { progress, stage, time };
    const params = { progressToken, progress, total: 100, message: `${stage} ${done}/${total}` };
    // A client that has gone away must not stop a commit.
    request.notify({ method: "notifications/progress", params }).catch(() => {});
  };
}
