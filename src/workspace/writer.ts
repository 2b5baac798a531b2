import { dirname } from "node:path";
import { commitUnder } from "../commit/commit.js";
import type { Lease } from "../commit/lock.js";
import { Recovery } from "../commit/recover.js";
import { commitSimply, pathsOf } from "../commit/simple-commit.js";
import type { FileReader, FileSystem, Storage } from "../fs/port.js";
import { SimpleStorage, Snapshot } from "../fs/simple.js";
import type { Draft } from "../plan/planner.js";
import type { Approved } from "../policy/approval.js";
import type { Note } from "../problem.js";
import { progressTo } from "./context.js";
import type { CallOptions } from "./options.js";

/** One call's dealings with other writers: its locks, and the recovery of what they left. Always end with `unlock`. */
export interface Writer {
  /** What was recovered, or found in need of that. */
  readonly notes: readonly Note[];
  readonly holdsLocks: boolean;
  /** Writes a plan, or throws `StaleError`. The locks stay held, so that a writer who lost one race cannot lose the next. */
  write(plan: Approved): Promise<Note[]>;
  unlock(): Promise<void>;
  /**
   * Whether a draft may have seen another patch half written. An answer that writes nothing takes no lock, so it must
   * ask this instead. It waits for a running commit, and with `repair` it rolls an interrupted one back.
   */
  sawUnfinished(draft: Pick<Draft, "looked">, how: { repair: boolean }): Promise<boolean>;
}

type Options = Pick<CallOptions, "signal" | "onProgress">;

/** `fs` is the reader that plans are made with. */
export function writerFor({ storage, fs }: { storage: Storage; fs?: FileReader }, options: Options): Writer {
  if (!(storage instanceof SimpleStorage)) return new JournalWriter(storage, options);
  return new SimpleWriter(fs instanceof Snapshot ? fs : new Snapshot(storage), options);
}

class JournalWriter implements Writer {
  private readonly recovery: Recovery;
  private lease: Lease | undefined;

  constructor(
    private readonly fs: FileSystem,
    private readonly options: Options,
  ) {
    this.recovery = new Recovery({ fs, signal: options.signal });
  }

  get notes(): readonly Note[] {
    return this.recovery.notes;
  }

  get holdsLocks(): boolean {
    return this.lease !== undefined;
  }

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

/** Its locks bind only the patches that use the same storage object, and it leaves nothing to recover. */
class SimpleWriter implements Writer {
  readonly notes = [];
  private held: { paths: ReadonlySet<string>; release(): void } | undefined;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly options: Options,
  ) {}

  get holdsLocks(): boolean {
    return this.held !== undefined;
  }

  async write(plan: Approved): Promise<Note[]> {
    const paths = pathsOf(plan);
    if (![...paths].every((path) => this.held?.paths.has(path))) {
      await this.unlock();
      this.held = { paths, release: await this.snapshot.storage.lock(paths) };
    }
    await commitSimply(this.snapshot, plan, progressTo(this.options.onProgress), this.options);
    return [];
  }

  async unlock(): Promise<void> {
    this.held?.release();
    this.held = undefined;
  }

  async sawUnfinished(): Promise<boolean> {
    await this.unlock();
    return false;
  }
}
