import type { Attributes, Storage } from "../fs/port.js";
import type { Landing } from "../place/update.js";
import type { Surroundings } from "../policy/policy.js";
import type { Note } from "../problem.js";
import { type Splices, sizeOf } from "../text/splice.js";

/** What a patch would do, as bytes before and after for each canonical path. Nothing later changes or recomputes it. */
export interface Plan {
  /** Where it was planned, and so the only place where it can be committed. */
  readonly storage: Storage;
  /** The canonical workspace. */
  readonly cwd: string;
  readonly changes: readonly Change[];
  /** Paths that the patch names but leaves as they are. They are still judged and rechecked. */
  readonly unchanged: readonly Change[];
  /** Parents first. */
  readonly newFolders: readonly string[];
  /** For each new folder that is a removed one under another name, its old path. */
  readonly movedFolders?: ReadonlyMap<string, string> | undefined;
  /** Of removed folders, and of new ones that do not get the defaults, such as one that undo brings back. */
  readonly folderAttributes?: ReadonlyMap<string, Attributes> | undefined;
  /** Children first. */
  readonly removedFolders: readonly string[];
  /** What the planner saw around these paths that bears on their guards. */
  readonly surroundings: Surroundings;
  readonly operations: readonly PlannedOperation[];
  readonly notes: readonly Note[];
  /** True for an undo, whose content comes from the history and not from whoever asks for it. */
  readonly restores?: true;
  /** Set where the usual id, a hash of the bytes, would tell something of a guarded file. */
  readonly id?: string;
}

/** An operation with its paths as the patch spelled them. */
export interface PlannedOperation {
  readonly kind: "add" | "update" | "delete";
  readonly path: string;
  readonly moveTo?: string;
  readonly chunks?: readonly Landing[];
}

export type Content = FileContent | LargeFile | LinkContent;

/** An edited file stays in parts, since writing and hashing it need no copy of the whole. */
export class FileContent {
  readonly kind = "file";
  readonly size: number;
  #joined: Buffer | undefined;

  constructor(
    readonly parts: readonly Buffer[],
    /** Absent for a new file, which gets the defaults. */
    readonly attributes?: Attributes | undefined,
  ) {
    this.size = sizeOf(parts);
  }

  get bytes(): Buffer {
    this.#joined ??= this.parts.length === 1 ? (this.parts[0] as Buffer) : Buffer.concat(this.parts);
    return this.#joined;
  }

  holds(bytes: Buffer): boolean {
    let at = 0;
    return (
      bytes.length === this.size &&
      this.parts.every((part) => {
        at += part.length;
        return part.compare(bytes, at - part.length, at) === 0;
      })
    );
  }
}

/** A file over the size limit. It can be moved and deleted, and is never read. */
export interface LargeFile {
  readonly kind: "large";
  readonly size: number;
  readonly modifiedAt: number;
  readonly attributes: Attributes;
}

export interface LinkContent {
  readonly kind: "link";
  readonly target: string;
}

/** What becomes of the content that a path had. "overwritten" is lost without the patch having said so. */
export type Fate = "kept" | "moved" | "deleted" | "overwritten";

export interface Change {
  readonly path: string;
  /** The links through which the patch reached it. */
  readonly via: readonly string[];
  readonly before: Content | undefined;
  readonly after: Content | undefined;
  /** Undefined when there was nothing before. */
  readonly fate: Fate | undefined;
  /** The path whose `before` became this `after`: this one for an edit, another for a move. */
  readonly origin: string | undefined;
  /** From the origin's bytes to these. Empty without an origin. */
  readonly splices: Splices;
  /** Present if the file becomes executable, or stops being so. */
  readonly newMode?: "755" | "644" | undefined;
  /** The change time of what was here, from before it was read. */
  readonly changedAt?: number | undefined;
  /** Whether the file here has other hard links. */
  readonly shared: boolean;
  /** Whether a model may see `before`. */
  readonly quotable: boolean;
  /** True where an edit was placed by line number alone, so that no context vouches for it. */
  readonly byNumber: boolean;
}

export const movedFrom = (change: Change): string | undefined =>
  change.origin === change.path ? undefined : change.origin;

/** Whether the file only moved, and keeps its bytes and its mode. */
export const isPlainMove = (change: Change): boolean =>
  movedFrom(change) !== undefined && change.splices.isEmpty && !change.newMode;

export const hasWork = (plan: Plan): boolean =>
  plan.changes.length + plan.newFolders.length + plan.removedFolders.length > 0;

/** Whether other hard links of the file will see the edit. */
export const isInPlace = (change: Change): boolean => change.shared && change.origin === change.path;

export function sameContent(a: Content | undefined, b: Content | undefined): boolean {
  if (a?.kind === "file" && b?.kind === "file") return a.attributes?.mode === b.attributes?.mode && b.holds(a.bytes);
  if (a?.kind === "large" && b?.kind === "large")
    return a.attributes.mode === b.attributes.mode && a.size === b.size && a.modifiedAt === b.modifiedAt;
  return a?.kind === "link" && b?.kind === "link" ? a.target === b.target : a === b;
}
