import { isAbsolute, relative, resolve, sep } from "node:path";
import type { ApplyOptions, CommitOptions, Outcome, Proposal } from "../../index.js";
import { inTurns } from "../agents/host-session.js";
import { Editor } from "./editor.js";

/** What outlives a call: an editor for each set of roots, the order of calls, and the shutdown. */
export class Service {
  readonly inTurn = inTurns();
  private readonly editors = new Map<string, Editor>();
  private closing = false;

  constructor(readonly options: ApplyOptions) {}

  /** The workspace is where the server was started if that is within the client's roots, and otherwise the first. */
  editorFor(roots: readonly string[], readOnly: boolean): Editor {
    const key = JSON.stringify([roots, readOnly]);
    let editor = this.editors.get(key);
    if (!editor) {
      const started = resolve(this.options.cwd ?? ".");
      const cwd = roots.some((root) => contains(root, started)) ? started : (roots[0] ?? started);
      const others = roots.filter((root) => root !== cwd);
      const { policy } = this.options;
      editor = new Editor({
        ...this.options,
        cwd,
        policy: {
          ...policy,
          ...(others.length > 0 && { roots: [...(policy?.roots ?? []), ...others] }),
          ...(readOnly && { readOnly }),
        },
      });
      this.editors.set(key, editor);
    }
    return editor;
  }

  async commit(proposal: Proposal, { signal, onProgress, ...options }: CommitOptions): Promise<Outcome> {
    const controller = new AbortController();
    let writing = false;
    // The SDK aborts every call when stdin closes, which is not a wish to take a commit back.
    const cancel = () => (this.closing && writing) || controller.abort();
    if (this.closing || signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel, { once: true });
    return proposal.commit({
      ...options,
      signal: controller.signal,
      onProgress(progress) {
        writing ||= progress.stage === "write";
        onProgress?.(progress);
      },
    });
  }

  /** Cancels the calls that have not begun to write, and resolves when the one that has is finished. */
  async close(): Promise<void> {
    this.closing = true;
    await this.inTurn(() => Promise.all([...this.editors.values()].map((editor) => editor.close())));
  }
}

function contains(directory: string, path: string): boolean {
  const way = relative(directory, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
