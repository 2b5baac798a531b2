import type { Outcome } from "../../report/outcome.js";
import { Queue } from "../../session/queue.js";
import { createSession, type Session, type SessionCall } from "../../session/session.js";
import { undo } from "../../workspace/apply.js";
import type { ApplyOptions, Progress } from "../../workspace/options.js";

/** The changes that one server makes, one at a time. */
export class Editor {
  private readonly session: Session;
  private readonly queue = new Queue();
  private hasApplied = false;
  private closing = false;

  constructor(private readonly options: ApplyOptions) {
    this.session = createSession({ ...options, tracksReads: false });
  }

  apply(patch: string, call: SessionCall): Promise<Outcome> {
    return this.enqueue(call, async (options) => {
      const outcome = await this.session.apply(patch, options);
      this.hasApplied ||= outcome.status === "applied";
      return outcome;
    });
  }

  /** Takes back its own patches. A server that has made none turns to the history, where the last may be anyone's, so it asks. */
  undo(call: SessionCall): Promise<Outcome> {
    return this.enqueue(call, (options) => {
      if (this.hasApplied || !this.options.history) return this.session.undo(options);
      const { policy } = this.options;
      const rules = [...(policy?.rules ?? []), { verdict: "ask" as const, paths: ["/**"] }];
      return undo({ ...this.options, ...options, grants: undefined, policy: { ...policy, rules } });
    });
  }

  /** Cancels the calls that have not begun to write, and resolves when the one that has is finished. */
  close(): Promise<void> {
    this.closing = true;
    return this.queue.add(() => this.session.close());
  }

  private enqueue(call: SessionCall, work: (options: SessionCall) => Promise<Outcome>): Promise<Outcome> {
    let writing = false;
    const onProgress = (progress: Progress) => {
      writing ||= progress.stage === "write";
      call.onProgress?.(progress);
    };
    // The SDK aborts every call when stdin closes, which is not a wish to take a commit back.
    const isCancelled = () => (this.closing ? !writing : call.signal?.aborted === true);
    const signal = {
      get aborted() {
        return isCancelled();
      },
    };
    return this.queue.add(() => work({ ...call, signal, onProgress, dryRun: this.options.dryRun || call.dryRun }));
  }
}
