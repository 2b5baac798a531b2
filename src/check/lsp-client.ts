import { extname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ResponseError } from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-protocol";
import { disk } from "../fs/disk.js";
import { readContent } from "../plan/content.js";
import { Unavailable } from "./child.js";
import { checkedFile, MOST_CHECKED_BYTES } from "./files.js";
import type { LanguageServerOptions } from "./language-server.js";
import { LspConnection, uriOf } from "./lsp-connection.js";
import type { CheckRequest, CheckResult, Diagnostic, FileChange } from "./port.js";

/** How many files of earlier patches stay open, so that a patch which breaks one of them hears of it. */
const MOST_EARLIER_FILES = 50;
/** Pushed diagnostics have no end marker, so this much silence after them stands for one. */
const QUIET_MS = 500;
const POLL_MS = 25;
/** ContentModified and ServerCancelled. */
const ASK_AGAIN = [-32801, -32802];
const CHANGE_TYPES = { added: 1, changed: 2, deleted: 3 } as const;

/** The languages whose id is not their extension. */
const LANGUAGES: Readonly<Record<string, readonly string[]>> = {
  typescript: ["ts", "mts", "cts"],
  typescriptreact: ["tsx"],
  javascript: ["js", "mjs", "cjs"],
  javascriptreact: ["jsx"],
  python: ["py", "pyi", "pyw"],
  rust: ["rs"],
  ruby: ["rb"],
  c: ["h"],
  cpp: ["cc", "cxx", "hpp"],
  csharp: ["cs"],
  kotlin: ["kt"],
  shellscript: ["sh", "bash"],
  markdown: ["md"],
  yaml: ["yml"],
};

type Reports = Map<string, readonly lsp.Diagnostic[]>;

/** Keeps one server's documents in step with the files, and collects its errors. */
export class LspClient {
  private readonly connection: LspConnection;
  /** The open documents by path, the most recently patched last. */
  private readonly open = new Map<string, { text: string; version: number }>();
  private readonly pushed: Reports = new Map();
  private readonly changes: FileChange[] = [];
  private lastPush = 0;
  private version = 0;
  private pushOnly = false;

  constructor(
    private readonly options: LanguageServerOptions,
    cwd: string,
  ) {
    this.connection = new LspConnection(options, cwd, ({ uri, version, diagnostics }) => {
      const path = pathOf(uri);
      if (path === undefined || (typeof version === "number" && version < (this.open.get(path)?.version ?? 0))) return;
      this.pushed.set(path, diagnostics);
      this.lastPush = performance.now();
    });
  }

  changed(changes: readonly FileChange[]): void {
    for (const change of changes) this.changes.push(change);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  async check({ files, signal }: CheckRequest): Promise<CheckResult> {
    const { capabilities } = await this.connection.ready;
    const texts = await this.wanted(files);
    await this.synchronise(texts, signal);
    const pulled = this.pushOnly ? undefined : await this.pull(capabilities.diagnosticProvider !== undefined, signal);
    this.pushOnly = pulled === undefined;
    if (this.pushOnly) await this.awaitPushes(signal);
    const reports: Reports = new Map([...this.pushed, ...(pulled ?? [])]);
    return { status: "ok", diagnostics: [...reports].flatMap(([path, items]) => errorsOf(path, items)) };
  }

  /** The texts to have open. An open document hides the disk from the server, so earlier ones are read again. */
  private async wanted(files: CheckRequest["files"]): Promise<Map<string, string>> {
    const given = new Map(files.map(({ path, text }) => [path, text]));
    const earlier = new Map<string, string>();
    for (const path of [...this.open.keys()].filter((path) => !given.has(path)).slice(-MOST_EARLIER_FILES)) {
      const entry = await disk.stat(path);
      const content = entry && (await readContent(disk, path, entry, MOST_CHECKED_BYTES));
      if (content?.kind === "file") earlier.set(path, checkedFile(path, content.bytes).text);
    }
    return new Map([...earlier, ...given]);
  }

  private async synchronise(texts: ReadonlyMap<string, string>, signal: AbortSignal): Promise<void> {
    // A check that was given up must not send its old texts in the midst of the next.
    const notify = (method: string, params: object) => {
      signal.throwIfAborted();
      return this.connection.notify(method, params);
    };
    // A server may push nothing when its answer stays the same, but it does push for a document that was just opened.
    for (const path of [...this.open.keys()].filter((path) => this.pushOnly || !texts.has(path))) {
      await notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
      this.open.delete(path);
      this.pushed.delete(path);
    }
    // The empty list that it pushes for a closed document is no verdict. Any answer to this comes after that list.
    if (this.pushOnly) await this.connection.request("$/patchgate/flush").catch(() => {});

    signal.throwIfAborted();
    const changes = this.changes.splice(0).map(({ path, type }) => ({ uri: uriOf(path), type: CHANGE_TYPES[type] }));
    if (changes.length > 0) await notify("workspace/didChangeWatchedFiles", { changes });

    for (const [path, text] of texts) {
      signal.throwIfAborted();
      const known = this.open.get(path);
      const version = known?.text === text ? known.version : ++this.version;
      this.open.delete(path);
      this.open.set(path, { text, version });
      if (known?.text === text) continue;
      this.pushed.delete(path);
      const uri = uriOf(path);
      if (known) await notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
      else
        await notify("textDocument/didOpen", {
          textDocument: { uri, version, text, languageId: this.languageOf(path) },
        });
    }
  }

  /** Undefined if the server only pushes. Some answer a pull without having promised to, so it is always tried. */
  private async pull(promised: boolean, signal: AbortSignal): Promise<Reports | undefined> {
    const reports: Reports = new Map();
    try {
      for (const path of [...this.open.keys()]) {
        const report = await this.pullOne(path, signal);
        if (report?.kind !== "full") throw new ResponseError(0, "the server gave no report");
        for (const [uri, related] of Object.entries(report.relatedDocuments ?? {})) {
          const other = pathOf(uri);
          if (other !== undefined && related.kind === "full") reports.set(other, related.items);
        }
        reports.set(path, report.items);
      }
      return reports;
    } catch (error) {
      if (error instanceof ResponseError && !promised && reports.size === 0) return undefined;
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

  /** Silence about a document is never taken for clean: this waits until the caller gives up. */
  private async awaitPushes(signal: AbortSignal): Promise<void> {
    const heard = () => [...this.open.keys()].every((path) => this.pushed.has(path));
    while (!heard() || performance.now() - this.lastPush < QUIET_MS) {
      if (this.connection.gone) throw new Unavailable("the server ended before it answered");
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  private languageOf(path: string): string {
    const extension = extname(path).slice(1).toLowerCase();
    return (
      this.options.languageId ?? Object.keys(LANGUAGES).find((id) => LANGUAGES[id]?.includes(extension)) ?? extension
    );
  }
}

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
