import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  createMessageConnection,
  ErrorCodes,
  type MessageConnection,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
} from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-protocol";
import { Child, Unavailable } from "./child.js";
import type { LanguageServerOptions } from "./language-server.js";

const GRACE_MS = 500;

export const uriOf = (path: string): string => pathToFileURL(path).href;

/** A server's process and its life cycle. Once it has ended, every message throws `Unavailable`. */
export class LspConnection {
  readonly ready: Promise<lsp.InitializeResult>;
  /** The work that the server has announced and not finished, by token. */
  readonly work = new Set<lsp.ProgressToken>();
  /** When it last began or finished any. */
  workChangedAt = 0;
  private readonly child: Child;
  private readonly rpc: MessageConnection;

  constructor(options: LanguageServerOptions, cwd: string, onPublish: (params: lsp.PublishDiagnosticsParams) => void) {
    this.child = new Child(options.command, cwd);
    this.child.unref();
    const { stdin, stdout, stderr } = this.child.process;
    stderr.resume();
    const reader = new StreamMessageReader(stdout);
    // Its reminder of a half-read message repeats for ever, and would keep the host alive.
    reader.partialMessageTimeout = 0;
    this.rpc = createMessageConnection(reader, new StreamMessageWriter(stdin));
    void this.child.ended.then(() => this.rpc.dispose());

    const workspaceFolders = [{ uri: uriOf(cwd), name: basename(cwd) }];
    this.rpc.onNotification("textDocument/publishDiagnostics", onPublish);
    this.rpc.onUnhandledProgress(({ token, value }) => {
      // With each pull, pyright begins untitled work that it may never end. Its answer is complete all the same.
      if (value?.kind === "begin" && value.title !== "") this.setWorking(token, true);
      else if (value?.kind === "end" && this.work.has(token)) this.setWorking(token, false);
    });
    // Between its steps of loading, rust-analyzer has no work in progress and answers with empty lists.
    this.rpc.onNotification("experimental/serverStatus", ({ quiescent }: { quiescent: boolean }) =>
      this.setWorking("serverStatus", !quiescent),
    );
    this.rpc.onRequest("workspace/configuration", ({ items }: lsp.ConfigurationParams) => items.map(() => null));
    this.rpc.onRequest("workspace/workspaceFolders", () => workspaceFolders);
    // There is no raw write, for a server either.
    this.rpc.onRequest("workspace/applyEdit", () => ({ applied: false }));
    // The rest, such as registrations and refreshes, only need an answer.
    this.rpc.onRequest(() => null);
    this.rpc.listen();

    this.ready = this.initialize({
      processId: process.pid,
      clientInfo: { name: "patchgate" },
      rootUri: uriOf(cwd),
      workspaceFolders,
      initializationOptions: options.initializationOptions,
      capabilities: {
        window: { workDoneProgress: true },
        experimental: { serverStatusNotification: true },
        workspace: {
          configuration: true,
          workspaceFolders: true,
          didChangeWatchedFiles: { dynamicRegistration: true },
        },
        textDocument: {
          synchronization: { didSave: true },
          diagnostic: { dynamicRegistration: true, relatedDocumentSupport: true },
          publishDiagnostics: { versionSupport: true },
        },
      },
    });
    this.ready.catch(() => {});
  }

  /** Throws `ResponseError` if the server answers with one. */
  request<T>(method: string, ...params: [object?]): Promise<T> {
    return this.whileAlive(() => this.rpc.sendRequest<T>(method, ...params));
  }

  notify(method: string, ...params: [object?]): Promise<void> {
    return this.whileAlive(() => this.rpc.sendNotification(method, ...params));
  }

  /** Asks it to leave, and soon after makes it. */
  async close(): Promise<void> {
    this.child.process.ref();
    this.request("shutdown")
      .then(() => this.notify("exit"))
      .catch(() => {});
    await Promise.race([this.child.ended, sleep(GRACE_MS, undefined, { ref: false })]);
    this.child.kill();
    await this.child.ended;
  }

  /** Whether the process has ended. */
  get gone(): boolean {
    return this.child.process.exitCode !== null || this.child.process.signalCode !== null;
  }

  private setWorking(token: lsp.ProgressToken, working: boolean): void {
    if (working) this.work.add(token);
    else this.work.delete(token);
    this.workChangedAt = performance.now();
  }

  private async initialize(params: lsp.InitializeParams): Promise<lsp.InitializeResult> {
    const result = await this.request<lsp.InitializeResult>("initialize", params);
    await this.notify("initialized", {});
    return result;
  }

  private async whileAlive<T>(send: () => Promise<T>): Promise<T> {
    try {
      return await send();
    } catch (error) {
      if (error instanceof ResponseError && error.code !== ErrorCodes.MessageWriteError && !this.gone) throw error;
      throw new Unavailable(await this.child.ended);
    }
  }
}
