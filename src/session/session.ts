import { resolve } from "node:path";
import type { CheckerPool } from "../check/pool.js";
import { shownPath } from "../fs/paths.js";
import { realPath } from "../fs/real-path.js";
import { History, unrecorded } from "../history/history.js";
import { readContent } from "../plan/content.js";
import { draftInverse, type Inverse, invert } from "../plan/inverse.js";
import { NetChanges } from "../plan/net-changes.js";
import { grantsInMemory } from "../policy/grants.js";
import { PatchError } from "../problem.js";
import type { FileReport, Outcome } from "../report/outcome.js";
import { textOf, withoutBom } from "../text/encoding.js";
import { APPLY_OPTIONS, PREPARE_OPTIONS, statedOptions } from "../workspace/check-options.js";
import { locate, openContext } from "../workspace/context.js";
import { draftOf, type Job, type PatchInput } from "../workspace/job.js";
import type { ApplyOptions, PrepareOptions, WorkspaceOptions } from "../workspace/options.js";
import { type Proposal, propose } from "../workspace/proposal.js";
import { takeBack } from "../workspace/take-back.js";
import { subjectOf } from "../workspace/waiting.js";
import { Queue } from "./queue.js";
import { Reads } from "./reads.js";

export interface SessionOptions extends WorkspaceOptions {
  /** False where the agent's reads cannot be seen. The strict level then asks for approval instead of for a read. */
  readonly tracksReads?: boolean | undefined;
}

export type FileEvent =
  | { readonly type: "added" | "changed" | "deleted"; readonly path: string }
  | { readonly type: "moved"; readonly path: string; readonly from: string };

interface Done {
  readonly inverse: Inverse | undefined;
  readonly historyId: string | undefined;
}

/** One agent's work in one workspace. Its calls run one at a time, in the order in which they were made. */
export class Session {
  private readonly options: WorkspaceOptions;
  private readonly tracksReads: boolean;
  private readonly reads = new Reads();
  private readonly net = new NetChanges();
  private done: Done[] = [];
  /** When each of its plans was left to wait, oldest first. A person may approve one from outside. */
  private readonly asks = new Map<string, number>();
  private readonly listeners = new Set<(event: FileEvent) => unknown>();
  private readonly queue = new Queue();
  private asking = false;
  private checkers: CheckerPool | undefined;

  constructor(options: SessionOptions) {
    const { tracksReads = true, ...stated } = statedOptions(options, { ...APPLY_OPTIONS, tracksReads: "boolean" });
    const { fs, cwd, grants = grantsInMemory() } = stated;
    this.options = { ...stated, cwd: fs && !fs.onDisk ? cwd : resolve(cwd ?? "."), grants };
    this.tracksReads = tracksReads;
  }

  apply(patch: PatchInput, options: PrepareOptions = {}): Promise<Outcome> {
    return this.run(this.patchJob(patch), options);
  }

  /** Takes back this session's last patch. Call it again for the one before. */
  undo(options: PrepareOptions = {}): Promise<Outcome> {
    return this.run(this.undoJob(), options);
  }

  /** Plans and judges a patch, and writes nothing. The proposal's commit takes its turn like any other call. */
  prepare(patch: PatchInput, options: PrepareOptions = {}): Promise<Proposal> {
    return this.prepareJob(this.patchJob(patch), options);
  }

  prepareUndo(options: PrepareOptions = {}): Promise<Proposal> {
    return this.prepareJob(this.undoJob(), options);
  }

  /** Returns a file's text, and records that the agent has seen it. It applies no policy. Throws if there is no such file. */
  read(path: string): Promise<string> {
    return this.look(async () => {
      const { fs, cwd, limits, codec } = await openContext(this.options);
      const canonical = await realPath(fs, resolve(cwd, path));
      const entry = await fs.stat(canonical);
      const content = entry && (await readContent(fs, canonical, entry, limits.fileBytes));
      if (content?.kind !== "file") {
        const code = !entry ? "file-not-found" : content ? "too-large" : "not-a-file";
        throw new PatchError({ code, path, message: `${shownPath(cwd, canonical)} is not a file that can be read` });
      }
      this.reads.record(canonical, content);
      const text = textOf(content.bytes, codec);
      return withoutBom(text);
    });
  }

  /** The net effect of all its patches inside the workspace, as a diff that `git apply` takes. It hides nothing. */
  diff(): Promise<string> {
    return this.look(async () =>
      this.net
        .pairs()
        .map((await import("../report/git-diff.js")).gitDiff)
        .join(""),
    );
  }

  /** Calls `listener` for each file after a commit. Returns the function that stops that. */
  subscribe(listener: (event: FileEvent) => unknown): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Ends its language servers, once the calls before it are done. A later patch would start them again. */
  close(): Promise<void> {
    return this.queue.add(async () => this.checkers?.close());
  }

