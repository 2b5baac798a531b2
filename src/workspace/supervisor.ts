import { Recovery } from "../commit/recover.js";
import { shownPath } from "../fs/paths.js";
import { SimpleStorage } from "../fs/simple.js";
import { type Direction, entryOf, History } from "../history/history.js";
import { newestFirst, type Stored } from "../history/record.js";
import { type Waiting, WaitingPlans } from "../history/waiting.js";
import { knownWorkspaces } from "../history/workspaces.js";
import type { Change } from "../plan/plan.js";
import { mergePolicies } from "../policy/rulesets.js";
import { type Note, PatchError, type Problem } from "../problem.js";
import { EMPTY_OUTCOME, type Outcome } from "../report/outcome.js";
import type { ListedPatch, ShownPatch } from "../report/shown.js";
import { listOf } from "../text/words.js";
import { contextOf, locate, type Site } from "./context.js";
import { nearbyWorkspaces } from "./nearby.js";
import type { ApplyOptions, CallOptions } from "./options.js";
import { outcomeOfError, type Reader, refused } from "./outcomes.js";
import type { Proposal } from "./proposal.js";
import { inputOf } from "./waiting.js";
import { Workspace } from "./workspace.js";

const UNANSWERED = { yes: undefined, approvedPlan: undefined };

/** What a person needs to watch agents in a project: its history, and the plans that wait. Give no model its `approve`. */
export class Supervisor {
  /** Canonical. */
  readonly cwd: string;
  private readonly waiting: WaitingPlans;

  constructor(private readonly site: Site) {
    this.cwd = site.cwd;
    this.waiting = new WaitingPlans(site.fs);
  }

  /** The patches that can be undone, newest first. */
  async history(): Promise<ListedPatch[]> {
    return (await this.records("undo")).map((stored) => ({ ...entryOf(stored), state: "applied", cwd: stored.cwd }));
  }

  /** The plans that wait for approval here, newest first, and the other workspaces in which some wait. */
  async pending(): Promise<{ plans: ListedPatch[]; elsewhere: string[] }> {
    const all = this.waiting.list();
    const near = new Set(await this.nearby(all.map(({ cwd }) => cwd)));
    const plans: ListedPatch[] = [];
    for (const waiting of all.filter(({ cwd }) => near.has(cwd))) {
      const proposal = await this.planAgain(waiting, UNANSWERED).catch(() => undefined);
      plans.push(listed(waiting, proposal?.planId === waiting.id ? await proposal.preview() : undefined));
    }
    return { plans, elsewhere: [...new Set(all.flatMap(({ cwd }) => (near.has(cwd) ? [] : cwd)))] };
  }

  /** A recorded or waiting patch, by default the last recorded. Only a "person" sees guarded files. Throws `PatchError`. */
  async show(id?: string, reader: Reader = "model"): Promise<ShownPatch> {
    const [waiting] = id === undefined ? [] : this.waiting.list(id);
    if (waiting) return this.showWaiting(waiting, reader);
    const all = [...(await this.records("undo")), ...(id === undefined ? [] : await this.records("redo"))];
    const stored = all.find((it) => it.id === (id ?? it.id));
    if (stored) return this.showRecord(stored, reader);
    const what = id === undefined ? "no patch is on record" : `no patch "${id}" is on record or waiting`;
    const help = "`patchgate history` and `patchgate pending` list them";
    throw new PatchError({ code: "nothing-to-undo", message: `${what} for ${this.cwd}`, help });
  }

  undo(id?: string): Promise<Outcome> {
    return this.takeBack("undo", id).catch(outcomeOfError);
  }

  redo(id?: string): Promise<Outcome> {
    return this.takeBack("redo", id).catch(outcomeOfError);
  }

  isWaiting(id: string): boolean {
    return this.waiting.list(id).length > 0;
  }

