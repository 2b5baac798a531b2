import type { Outcome } from "../../report/outcome.js";
import { undo } from "../../session/apply.js";
import type { ApplyOptions } from "../../session/options.js";
import { createSession, type Session } from "../../session/session.js";

/** The changes that one server makes, one at a time. */
export class Editor {
  private readonly session: Session;
  private queue: Promise<unknown> = Promise.resolve();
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

  /** Cancels the calls that wait, and resolves when the one that runs has finished or rolled back. */
  async close(): Promise<void> {
    this.closing = true;
    await this.queue;
  }

  private enqueue(call: ApplyOptions, work: (options: ApplyOptions) => Promise<Outcome>): Promise<Outcome> {
    const isCancelled = () => this.closing || call.signal?.aborted === true;
    const signal = {
      get aborted() {
        return isCancelled();
      },
    };
    const result = this.queue.then(() => work({ ...call, signal, dryRun: this.options.dryRun || call.dryRun }));
    this.queue = result.catch(() => {});
    return result;
  }
}
