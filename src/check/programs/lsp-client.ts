import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { ResponseError } from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-protocol";
import type { CheckRequest, CheckResult, Diagnostic, FileChange } from "../port.js";
import { Unavailable } from "./child.js";
import type { LanguageServerOptions } from "./language-server.js";
import { LspConnection, uriOf } from "./lsp-connection.js";
import { LspDocuments } from "./lsp-documents.js";
import { askTsserver, offersTsserver } from "./tsserver.js";

/** Pushed diagnostics have no end marker. After this much silence, no more are awaited. */
const QUIET_MS = 500;
const POLL_MS = 25;
/** ContentModified and ServerCancelled. */
const ASK_AGAIN = [-32801, -32802];

/** Collects one language server's errors. It asks where the server can answer, and otherwise listens. */
export class LspClient {
  private readonly connection: LspConnection;
  private readonly documents: LspDocuments;
  private readonly pushed = new Map<string, readonly Diagnostic[]>();
  private pushedAt = 0;
  private pushOnly = false;

  constructor(options: LanguageServerOptions, cwd: string) {
    this.connection = new LspConnection(options, cwd, ({ uri, version, diagnostics }) => {
      const path = pathOf(uri);
      if (path === undefined) return;
      if (typeof version === "number" && version < (this.documents.open.get(path)?.version ?? 0)) return;
      this.pushed.set(path, errorsOf(path, diagnostics));
      this.pushedAt = performance.now();
    });
    this.documents = new LspDocuments(this.connection, options.languageId, (path) => this.pushed.delete(path));
  }

  changed(changes: readonly FileChange[]): void {
    for (const change of changes) this.documents.changes.push(change);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  async check(request: CheckRequest): Promise<CheckResult> {
    const { connection } = this;
    const { signal } = request;
    const { capabilities } = await connection.ready;
    await this.documents.synchronise(request, { reopen: this.pushOnly });
    const paths = [...this.documents.open.keys()];
    if (offersTsserver(capabilities)) return { status: "ok", diagnostics: await askTsserver(connection, paths) };

    // Some checks start only on a save, such as rust-analyzer's `cargo check`.
    const saves = typeof capabilities.textDocumentSync === "object" && capabilities.textDocumentSync.save;
    const savedAt = saves ? await this.save(request, typeof saves === "object" && saves.includeText === true) : 0;
    if (this.pushOnly) return this.listen(paths, signal);

    // An answer from a server that is still loading is empty. So one that overlaps work is asked for again, until it
    // stays the same: the work may be the pull's own.
    for (let previous: Diagnostic[] | undefined; ;) {
      await this.until(() => connection.work.size === 0, signal);
      const askedAt = performance.now();
      const pulled = await this.pull(paths, capabilities.diagnosticProvider !== undefined, signal);
      this.pushOnly = pulled === undefined;
      if (!pulled) return this.listen(paths, signal);
      // The work that a save starts is announced a moment later.
      if (savedAt > 0 || connection.workChangedAt >= askedAt)
        await this.until(() => this.isQuietSince(savedAt), signal);
      if (connection.workChangedAt < askedAt || isDeepStrictEqual(pulled, previous))
        return { status: "ok", diagnostics: distinct([...pulled, ...[...this.pushed.values()].flat()]) };
      previous = pulled;
    }
  }

  private async save({ files }: CheckRequest, withText: boolean): Promise<number> {
    for (const { path, text } of files)
      await this.connection.notify("textDocument/didSave", {
        textDocument: { uri: uriOf(path) },
        ...(withText && { text }),
      });
    return performance.now();
  }

  /** Undefined if the server only pushes. Some answer a pull without having promised to, so it is always tried. */
  private async pull(paths: string[], promised: boolean, signal: AbortSignal): Promise<Diagnostic[] | undefined> {
    const errors = new Map<string, Diagnostic[]>();
    try {
      for (const path of paths) {
        const report = await this.pullOne(path, signal);
        if (report?.kind !== "full") throw new ResponseError(0, "the server gave no report");
        for (const [uri, related] of Object.entries(report.relatedDocuments ?? {})) {
          const other = pathOf(uri);
          if (other !== undefined && related.kind === "full") errors.set(other, errorsOf(other, related.items));
        }
        errors.set(path, errorsOf(path, report.items));
      }
      return [...errors.values()].flat();
    } catch (error) {
      if (error instanceof ResponseError && !promised && errors.size === 0) return undefined;
      throw error;
    }
  }

  private async pullOne(path: string, signal: AbortSignal): Promise<lsp.DocumentDiagnosticReport | null> {
    for (;;) {
      signal.throwIfAborted();
      try {
        return await this.connection.request("textDocument/diagnostic", { textDocument: { uri: uriOf(path) } });
      } catch (error) {
        if (!(error instanceof ResponseError && ASK_AGAIN.includes(error.code))) throw error;
        await sleep(POLL_MS);
      }
    }
  }

  /** Waits for a push about each document. Only the end of the server's work, after its last push, confirms them. */
  private async listen(paths: string[], signal: AbortSignal): Promise<CheckResult> {
    await this.until(() => paths.every((path) => this.pushed.has(path)) && this.isQuietSince(this.pushedAt), signal);
    const status = this.connection.workChangedAt > this.pushedAt ? "ok" : "unconfirmed";
    return { status, diagnostics: [...this.pushed.values()].flat() };
  }

  private isQuietSince(time: number): boolean {
    const { work, workChangedAt } = this.connection;
    return work.size === 0 && performance.now() - Math.max(time, workChangedAt) >= QUIET_MS;
  }

  /** It has no limit of its own: the caller's timeout aborts `signal`. */
  private async until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    while (!condition()) {
      if (this.connection.gone) throw new Unavailable("the server ended before it answered");
      await sleep(POLL_MS, undefined, { signal });
    }
  }
}

/** A server may push the same error that it gives when asked. */
const distinct = (errors: readonly Diagnostic[]): Diagnostic[] => [
  ...new Map(errors.map((error) => [JSON.stringify(error), error])).values(),
];

/** Servers spell a URI in their own ways, so documents are known by path. */
function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri).replace(/^[a-z]:/, (drive) => drive.toUpperCase());
  } catch {
    return undefined;
  }
}

function errorsOf(path: string, items: readonly lsp.Diagnostic[]): Diagnostic[] {
  return items
    .filter(({ severity }) => (severity ?? 1) === 1)
    .map(({ range: { start }, message, code }) => ({
      path,
      line: start.line + 1,
      column: start.character + 1,
      message: typeof message === "string" ? message : message.value,
      code: code?.toString(),
    }));
}
