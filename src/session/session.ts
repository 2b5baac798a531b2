import { resolve } from "node:path";
import type { CheckerPool } from "../check/pool.js";
import { realPath, shownPath } from "../fs/paths.js";
import { History } from "../history/history.js";
import { readContent } from "../plan/content.js";
import { draftInverse, type Inverse, invert } from "../plan/inverse.js";
import { NetChanges } from "../plan/net-changes.js";
import type { Plan } from "../plan/plan.js";
import { grantsInMemory } from "../policy/grants.js";
import { PatchError } from "../problem.js";
import type { FileReport, Outcome } from "../report/outcome.js";
import { textOf, withoutBom } from "../text/encoding.js";
import { draftOf, type PatchInput } from "../workspace/apply.js";
import { CALL_OPTIONS, statedOptions } from "../workspace/check-options.js";
import type { ApplyOptions, CallOptions, WorkspaceOptions } from "../workspace/options.js";
import { type Job, outcomeOfError, runPipeline } from "../workspace/pipeline.js";
import { OPTIONS, openWorkspace } from "../workspace/workspace.js";
import { Queue } from "./queue.js";
import { Reads } from "./reads.js";

export interface SessionOptions extends WorkspaceOptions {
  /** False where the agent's reads cannot be seen. The strict level then asks for approval instead of for a read. */
  readonly tracksReads?: boolean | undefined;
}

export type SessionCall = CallOptions & Pick<WorkspaceOptions, "approver">;

export type FileEvent =
  | { readonly type: "added" | "changed" | "deleted"; readonly path: string }
  | { readonly type: "moved"; readonly path: string; readonly from: string };

/** One agent's work in one workspace. Its calls run one at a time, in the order in which they were made. */
export class Session {
  private readonly options: SessionOptions;
  private readonly reads = new Reads();
  private readonly net = new NetChanges();
  private readonly done: { inverse: Inverse | undefined; historyId: string | undefined }[] = [];
  private readonly listeners = new Set<(event: FileEvent) => unknown>();
  private readonly queue = new Queue();
  private asking = false;
  private checkers: CheckerPool | undefined;

  constructor(options: SessionOptions) {
    const { fs, cwd, grants = grantsInMemory() } = statedOptions(options, OPTIONS);
    this.options = { ...options, cwd: fs ? cwd : resolve(cwd ?? "."), grants };
  }

  apply(patch: PatchInput, options: SessionCall = {}): Promise<Outcome> {
    return this.change(draftOf(patch), options);
  }

  /** Takes back this session's last patch. Call it again for the one before. */
  undo(options: SessionCall = {}): Promise<Outcome> {
    const job: Job = {
      draft: async (workspace) => {
        const { inverse, historyId } = this.done.at(-1) ?? {};
        if (inverse) {
          const draft = await draftInverse(inverse, workspace);
          // `patchgate undo` has taken it back already, so it must not block the patches before it.
          if (!draft.result.ok && historyId && !new History().list(workspace.cwd).some(({ id }) => id === historyId)) {
            this.done.pop();
            const message =
              "the last patch is no longer on record, and its files have changed; it may have been undone";
            throw new PatchError({
              code: "nothing-to-undo",
              message,
              help: "undo again to take back the one before it",
            });
          }
          return draft;
        }
        const message =
          this.done.length > 0
            ? "the last patch dropped a file too large to keep"
            : "this session has no patch to undo";
        throw new PatchError({ code: "nothing-to-undo", message });
      },
      // Undo compares the files with what the patch left, which is stronger than a read.
      staleReads: () => [],
      committed: async (plan) => {
        const historyId = this.done.pop()?.historyId;
        if (historyId !== undefined) new History().forget(historyId);
        this.follow(plan);
        return {};
      },
    };
    return this.run(job, options);
  }

  /** Returns a file's text, and records that the agent has seen it. It applies no policy. Throws if there is no such file. */
  read(path: string): Promise<string> {
    return this.look(async () => {
      const { fs, cwd, limits, codec } = await openWorkspace(this.options);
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

  private change(draft: Job["draft"], options: SessionCall): Promise<Outcome> {
    const job: Job = {
      draft,
      staleReads:
        this.options.tracksReads === false ? undefined : (plan, workspace) => this.reads.problems(plan, workspace),
      committed: async (plan) => {
        const inverse = invert(plan);
        const recorded = this.options.history ? new History().record(plan, inverse) : {};
        this.done.push({ inverse, historyId: recorded.historyId });
        this.follow(plan);
        return recorded;
      },
    };
    return this.run(job, options);
  }

  private follow(plan: Plan): void {
    this.reads.follow(plan);
    this.net.follow(plan);
  }

  private run(job: Job, options: SessionCall): Promise<Outcome> {
    const checkerPool = async () => (this.checkers ??= new (await import("../check/pool.js")).CheckerPool());
    return this.queue.add(async () => {
      const outcome = await this.optionsFor(options).then(
        (all) => runPipeline({ ...job, checkerPool }, all),
        outcomeOfError,
      );
      if (outcome.status === "applied") for (const file of outcome.files) this.emit(eventFor(file));
      return outcome;
    });
  }

  /** A call cannot replace the session's policy or workspace. */
  private async optionsFor(call: SessionCall): Promise<ApplyOptions> {
    const options = { ...this.options, ...statedOptions(call, { ...CALL_OPTIONS, approver: "function" }) };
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
