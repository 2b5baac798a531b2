import type { Command } from "commander";
import type { Flags } from "./run.js";

/** Wraps a command's work, which resolves to its exit code, as a commander action. */
export type Action = <Own = object>(
  run: (flags: Flags & Own, argument: string | undefined) => Promise<number>,
) => (this: Command) => Promise<void>;
