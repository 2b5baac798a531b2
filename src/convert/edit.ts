/** One change in another edit format, as plain data. Line numbers count from 1, in the file as earlier edits left it. */
export type Edit = WriteEdit | InsertEdit | LinesEdit | StrReplaceEdit | RemoveEdit | SearchReplaceEdit;

export interface Literal {
  /** The new text and the path are meant as they are, so neither is refused as a slip. */
  readonly asWritten?: boolean | null | undefined;
}

/** The three kinds differ only in the default of `ifExists`: "error", "overwrite" and "append". */
export interface WriteEdit extends Literal {
  readonly kind: "create" | "overwrite" | "append";
  readonly path: string;
  readonly content: string;
  readonly ifExists?: "error" | "overwrite" | "append" | null | undefined;
  /** Whether missing folders are made. The default is true. */
  readonly createParents?: boolean | null | undefined;
}

export interface InsertEdit extends Literal {
  readonly kind: "insert";
  readonly path: string;
  /** The number that the first new line will have. One past the last line adds to the end. */
  readonly line: number;
  readonly content: string;
}

/** Both ends of the range are included. */
export type LinesEdit = { readonly path: string; readonly startLine: number; readonly endLine: number } & (
  | { readonly kind: "delete_lines" }
  | ({ readonly kind: "replace_lines"; readonly content: string } & Literal)
);

export interface StrReplaceEdit extends Literal {
  readonly kind: "str_replace";
  readonly path: string;
  /** Literal text, which must occur exactly once unless `replaceAll` is set. */
  readonly oldText: string;
  readonly newText: string;
  readonly replaceAll?: boolean | null | undefined;
}

export interface RemoveEdit {
  readonly kind: "remove";
  readonly path: string;
}

export interface SearchReplaceEdit extends Literal {
  readonly kind: "search_replace";
  /** Text that holds Aider's SEARCH/REPLACE blocks. */
  readonly blocks: string;
  /** The file of all the blocks. Without it, each is named on the line above its block. */
  readonly path?: string | null | undefined;
}

/** The input of Anthropic's text editor tool. It may stand in a list of edits. */
export type TextEditorCommand = { readonly path: string } & Literal &
  (
    | { readonly command: "create"; readonly file_text: string }
    | { readonly command: "str_replace"; readonly old_str: string; readonly new_str?: string }
    | { readonly command: "insert"; readonly insert_line: number; readonly insert_text: string }
  );
