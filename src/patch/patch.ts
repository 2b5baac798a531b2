import type { Ending } from "../text/lines.js";

/** File operations that run in order, as one transaction. */
export interface Patch {
  readonly operations: readonly Operation[];
}

export type Operation = AddFile | DeleteFile | UpdateFile;

/** What an Add or an Update can say besides its lines. */
export interface FileProperties {
  /** From "*** Mode:". If it is left out, a file keeps its mode, and a new one is not executable. */
  readonly executable?: boolean;
  /** The added lines are meant literally, so none is refused as debris. */
  readonly asWritten?: true;
}

export interface AddFile extends FileProperties {
  readonly kind: "add";
  readonly path: string;
  /** The whole file, exactly. */
  readonly content: string;
}

export interface DeleteFile {
  readonly kind: "delete";
  readonly path: string;
}

export interface UpdateFile extends FileProperties {
  readonly kind: "update";
  readonly path: string;
  readonly moveTo?: string;
  /** Empty only for a plain move, or a change of mode. */
  readonly chunks: readonly Chunk[];
}

export interface Chunk {
  /** Lines that lead to the place, outermost first. */
  readonly anchors: readonly string[];
  readonly lines: readonly ChunkLine[];
  /** The 1-based file line at which the chunk says it starts. It only chooses among equal matches. 0 places nothing. */
  readonly startLine?: number;
  /** The name after a unified diff's line numbers. It too only chooses among equal matches. */
  readonly scope?: string;
  readonly endOfFile?: true;
  /** An empty line came after it, which may be spacing or context. It never chooses a place, but can cast doubt on one. */
  readonly blankAfter?: true;
  /** Where `lines` starts in the patch text, for messages. */
  readonly patchLine?: number;
}

export interface ChunkLine {
  readonly kind: "context" | "removed" | "added";
  readonly text: string;
  /** Set only where a note states it. Otherwise the file decides. */
  readonly ending?: Ending;
}

export const PREFIXES = { context: " ", removed: "-", added: "+" } as const;

export const ENDING_NOTES: Readonly<Record<Ending, string>> = {
  "": "\\ No newline at end of file",
  "\r\n": "\\ Ends with CRLF",
  "\r": "\\ Ends with CR",
  "\n": "\\ Ends with LF",
};

export const AS_WRITTEN = "\\ As written";