  /** Applies the waiting plan of this id in the workspace that it was made for, unless a file has changed since. */
  approve(id: string, { signal }: Pick<CallOptions, "signal"> = {}): Promise<Outcome> {
    const apply = async () => {
      const [waiting] = this.waiting.list(id);
      if (!waiting) return refused([notWaiting(id)]);
      const proposal = await this.planAgain(waiting, { approvedPlan: id });
      const outcome = await proposal.commit({ signal });
      const isStale = outcome.status === "refused" && !(await this.isCurrent(waiting));
      // Only now may it be known that a patch does not fit a guarded file. Approving it again would change nothing.
      const doesNotFit = proposal.decision === "refuse" && !isStale && !this.site.options.dryRun;
      if (outcome.status === "applied" || doesNotFit) this.waiting.forget(() => id);
      return this.located(isStale ? refused([stale(waiting)]) : outcome, waiting.cwd);
    };
    return apply().catch(outcomeOfError);
  }

  private async takeBack(direction: Direction, id: string | undefined): Promise<Outcome> {
    const { cwd = this.cwd } = (await this.records(direction)).find((it) => it.id === (id ?? it.id)) ?? {};
    const rolledBack = direction === "undo" && id === undefined ? await this.rollBackInterrupted(cwd) : undefined;
    if (rolledBack) return rolledBack;
    const workspace = new Workspace(await this.siteAt(cwd));
    const proposal = await (direction === "undo" ? workspace.prepareUndo({ id }) : workspace.prepareRedo({ id }));
    return this.located(await proposal.commit({ replan: true }), cwd);
  }

  /** A patch that a crash interrupted is the last one, though it is in no record. Undefined if there was none. */
  private async rollBackInterrupted(workspace: string): Promise<Outcome | undefined> {
    const { fs, options, trusted } = this.site;
    if (fs instanceof SimpleStorage || options.dryRun || trusted.policy.readOnly) return undefined;
    const recovery = new Recovery({ fs, signal: options.signal });
    await recovery.settle([this.cwd, workspace], { repair: true });
    const { notes } = recovery;
    return notes.some(({ code }) => code === "recovered") ? { status: "applied", ...EMPTY_OUTCOME, notes } : undefined;
  }

  private async planAgain(waiting: Waiting, call: Pick<CallOptions, "yes" | "approvedPlan">): Promise<Proposal> {
    const { options: own, trusted } = this.site;
    const { subject, options: asked } = waiting;
    // Each is named, since an agent may have written the record.
    const site = await locate({
      ...own,
      ...call,
      base: asked.base,
      strict: asked.strict ?? own.strict,
      encoding: asked.encoding ?? own.encoding,
      cwd: waiting.cwd,
      policy: mergePolicies(asked.policy ?? {}, own.policy ?? {}),
      policyFile: own.policyFile ?? asked.policyFile,
      syntaxGate: own.syntaxGate ?? asked.syntaxGate,
    });
    // A yes to a diff is no yes to running programs that the agent named, perhaps from inside a sandbox.
    const policy = { ...site.trusted.policy, checkers: trusted.policy.checkers };
    const workspace = new Workspace({ ...site, trusted: { ...site.trusted, policy } });
    if (subject.kind === "input" || subject.kind === "bytes") return workspace.prepare(inputOf(subject));
    const { id } = subject;
    return subject.kind === "undo" ? workspace.prepareUndo({ id }) : workspace.prepareRedo({ id });
  }

  private async isCurrent(waiting: Waiting): Promise<boolean> {
    return (await this.planAgain(waiting, UNANSWERED)).planId === waiting.id;
  }

  private async showWaiting(waiting: Waiting, reader: Reader): Promise<ShownPatch> {
    const proposal = await this.planAgain(waiting, UNANSWERED);
    if (proposal.planId !== waiting.id) throw new PatchError(stale(waiting));
    const request = reader === "person" ? await proposal.request() : undefined;
    const view = request ? { ...request, diff: request.fullDiff } : await proposal.preview();
    const { newFolders, removedFolders = [], diff = "" } = view;
    const { WITHHELD } = await import("../report/preview.js");
    const withheld = !request && diff.includes(`\n(${WITHHELD})\n`);
    return { ...listed(waiting, view), newFolders, removedFolders, diff, withheld, notes: [] };
  }

