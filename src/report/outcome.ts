import type { BrokenReport } from "../commit/rollback.js";
import { shownPath } from "../fs/paths.js";
import { type Change, movedFrom, type Plan, type PlannedOperation } from "../plan/plan.js";
import type { Decision, Finding } from "../policy/policy.js";
import type { Note, Problem } from "../problem.js";
import type { Diagnostics, UncheckedFile } from "./diagnostics.js";

export type Status = Outcome["status"];

export type Folders = Pick<Outcome, "newFolders" | "removedFolders">;

/** The net effect on one file. Paths are final: relative inside the workspace, absolute outside. */
export interface FileReport {
  readonly kind: "new" | "modified" | "overwritten" | "moved" | "deleted";
  readonly path: string;
  /** Where its content came from, if it moved. */
  readonly from?: string;
  /** Present if it becomes executable, or stops being so. */
  readonly mode?: "755" | "644";
  /** Line counts. Only in previews and asks, and not for binary files. */
  readonly added?: number;
  readonly removed?: number;
}

/** What became of a patch. Plain JSON, and fit to show to a model. No file has changed unless it is applied or broken. */
export type Outcome = Report &
  (
    | { readonly status: "applied" | "refused" | "rejected" }
    | ({ readonly status: "previewed" } & Required<Pick<Report, "verdict" | "planId" | "diff">>)
    | ({ readonly status: "ask" } & Required<Pick<Report, "planId" | "diff">>)
    | { readonly status: "broken"; readonly rollback: BrokenReport }
  );

interface Report {
  /** The patch's operations as it spelled them, and where each chunk landed. Empty if it has no plan. */
  readonly operations: readonly PlannedOperation[];
  readonly files: readonly FileReport[];
  readonly newFolders: readonly string[];
  /** Present if there are any. */
  readonly removedFolders?: readonly string[];
  /** What asks or rejects. A preview lists what allows, too. */
  readonly findings: readonly Finding[];
  readonly notes: readonly Note[];
  /** Why it was not applied. */
  readonly problems: readonly Problem[];
  /** In a preview: what would happen. */
  readonly verdict?: Decision;
  /** In a preview or an ask: pass it as `approvedPlan` to apply exactly this plan. */
  readonly planId?: string;
  /** In a preview or an ask: a unified diff, without the content of files whose path needs approval. */
  readonly diff?: string;
  /** The id of the patch in the history, if it was recorded. */
  readonly historyId?: string;
  readonly rollback?: BrokenReport;
  /** The errors in the files of an applied patch, if a check was asked for. */
  readonly diagnostics?: Diagnostics;
  /** The files that the syntax gate let through because it could not judge them. */
  readonly ungated?: readonly UncheckedFile[];
}

/** One request for the whole patch. It is for a person: its diff hides nothing, and its text is not escaped. */
export interface ApprovalRequest {
  readonly planId: string;
  readonly cwd: string;
  readonly files: readonly FileReport[];
  readonly newFolders: readonly string[];
  /** Present if there are any. */
  readonly removedFolders?: readonly string[];
  /** Why it asks. */
  readonly findings: readonly Finding[];
  /** The first 200 lines of the diff. */
  readonly diff: string;
  /** Whether `diff` leaves anything out. */
  readonly clipped: boolean;
  readonly fullDiff: string;
}

export const EMPTY_OUTCOME = {
  operations: [],
  files: [],
  newFolders: [],
  findings: [],
  notes: [],
  problems: [],
} as const;

/** The changes that are reported. The place that a file moved from is part of the move. */
export const reportedChanges = (plan: Pick<Plan, "changes">): Change[] =>
  plan.changes.filter((change) => change.after || change.fate !== "moved");

export function fileReport(cwd: string, change: Change): FileReport {
  const { after, fate } = change;
  const from = movedFrom(change);
  const fresh = from === undefined ? "new" : "moved";
  const kind = !after
    ? "deleted"
    : fate === "kept"
      ? "modified"
      : fate === undefined || fate === "moved"
        ? fresh
        : "overwritten";
  const path = shownPath(cwd, change.path);
  const mode = change.newMode && { mode: change.newMode };
  return from === undefined ? { kind, path, ...mode } : { kind, path, from: shownPath(cwd, from), ...mode };
}

export function describePlan(plan: Plan): Pick<Outcome, "operations" | "files" | "newFolders" | "removedFolders"> {
  const removedFolders = plan.removedFolders.map((folder) => shownPath(plan.cwd, folder)).reverse();
  return {
    operations: plan.operations,
    files: reportedChanges(plan).map((change) => fileReport(plan.cwd, change)),
    newFolders: plan.newFolders.map((folder) => shownPath(plan.cwd, folder)),
    ...(removedFolders.length > 0 ? { removedFolders } : {}),
  };
}
