import { extname } from "node:path";
import { disk } from "../../fs/disk.js";
import { readContent } from "../../plan/content.js";
import { checkedFile, MAX_CHECKED_BYTES } from "../files.js";
import type { CheckRequest, FileChange } from "../port.js";
import { type LspConnection, uriOf } from "./lsp-connection.js";

/** How many files of earlier patches stay open, so that a patch which breaks one of them hears of it. */
const MAX_EARLIER_FILES = 50;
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

/** Keeps one server's documents in step with the files. */
export class LspDocuments {
  /** By path, the most recently patched last. */
  readonly open = new Map<string, { text: string; version: number }>();
  /** What has changed on the disk since the server was last told. */
  readonly changes: FileChange[] = [];
  private version = 0;

  constructor(
    private readonly connection: LspConnection,
    private readonly languageId: string | undefined,
    /** Called when all that the server has said about a document goes out of date. */
    private readonly onOutdated: (path: string) => void,
  ) {}

  /** With `reopen`, all are closed first: a server may push nothing when its answer stays the same, but does on opening. */
  async synchronise({ files, signal }: CheckRequest, { reopen }: { reopen: boolean }): Promise<void> {
    const texts = await this.wanted(files);
    // A check that was given up must not send its old texts in the midst of the next.
    const notify = (method: string, params: object) => {
      signal.throwIfAborted();
      return this.connection.notify(method, params);
    };
    for (const path of [...this.open.keys()].filter((path) => reopen || !texts.has(path))) {
      await notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
      this.open.delete(path);
      this.onOutdated(path);
    }
    // The empty list that it pushes for a closed document is no verdict. Any answer to this comes after that list.
    if (reopen) await this.connection.request("$/patchgate/flush").catch(() => {});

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
      this.onOutdated(path);
      const textDocument = { uri: uriOf(path), version };
      if (known) await notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
      else
        await notify("textDocument/didOpen", {
          textDocument: { ...textDocument, text, languageId: this.languageOf(path) },
        });
    }
  }

  /** The texts to have open. An open document hides the disk from the server, so earlier ones are read again. */
  private async wanted(files: CheckRequest["files"]): Promise<Map<string, string>> {
    const given = new Map(files.map(({ path, text }) => [path, text]));
    const earlier = new Map<string, string>();
    for (const path of [...this.open.keys()].filter((path) => !given.has(path)).slice(-MAX_EARLIER_FILES)) {
      const entry = await disk.stat(path);
      const content = entry && (await readContent(disk, path, entry, MAX_CHECKED_BYTES));
      if (content?.kind === "file") earlier.set(path, checkedFile(path, content.bytes).text);
    }
    return new Map([...earlier, ...given]);
  }

  private languageOf(path: string): string {
    const extension = extname(path).slice(1).toLowerCase();
    return this.languageId ?? Object.keys(LANGUAGES).find((id) => LANGUAGES[id]?.includes(extension)) ?? extension;
  }
}
