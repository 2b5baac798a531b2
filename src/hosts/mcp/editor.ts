import type { Outcome } from "../../report/outcome.js";
import { undo } from "../../session/apply.js";
import type { ApplyOptions, Progress } from "../../session/options.js";
import { createSession, type Session } from "../../session/session.js";
import { Queue } from "../agents/queue.js";

/** The changes that one server makes, one at a time. */
export class Editor {
  private readonly session: Session;
  private readonly queue = new Queue();
  private ownPatches = 0;
  private closing = false;

  constructor(private readonly options: ApplyOptions) {
    this.session = createSession({ ...options, tracksReads: false });
  }

  apply(patch: string, call: ApplyOptions): Promise<Outcome> {
    return this.enqueue(call, async (options) => {
      const outcome = await this.session.apply(patch, options);
      if (outcome.status === "applied" && outcome.files.length > 0) this.ownPatches++;
      return outcome;
    });
  }

  /** Its own patches come first, so that it never takes another writer's for its last. The history outlives a restart. */
  undo(call: ApplyOptions): Promise<Outcome> {
    return this.enqueue(call, async (options) => {
      if (this.ownPatches === 0 && this.options.history) return undo({ ...this.options, ...options });
      const outcome = await this.session.undo(options);
      if (outcome.status === "applied") this.ownPatches--;
      return outcome;
    });
  }

  /** Cancels the calls that have not begun to write, and resolves when the one that has is finished. */
  close(): Promise<void> {
    this.closing = true;
    return this.queue.add(async () => {});
  }

  private enqueue(call: ApplyOptions, work: (options: ApplyOptions) => Promise<Outcome>): Promise<Outcome> {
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