  private patchJob(patch: PatchInput): Job {
    return {
      draft: draftOf(patch),
      subject: () => subjectOf(patch),
      staleReads: this.tracksReads ? (plan, context) => this.reads.problems(plan, context) : undefined,
      committed: (plan) => {
        const inverse = invert(plan);
        const unkept = inverse ? {} : unrecorded("undo");
        const recorded = this.options.history ? new History(plan.storage, plan.cwd).record(plan, inverse) : unkept;
        this.done.push({ inverse, historyId: recorded.historyId });
        this.net.follow(plan);
        this.reads.follow(plan);
        return recorded;
      },
    };
  }

  private undoJob(): Job {
    let last: Done | undefined;
    // Only for a patch that is in the history, so that it can be redone, and an ask about it can wait.
    let recorded: Job | undefined;
    const drop = () => {
      this.done = this.done.filter((it) => it !== last);
    };
    const pass = (message: string) => {
      drop();
      return new PatchError({ code: "nothing-to-undo", message, help: "undo again to take back the one before it" });
    };
    return {
      draft: async (context) => {
        const { storage: fs, cwd } = context;
        const history = new History(fs, cwd);
        last = this.done.at(-1);
        const approved = this.asks.size > 0 ? history.findApproved(this.asks, last?.historyId) : undefined;
        if (approved) last = { inverse: approved.inverse, historyId: approved.id };
        if (!last) throw new PatchError({ code: "nothing-to-undo", message: "this session has no patch to undo" });
        const { inverse, historyId } = last;
        if (!inverse) throw pass("the last patch dropped a file too large to keep");
        if (historyId === undefined) return draftInverse(inverse, context);
        if (history.stored("redo").some(({ id }) => id === historyId))
          throw pass("the last patch has been undone from outside this session");
        recorded = takeBack({ fs, cwd, options: this.options }, "undo", historyId, inverse);
        return recorded.draft(context);
      },
      subject: () => recorded?.subject(),
      // Undo compares the files with what the patch left, which is stronger than a read.
      staleReads: () => [],
      committed: (plan) => {
        // A patch that was approved from outside never came into the net diff.
        if (this.done.includes(last as Done)) this.net.follow(plan);
        this.reads.follow(plan);
        drop();
        return recorded?.committed(plan) ?? { notes: [{ code: "undone", message: "undid this session's last patch" }] };
      },
      needless() {
        drop();
        return recorded?.needless?.() ?? [];
      },
    };
  }

  private run(job: Job, call: PrepareOptions): Promise<Outcome> {
    return this.inTurn(async () => (await this.propose(job, call)).commit({ replan: true }));
  }

  private prepareJob(job: Job, call: PrepareOptions): Promise<Proposal> {
    return this.look(() => this.propose({ ...job, schedule: (commit) => this.inTurn(commit) }, call));
  }

  private propose(job: Job, call: PrepareOptions): Promise<Proposal> {
    const checkerPool = async () => (this.checkers ??= new (await import("../check/pool.js")).CheckerPool());
    return propose(async () => ({
      options: this.optionsFor(call),
      site: await locate(this.options),
      job: { ...job, checkerPool },
    }));
  }

  private inTurn(change: () => Promise<Outcome>): Promise<Outcome> {
    return this.queue.add(async () => {
      const outcome = await change();
      if (outcome.status === "ask" && this.options.history && !this.asks.has(outcome.planId))
        this.asks.set(outcome.planId, Date.now());
      if (outcome.status === "applied") for (const file of outcome.files) this.emit(eventFor(file));
      return outcome;
    });
  }

  private optionsFor(call: PrepareOptions): ApplyOptions {
    const options = { ...this.options, ...statedOptions(call, PREPARE_OPTIONS) };
    const { approver } = options;
    if (typeof approver !== "function") return options;
    return {
      ...options,
      approver: async (request) => {
        this.asking = true;
        try {
          return await approver(request);
        } finally {
          this.asking = false;
        }
      },
    };
  }

  /** An approver may look at the session, whose queue is waiting for that very approver. */
  private look<T>(work: () => Promise<T>): Promise<T> {
    return this.asking ? work() : this.queue.add(work);
  }

  private emit(event: FileEvent): void {
    // The commit stands whatever a listener does, so neither a throw nor a rejection goes anywhere.
    for (const listener of this.listeners) (async () => listener(event))().catch(() => {});
  }
}

function eventFor({ kind, path, from }: FileReport): FileEvent {
  if (from !== undefined) return { type: "moved", path, from };
  return { type: kind === "new" ? "added" : kind === "deleted" ? "deleted" : "changed", path };
}

export const createSession = (options: SessionOptions = {}): Session => new Session(options);
