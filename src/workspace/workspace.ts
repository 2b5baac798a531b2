import { type Direction, History } from "../history/history.js";
import type { Limits } from "../limits.js";
import type { Outcome } from "../report/outcome.js";
import { PREPARE_OPTIONS, statedOptions } from "./check-options.js";
import { limitsOf, locate, type Site } from "./context.js";
import { draftOf, type Job, type PatchInput } from "./job.js";
import type { ApplyOptions, PrepareOptions, UndoOptions } from "./options.js";
import { type Proposal, propose } from "./proposal.js";
import { takeBack } from "./take-back.js";
import { subjectOf } from "./waiting.js";

interface TakeBackOptions extends PrepareOptions, UndoOptions {
  /** For a server that undoes a patch which it did not make. It then asks, even where the policy would allow. */
  readonly notOwn?: true | undefined;
}

/** A folder on one storage, under one trusted policy. Its patchgate.json files are read anew for each patch. */
export class Workspace {
  /** Canonical. */
  readonly cwd: string;
  /** The trusted limits. A patchgate.json can lower them. */
  readonly limits: Limits;

  constructor(private readonly site: Site) {
    this.cwd = site.cwd;
    this.limits = limitsOf(site.trusted.policy);
  }

  /** Plans and judges a patch. It never writes and never throws. */
  prepare(input: PatchInput, options: PrepareOptions = {}): Promise<Proposal> {
    const { history, approvedPlan } = this.site.options;
    return this.propose(options, () => ({
      draft: draftOf(input),
      subject: () => subjectOf(input),
      committed: (plan) =>
        history
          ? new History(plan.storage, plan.cwd).record(plan, undefined, options.approvedPlan ?? approvedPlan)
          : {},
    }));
  }

  /** Prepares and commits, and plans again if another writer comes between. */
  async apply(input: PatchInput, options: PrepareOptions = {}): Promise<Outcome> {
    return (await this.prepare(input, options)).commit({ replan: true });
  }

  /** Plans taking back the last recorded patch, or the one with this `id`. */
  prepareUndo(options: TakeBackOptions = {}): Promise<Proposal> {
    return this.prepareTakeBack("undo", options);
  }

  /** Plans taking back the last undo, or that of the patch with this `id`. */
  prepareRedo(options: PrepareOptions & UndoOptions = {}): Promise<Proposal> {
    return this.prepareTakeBack("redo", options);
  }

  private prepareTakeBack(direction: Direction, { id, notOwn, ...options }: TakeBackOptions): Promise<Proposal> {
    return this.propose(options, () => {
      statedOptions({ id }, { id: "string" });
      const record = new History(this.site.fs, this.cwd).find(direction, id);
      return takeBack(this.site, direction, record.id, record.inverse, notOwn);
    });
  }

  private propose(call: PrepareOptions, jobOf: () => Job): Promise<Proposal> {
    const { site } = this;
    return propose(async () => ({
      site,
      options: { ...site.options, ...statedOptions(call, PREPARE_OPTIONS) },
      job: jobOf(),
    }));
  }
}

/** Options of a call, such as `dryRun`, become the defaults of its calls. Throws `PatchError` for a bad option. */
export const openWorkspace = async (options: ApplyOptions = {}): Promise<Workspace> =>
  new Workspace(await locate(options));
