import type { CheckedFile } from "../port.js";

/** A parser's verdict on one file. It stops at the first error. */
export type Parsed = { readonly kind: "clean" } | ParseError | { readonly kind: "unknown"; readonly reason: string };

export interface ParseError {
  readonly kind: "error";
  /** Both count from 1. */
  readonly line: number;
  readonly column: number;
  readonly message: string;
}

/** Throws if the parser itself fails, as it does when nesting overflows the stack. */
export type Parser = (file: Pick<CheckedFile, "path" | "text">) => Parsed | Promise<Parsed>;

export const CLEAN: Parsed = { kind: "clean" };

export function errorAt(text: string, offset: number, message: string): ParseError {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { kind: "error", line: lines.length, column: (lines.at(-1) as string).length + 1, message };
}

/** Tries each dialect that a file might be in. If none parses, the one that got furthest is taken for the one meant. */
export function inAnyDialect<Dialect>(dialects: readonly Dialect[], parse: (dialect: Dialect) => Parsed): Parsed {
  let furthest: ParseError | undefined;
  for (const dialect of dialects) {
    const parsed = parse(dialect);
    if (parsed.kind !== "error") return parsed;
    if (!furthest || (parsed.line - furthest.line || parsed.column - furthest.column) > 0) furthest = parsed;
  }
  return furthest ?? CLEAN;
}
