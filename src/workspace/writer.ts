import { dirname } from "node:path";
import { commitUnder } from "../commit/commit.js";
import { type Lease, throwIfCancelled } from "../commit/lock.js";
import { Recovery } from "../commit/recover.js";
import type { FileSystem } from "../fs/port.js";
import type { Draft } from "../plan/planner.js";
import type { Approved } from "../policy/approval.js";
import type { Note } from "../problem.js";
import { progressTo } from "./context.js";
import type { CallOptions } from "./options.js";

/** One call's dealings with other writers: its locks, and the recovery of what they left. Always end with `unlock`. */
export class Writer {
  private readonly recovery: Recovery;
  private lease: Lease | undefined;

  constructor(
    private readonly fs: FileSystem,
    private readonly options: Pick<CallOptions, "signal" | "onProgress">,
  ) {
    this.recovery = new Recovery({ fs, signal: options.signal });
  }

  /** What was recovered, or found in need of that. */
  get notes(): readonly Note[] {
    return this.recovery.notes;
  }

  get holdsLocks(): boolean {
    return this.lease !== undefined;
  }

  throwIfCancelled(): void {
    throwIfCancelled({ fs: this.fs, signal: this.options.signal });
  }

  /** Writes a plan, or throws `StaleError`. The locks stay held, so that a writer who lost one race cannot lose the next. */
  async write(plan: Approved): Promise<Note[]> {
    if (!this.lease?.covers(plan)) {
      await this.unlock();
      this.lease = await this.recovery.lock(plan);
    }
    return commitUnder(this.lease, plan, progressTo(this.options.onProgress));
  }

  async unlock(): Promise<void> {
    await this.lease?.release();
    this.lease = undefined;
  }

  /**
   * Whether a draft may have seen another patch half written. An answer that writes nothing takes no lock, so it must
   * ask this instead. It waits for a running commit, and with `repair` it rolls an interrupted one back.
   */
  async sawUnfinished({ looked }: Pick<Draft, "looked">, { repair }: { repair: boolean }): Promise<boolean> {
    await this.unlock();
    const folders = looked.map(({ path }) => dirname(path));
    if (await this.recovery.settle(folders, { repair })) return true;
    for (const { path, entry } of looked) {
      const now = entry && (await this.fs.stat(path));
      if (entry?.kind === "file" && (now?.changedAt !== entry.changedAt || now.size !== entry.size)) return true;
    }
    return false;
  }
}
