import {
  type ApplyOptions,
  type CommitOptions,
  createSession,
  type Outcome,
  openWorkspace,
  type PrepareOptions,
  type Proposal,
  type Session,
} from "../../index.js";
import { Queue } from "../../session/queue.js";

/** The changes that one server makes, one at a time. */
export class Editor {
  private readonly session: Session;
  private readonly queue = new Queue();
  private hasApplied = false;
  private closing = false;

  constructor(private readonly options: ApplyOptions) {
    this.session = createSession({ ...options, tracksReads: false });
    this.session.subscribe(() => {
      this.hasApplied = true;
    });
  }

  prepare(patch: string, call: PrepareOptions): Promise<Proposal> {
    return this.session.prepare(patch, this.withDryRun(call));
  }

  /** Takes back its own patches. A server that has made none turns to the history, where the last may be anyone's, so it asks. */
  async prepareUndo(call: PrepareOptions): Promise<Proposal> {
    if (this.hasApplied || !this.options.history) return this.session.prepareUndo(this.withDryRun(call));
    const { policy } = this.options;
    const rules = [...(policy?.rules ?? []), { verdict: "ask" as const, paths: ["/**"] }];
    const workspace = await openWorkspace({ ...this.options, grants: undefined, policy: { ...policy, rules } });
    return workspace.prepareUndo(this.withDryRun(call));
  }

  /** Runs one tool call after those before it. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.queue.add(work);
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
  close(): Promise<void> {
    this.closing = true;
    return this.queue.add(() => this.session.close());
  }

  private withDryRun(call: PrepareOptions): PrepareOptions {
    return { ...call, dryRun: this.options.dryRun || call.dryRun };
  }
}
