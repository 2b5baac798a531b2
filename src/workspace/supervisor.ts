import { Recovery } from "../commit/recover.js";
import { shownPath } from "../fs/paths.js";
import { SimpleStorage } from "../fs/simple.js";
import { beforeItsUndo, type Direction, entryOf, History } from "../history/history.js";
import { newestFirst, type Stored } from "../history/record.js";
import { type Waiting, WaitingPlans } from "../history/waiting.js";
import { knownWorkspaces } from "../history/workspaces.js";
import type { Change } from "../plan/plan.js";
import { mergePolicies } from "../policy/rulesets.js";
import { causeOf, type Note, PatchError, type Problem } from "../problem.js";
import { EMPTY_OUTCOME, type Outcome } from "../report/outcome.js";
import type { ListedPatch, ShownPatch } from "../report/shown.js";
import { listOf } from "../text/words.js";
import { contextOf, locate, type Site } from "./context.js";
import { nearbyWorkspaces } from "./nearby.js";
import type { ApplyOptions, CallOptions } from "./options.js";
import { outcomeOfError, type Reader, refused } from "./outcomes.js";
import type { Proposal } from "./proposal.js";
import { staleProblem, whyStale } from "./stale.js";
import { inputOf, textOfSubject } from "./waiting.js";
import { Workspace } from "./workspace.js";

