import type { SimpleStorage } from "./simple.js";

/** Where files live. */
export type Storage = FileSystem | SimpleStorage;

export type Awaitable<T> = T | Promise<T>;

export const isPending = <T>(answer: Awaitable<T>): answer is Promise<T> =>
  typeof (answer as Promise<T> | undefined)?.then === "function";

/** What a file keeps through an edit, apart from its bytes. */
export interface Attributes {
  /** Permission bits, such as 0o644. */
  readonly mode: number;
  /** For a new file: the umask, or its folder's default ACL, still takes bits from `mode`. */
  readonly masked?: true | undefined;
  readonly owner?: { readonly uid: number; readonly gid: number } | undefined;
  /** Read only for a file or folder that may have to be made anew. */
  readonly extended?: ExtendedAttributes | undefined;
}

/** Values in base64, by name. */
export type ExtendedAttributes = Readonly<Record<string, string>>;

export interface Entry extends Attributes {
  readonly kind: "file" | "folder" | "link" | "special";
  readonly size: number;
  /** The same for all names of one file, like an inode number. */
  readonly id: string;
  /** How many names the file has. */
  readonly links: number;
  /** When its bytes last changed, in milliseconds. */
  readonly modifiedAt: number;
  /** When anything about it last changed. Unlike `modifiedAt`, no copy or archive can set it. */
  readonly changedAt: number;
  /** When it was made, where the storage knows. */
  readonly createdAt?: number | undefined;
  readonly writable: boolean;
  /** Whether it belongs to another user. */
  readonly foreign: boolean;
}

/** Whether a file has other hard links. */
export const hasOtherNames = (entry: Entry | undefined): boolean => entry?.kind === "file" && entry.links > 1;

/** Paths are absolute. Failures are errors with a POSIX `code`, as Node's are. */
export interface FileReader {
  /** True if its paths are this machine's own, so that other programs see the same files. */
  readonly onDisk?: boolean;
  /** Names a storage that is not the disk, such as a sandbox, so that its history can outlive the process. */
  readonly name?: string | undefined;
  /** Set by `simpleStorage` alone: it sees no links or modes, and cannot tell whether a folder exists. */
  readonly filesOnly?: boolean;
  /** Where each call is slow, fetches these files at once, so that the calls about them need not wait. */
  preload?(paths: readonly string[]): Promise<void>;
  /** Describes a link itself, not its target. Undefined when nothing is there. */
  stat(path: string): Awaitable<Entry | undefined>;
  read(path: string): Awaitable<Uint8Array>;
  readLink(path: string): Awaitable<string>;
  list(folder: string): Awaitable<readonly string[]>;
  /** They come back in the `Attributes` of a file or folder that is made in this one's place. Never fails. */
  extendedAttributes?(path: string): ExtendedAttributes | undefined;
}

/** A flush that has begun. It never rejects, so it can wait its turn unobserved, and gives its error if it has one. */
export type Flush = Promise<Error | undefined>;

export interface PartsEdit {
  readonly parts: readonly Uint8Array[];
  /** How many of their first bytes the file already holds. */
  readonly unchanged: number;
  /** The file as it was rechecked, and the bytes that it must still hold. */
  readonly seen?: Entry | undefined;
  readonly expected?: Uint8Array | undefined;
  /** True if no other write follows that its flush could overlap. */
  readonly isLast?: boolean;
}

/** The system calls that `overwriteParts` makes before it changes anything. */
export const BEFORE_AN_EDIT: readonly string[] = ["open", "fstat", "read"];

/** The storage that a commit needs. Nothing has to be durable before `flush`. */
export interface FileSystem extends FileReader {
  /** Whether a file holds exactly these bytes. */
  matches(path: string, bytes: Uint8Array): Awaitable<boolean>;
  /**
   * Writes `parts`, one after another. Fails with EEXIST if the name is taken. Nobody whom `attributes` excludes may ever
   * see the bytes.
   */
  create(path: string, parts: readonly Uint8Array[], attributes?: Attributes): Awaitable<void>;
  createLink(path: string, target: string): Awaitable<void>;
  /** Gives a file or link a second name, or else copies it with its attributes and `modifiedAt`. */
  duplicate(from: string, to: string): Awaitable<"linked" | "copied">;
  /**
   * Writes over a file from its start, then cuts it to length, so that it stays the same file.
   * If interrupted it may leave a mix of old and new, but only in whole blocks of 512 bytes.
   */
  overwrite(path: string, bytes: Uint8Array): Awaitable<void>;
  /**
   * A faster `overwrite` and `flush`, which answers once the bytes are written and their flush has begun.
   * Writes nothing and answers false if the file is no longer as `seen`, or does not hold the `expected` bytes.
   */
  overwriteParts?(path: string, edit: PartsEdit): Awaitable<false | { readonly flush: Flush }>;
  /** Without it, a patch that changes the mode of an existing file is refused. */
  setMode?(path: string, mode: number): Awaitable<void>;
  /** Atomic, and replaces a file or link at `to`. May fail with EXDEV if that is on another device. */
  rename(from: string, to: string): Awaitable<void>;
  remove(path: string): Awaitable<void>;
  /** Removes those of these files that exist, in any order. */
  discard(paths: readonly string[]): Awaitable<void>;
  /** Fails with EEXIST if the name is taken. */
  makeFolder(path: string, mode?: number, rest?: Omit<Attributes, "mode">): Awaitable<void>;
  /** Renames an empty folder to a free name. Without it, a folder that moves is made anew. */
  moveFolder?(from: string, to: string): Awaitable<void>;
  /** Fails with ENOTEMPTY unless it is empty. */
  removeFolder(path: string): Awaitable<void>;
  /** Makes the bytes and modes of these files, and the names in these folders, survive a power loss. */
  flush(files: readonly string[], folders: readonly string[]): Awaitable<void>;
  /** A `flush` of a few paths that goes on beside the calls after it. */
  beginFlush?(files: readonly string[], folders: readonly string[]): Flush;
}
