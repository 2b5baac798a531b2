import { resolve } from "node:path";
import { type ApplyOptions, type CommitOptions, type Outcome, PatchError, type Proposal } from "../../index.js";
import { inTurns } from "../agents/host-session.js";
import { contains, worktreeOf } from "../agents/worktree.js";
import { Editor } from "./editor.js";

/** What outlives a call: an editor for each set of roots, the order of calls, and the shutdown. */
export class Service {
  readonly inTurn = inTurns();
  private readonly editors = new Map<string, Editor>();
  private closing = false;

  constructor(readonly options: ApplyOptions) {}

  /**
   * Where a call works. A worktree within the workspace is a workspace of its own, so that its policy's paths count from
   * it. One elsewhere only says where the call's paths count from. Throws `PatchError` if `worktree` is none.
   */
  placeOf(
    roots: readonly string[],
    readOnly: boolean,
    worktree: string | undefined,
  ): { editor: Editor; base?: string } {
    const editor = this.editorFor(roots, readOnly);
    const { cwd } = editor.options;
    const base = resolve(cwd, worktree ?? "");
    if (base === cwd) return { editor };
    if (worktreeOf(base) !== base) {
      const help = 'leave "worktree" out to work in the workspace';
      throw new PatchError({ code: "bad-option", message: `${base} is not a linked git worktree`, help });
    }
    return contains(cwd, base) ? { editor: this.editorFor([base], readOnly) } : { editor, base };
  }

  /** The workspace is where the server was started if that is within the client's roots, and otherwise the first. */
  private editorFor(roots: readonly string[], readOnly: boolean): Editor {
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
