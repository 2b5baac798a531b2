// What a client says about itself and about a call. The 2026 revision states it in each request, and earlier ones once.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import type { ClientCapabilities, Implementation, McpServer, ServerContext } from "@modelcontextprotocol/server";
import type { Answer } from "../../index.js";
import { DIALOG_DIFF_LINES } from "../agents/asks.js";
import { CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY, inputResponse } from "./mcp-sdk.js";

const ROOTS_TIMEOUT_MS = 5000;

interface Envelope {
  readonly [CLIENT_CAPABILITIES_META_KEY]?: ClientCapabilities;
  readonly [CLIENT_INFO_META_KEY]?: Implementation;
}

export class ClientCall {
  private readonly envelope: Envelope | undefined;
  private readonly capabilities: ClientCapabilities | undefined;

  constructor(
    private readonly server: McpServer["server"],
    private readonly request: ServerContext["mcpReq"],
  ) {
    this.envelope = request.envelope;
    this.capabilities = this.envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
  }

  /** With no mode named, forms are meant. */
  get canAsk(): boolean {
    const elicitation = this.capabilities?.elicitation;
    return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
  }

  /** Undefined for "cancel", which a headless client sends at once, and others when the dialog is closed. */
  get answer(): Answer | undefined {
    const response = inputResponse(this.request.inputResponses, "approval");
    if (response.kind !== "elicit" || response.action === "cancel") return undefined;
    return response.action === "accept" && response.content?.approve === true;
  }

  /** Codex runs servers outside its sandbox, and states the sandbox's mode with each call. */
  get isReadOnly(): boolean {
    return Object(this.request._meta?.["x-codex-turn-metadata"]).sandbox_mode === "read-only";
  }

  /** Gemini CLI hides an `isError` result's text from the person, and gives it to the model as JSON after the whole call. */
  get showsErrors(): boolean {
    return this.name !== "gemini-cli-mcp-client";
  }

  /** Codex's dialog does not scroll, and a long message pushes the box to tick off the screen. */
  get diffLines(): number | undefined {
    return this.name === "codex-mcp-client" ? DIALOG_DIFF_LINES : undefined;
  }

  private get name(): string | undefined {
    return (this.envelope?.[CLIENT_INFO_META_KEY] ?? this.server.getClientVersion())?.name;
  }

  /** The client's local directories. Undefined if the call must first be sent back for them, as the 2026 revision has it. */
  async roots(): Promise<string[] | undefined> {
    if (!this.capabilities?.roots) return [];
    if (this.envelope?.[CLIENT_CAPABILITIES_META_KEY]) {
      if (!this.request.inputResponses) return undefined;
      const response = inputResponse(this.request.inputResponses, "roots");
      return response.kind === "roots" ? response.roots.flatMap(directoryOf) : [];
    }
    const listing = this.server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS });
    return (await listing.catch(() => ({ roots: [] }))).roots.flatMap(directoryOf);
  }
}

/** A root may also be a file, a remote place, or gone. */
function directoryOf({ uri }: { readonly uri: string }): string[] {
  try {
    const path = fs.realpathSync(fileURLToPath(uri));
    return fs.statSync(path).isDirectory() ? [path] : [];
  } catch {
    return [];
  }
}
