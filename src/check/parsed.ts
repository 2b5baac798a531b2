/** A parser's verdict on one file. It stops at the first error. */
export type Parsed = { readonly kind: "clean" } | ParseError | { readonly kind: "unknown"; readonly reason: string };

export interface ParseError {
  readonly kind: "error";
  readonly line: number | undefined;
  readonly column?: number | undefined;
  readonly message: string;
}

export const CLEAN: Parsed = { kind: "clean" };
export const GAVE_UP: Parsed = { kind: "unknown", reason: "the parser gave up on it" };