  private async showRecord({ id, cwd, undone }: Stored & { cwd: string }, reader: Reader): Promise<ShownPatch> {
    const { replay } = await import("../history/replay.js");
    const { preview, WITHHELD } = await import("../report/preview.js");
    const context = await contextOf(await this.siteAt(cwd));
    const { time, inverse } = new History(this.site.fs, cwd).find(undone ? "redo" : "undo", id);
    const { changes, unknown, approximate } = await replay(inverse, context, undone);
    const isWithheld = ({ quotable }: Change) => reader !== "person" && !quotable;
    const shown = preview({ cwd, changes }, context.codec, (change) => {
      if (isWithheld(change)) return WITHHELD;
      return unknown.has(change.path) ? "content not shown: it has changed since, and was not kept" : undefined;
    });
    const inexact = changes.filter((it) => approximate.has(it.path) && !isWithheld(it));
    const names = listOf(inexact.map(({ path }) => shownPath(cwd, path)));
    const notes = names ? [`the line numbers of ${names} are approximate, because of later edits`] : [];
    const made = inverse.newFolders.map((path) => shownPath(cwd, path)).sort();
    const removed = (inverse.removedFolders ?? []).map(({ path }) => shownPath(cwd, path)).sort();
    const folders = { newFolders: undone ? removed : made, removedFolders: undone ? made : removed };
    return {
      id,
      time,
      state: undone ? "undone" : "applied",
      cwd,
      ...shown,
      ...folders,
      withheld: changes.some(isWithheld),
      notes,
    };
  }

  private async records(direction: Direction): Promise<(Stored & { cwd: string })[]> {
    const { fs } = this.site;
    const workspaces = await this.nearby(knownWorkspaces(fs));
    return workspaces
      .flatMap((cwd) => new History(fs, cwd).stored(direction).map((stored) => ({ ...stored, cwd })))
      .sort(newestFirst);
  }

  /** A folder that was named, and is itself a workspace, means only that one. */
  private async nearby(known: readonly string[]): Promise<string[]> {
    const { fs, cwd, options } = this.site;
    if (fs instanceof SimpleStorage || !fs.onDisk) return [cwd];
    const isWorkspace = () => known.includes(cwd) || new History(fs, cwd).stored("undo").length > 0;
    return options.cwd !== undefined && isWorkspace() ? [cwd] : nearbyWorkspaces(fs, cwd, [...new Set(known)]);
  }

  private async siteAt(cwd: string): Promise<Site> {
    return cwd === this.cwd ? this.site : locate({ ...this.site.options, cwd });
  }

  private located(outcome: Outcome, cwd: string): Outcome {
    const note: Note = { code: "other-workspace", message: `these paths are in the workspace ${cwd}`, path: cwd };
    return cwd === this.cwd ? outcome : { ...outcome, notes: [...outcome.notes, note] };
  }
}

/** An agent may have written the record, so a plan that can still be approved is described by its `preview` alone. */
function listed(waiting: Waiting, preview: Pick<Outcome, "files" | "findings"> | undefined): ListedPatch {
  const { id, cwd, time, expires } = waiting;
  const { files, findings } = preview ?? waiting;
  const asks = findings.filter(({ verdict }) => verdict !== "allow");
  return { id, state: preview ? "waiting" : "stale", cwd, time, expires, files, findings: asks };
}

const notWaiting = (id: string): Problem => ({
  code: "not-waiting",
  message: `no plan "${id}" is waiting: it has been answered, is over a day old, or was not kept`,
  help: "`patchgate pending` lists the plans that wait; for any other, pipe its patch to this command",
});

const stale = ({ id, files }: Waiting): Problem => ({
  code: "plan-changed",
  message: `plan ${id} no longer holds: ${listOf(files.map(({ path }) => path)) || "a folder"} or the policy has changed since it was made`,
  help: "have the agent send the change again",
});

/** Looks at the current folder and the workspaces near it. Here `history` is on by default. Throws `PatchError` for a bad option. */
export const openSupervisor = async (options: ApplyOptions = {}): Promise<Supervisor> =>
  new Supervisor(await locate({ ...options, history: options.history ?? true }));