const UNANSWERED = { yes: undefined, approvedPlan: undefined };
/** So that `undo 2`, meant as two steps, never finds a patch whose id starts with 2. */
const MIN_PREFIX = 4;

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

  /** The patches that can be redone, the last undone first. */
  async undone(): Promise<ListedPatch[]> {
    return (await this.records("redo")).map((stored) => ({
      ...beforeItsUndo(entryOf(stored)),
      state: "undone",
      cwd: stored.cwd,
    }));
  }

  /** The plans that wait for approval here, newest first, and the other workspaces in which some wait. */
  async pending(): Promise<{ plans: ListedPatch[]; elsewhere: string[] }> {
    const all = this.waiting.list();
    const near = new Set(await this.nearby(all.map(({ cwd }) => cwd)));
    const plans: ListedPatch[] = [];
    for (const waiting of all.filter(({ cwd }) => near.has(cwd))) {
      const proposal = await this.planAgain(waiting, UNANSWERED).catch(() => undefined);
      plans.push(
        proposal?.planId === waiting.id ? listed(waiting, await proposal.preview()) : await this.listStale(waiting),
      );
    }
    return { plans, elsewhere: [...new Set(all.flatMap(({ cwd }) => (near.has(cwd) ? [] : cwd)))] };
  }

  /** A recorded or waiting patch, by default the last recorded. Only a "person" sees guarded files. Throws `PatchError`. */
  async show(idOrStart?: string, reader: Reader = "model"): Promise<ShownPatch> {
    const all = [...(await this.records("undo")), ...(idOrStart === undefined ? [] : await this.records("redo"))];
    const id = idOrStart && wholeId(idOrStart, [...this.waiting.ids(), ...all.map((it) => it.id)]);
    const [waiting] = id === undefined ? [] : this.waiting.list(id);
    if (waiting) return this.showWaiting(waiting, reader);
    const stored = all.find((it) => it.id === (id ?? it.id));
    if (stored) return this.showRecord(stored, reader);
    const what = id === undefined ? "no patch is on record" : `no patch "${id}" is on record or waiting`;
    const help = "`patchgate history` and `patchgate pending` list them";
    throw new PatchError({ code: "nothing-to-show", message: `${what} for ${this.cwd}`, help });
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
      if (!waiting) return refused([wholeId(id, this.waiting.ids()) === id ? notWaiting(id) : onlyTheStart(id)]);
      const proposal = await this.planAgain(waiting, { approvedPlan: id });
      const outcome = await proposal.commit({ signal });
      const isStale = outcome.status === "refused" && !(await this.isCurrent(waiting));
      // Only now may it be known that a patch does not fit a guarded file. Approving it again would change nothing.
      const doesNotFit = proposal.decision === "refuse" && !isStale && !this.site.options.dryRun;
      if (outcome.status === "applied" || doesNotFit) this.waiting.forget(() => id);
      return this.located(
        isStale ? refused([staleProblem(waiting, await this.whyStale(waiting))]) : outcome,
        waiting.cwd,
      );
    };
    return apply().catch(outcomeOfError);
  }

  /** Drops a waiting plan without applying it. */
  async dismiss(idOrStart: string): Promise<Outcome> {
    try {
      const id = wholeId(idOrStart, this.waiting.ids());
      if (!this.waiting.ids().includes(id))
        return refused([{ ...notWaiting(id), help: "`patchgate pending` lists the plans that wait" }]);
      if (this.site.options.dryRun) return refused([{ code: "bad-option", message: "dismiss has no dry run" }]);
      this.waiting.forget(() => id);
      if (this.waiting.ids().includes(id))
        return refused([{ code: "io", message: `the record of plan ${id} cannot be deleted` }]);
      return { status: "applied", ...EMPTY_OUTCOME, notes: [{ code: "dismissed", message: `dismissed plan ${id}` }] };
    } catch (error) {
      return outcomeOfError(error);
    }
  }

  private async takeBack(direction: Direction, idOrStart: string | undefined): Promise<Outcome> {
    const records = await this.records(direction);
    const id =
      idOrStart &&
      wholeId(
        idOrStart,
        records.map((it) => it.id),
      );
    const { cwd = this.cwd } = records.find((it) => it.id === (id ?? it.id)) ?? {};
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
    const { id, notOwn } = subject;
    return subject.kind === "undo" ? workspace.prepareUndo({ id, notOwn }) : workspace.prepareRedo({ id });
  }

  private async isCurrent(waiting: Waiting): Promise<boolean> {
    return (await this.planAgain(waiting, UNANSWERED)).planId === waiting.id;
  }

  private whyStale(waiting: Waiting): Promise<string> {
    return this.siteAt(waiting.cwd)
      .then((site) => whyStale(waiting, site))
      .catch(causeOf);
  }

  private async listStale(waiting: Waiting): Promise<ListedPatch & { staleBecause: string }> {
    return { ...listed(waiting, waiting), state: "stale", staleBecause: await this.whyStale(waiting) };
  }

  /** It cannot be approved, so the record's own account of it will do. */
  private async showStale(waiting: Waiting, reader: Reader): Promise<ShownPatch> {
    const { diff = "", subject } = waiting;
    const entry = await this.listStale(waiting);
    const isPartial = await leavesOutAFile(diff);
    const sent = isPartial && reader === "person" && !("id" in subject) ? { sent: textOfSubject(subject) } : {};
    const { help } = staleProblem(waiting, entry.staleBecause);
    const notes = [`this is the diff as it was asked for, and it can no longer be approved; ${help}`];
    return {
      ...entry,
      newFolders: [],
      removedFolders: [],
      diff,
      ...sent,
      withheld: isPartial && reader !== "person",
      notes,
    };
  }

  private async showWaiting(waiting: Waiting, reader: Reader): Promise<ShownPatch> {
    const proposal = await this.planAgain(waiting, UNANSWERED).catch(() => undefined);
    if (proposal?.planId !== waiting.id) return this.showStale(waiting, reader);
    const request = reader === "person" ? await proposal.request() : undefined;
    const view = request ? { ...request, diff: request.fullDiff } : await proposal.preview();
    const { newFolders, removedFolders = [], diff = "" } = view;
    const withheld = !request && (await leavesOutAFile(diff));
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
function listed(waiting: Waiting, { files, findings }: Pick<Outcome, "files" | "findings">): ListedPatch {
  const { id, cwd, time, expires, subject } = waiting;
  const asks = findings.filter(({ verdict }) => verdict !== "allow");
  const takesBack = "id" in subject && { takesBack: { direction: subject.kind, id: subject.id } };
  return { id, state: "waiting", cwd, time, expires, ...takesBack, files, findings: asks };
}

async function leavesOutAFile(diff: string): Promise<boolean> {
  const { WITHHELD } = await import("../report/preview.js");
  return diff.includes(`\n(${WITHHELD})\n`);
}

/** The id that starts with `given`, or else `given` itself. Throws `PatchError` if several do. */
function wholeId(given: string, ids: readonly string[]): string {
  const matches = given.length < MIN_PREFIX ? [] : [...new Set(ids)].filter((id) => id.startsWith(given));
  if (matches.length <= 1 || matches.includes(given)) return matches.length === 1 ? (matches[0] as string) : given;
  const message = `"${given}" is the start of ${listOf(matches)}`;
  throw new PatchError({ code: "bad-option", message, help: "give more of the id" });
}

const notWaiting = (id: string): Problem => ({
  code: "not-waiting",
  message: `no plan "${id}" is waiting: it has been answered, is over a day old, or was not kept`,
  help: "`patchgate pending` lists the plans that wait; for any other, pipe its patch to this command",
});

/** An agent could make another plan whose id starts alike, and swap it for the one that was read. */
const onlyTheStart = (id: string): Problem => ({
  code: "not-waiting",
  message: `"${id}" is only the start of an id, and an approval needs all of it`,
  help: `copy it from the first line of \`patchgate show ${id}\``,
});

/** Looks at the current folder and the workspaces near it. Here `history` is on by default. Throws `PatchError` for a bad option. */
export const openSupervisor = async (options: ApplyOptions = {}): Promise<Supervisor> =>
  new Supervisor(await locate({ ...options, history: options.history ?? true }));
