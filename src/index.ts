export type { Checker } from "./check/port.js";
export { createPatch, type Tree } from "./convert/create-patch.js";
export type { Edit, TextEditorCommand } from "./convert/edit.js";
export { disk } from "./fs/disk.js";
export { type MemoryEntry, MemoryFileSystem } from "./fs/memory.js";
export type { Attributes, Entry, FileSystem, Storage } from "./fs/port.js";
export { type SimpleCalls, type SimpleStorage, simpleStorage } from "./fs/simple.js";
export type { HistoryEntry } from "./history/history.js";
export type { Limits } from "./limits.js";
export { parsePatch } from "./patch/parse.js";
export type { Chunk, ChunkLine, Operation, Patch } from "./patch/patch.js";
export { printPatch } from "./patch/print.js";
export { parseSection, type SectionHeader } from "./patch/section.js";
export { interceptShell, type ShellCall } from "./patch/shell.js";
export { createPatchStream, type PatchStream } from "./patch/stream.js";
export { applyDiff } from "./place/apply-diff.js";
export type { Landing } from "./place/update.js";
export type { Plan } from "./plan/plan.js";
export { type Approved, approve } from "./policy/approval.js";
export { assess, type Verdict } from "./policy/assess.js";
export { savedGrants } from "./policy/grants.js";
export {
  APPROVAL_MODES,
  type Finding,
  type Grant,
  LEVELS,
  type Permission,
  type Policy,
  type Rule,
  type Ruleset,
} from "./policy/policy.js";
export { type Note, PatchError, type Problem, type ProblemCode, type Result, unwrap } from "./problem.js";
export type { Diagnostics } from "./report/diagnostics.js";
export type { ApprovalRequest, FileReport, Outcome, Status } from "./report/outcome.js";
export { formatRequest } from "./report/request.js";
export { formatPatchEntry, type ListedPatch, type ShownPatch } from "./report/shown.js";
export { formatDiff, formatJson, formatOutcome, textOfLines } from "./report/text.js";
export { createSession, type FileEvent, type Session, type SessionOptions } from "./session/session.js";
export { VERSION } from "./version.generated.js";
export { applyPatch, buildPatch, listHistory, recover, redo, undo } from "./workspace/apply.js";
export type { PatchInput } from "./workspace/job.js";
export type {
  Answer,
  ApplyOptions,
  Approver,
  CallOptions,
  CommitOptions,
  GrantStore,
  PrepareOptions,
  Progress,
  UndoOptions,
  WorkspaceOptions,
} from "./workspace/options.js";
export { outcomeOfError } from "./workspace/outcomes.js";
export type { Proposal } from "./workspace/proposal.js";
export { commit, loadRuleset, planPatch, type Receipt } from "./workspace/stages.js";
export { openSupervisor, type Supervisor } from "./workspace/supervisor.js";
export { type DiffOptions, fromUnifiedDiff, toUnifiedDiff } from "./workspace/unified.js";
export { openWorkspace, type Workspace } from "./workspace/workspace.js";
