import type { Problem } from "./problem.js";

export interface Limits {
  readonly patchBytes: number;
  readonly operations: number;
  /** The largest file to update. Larger ones can be moved and deleted, and are never read. */
  readonly fileBytes: number;
}

export const MIB = 1024 * 1024;

export const DEFAULT_LIMITS: Limits = { patchBytes: 64 * MIB, operations: 20_000, fileBytes: 256 * MIB };

export function pastLimit(subject: string, name: keyof Limits, limits: Limits): Problem {
  const limit = limits[name];
  const size = limit % MIB === 0 ? `${limit / MIB} MiB` : `${limit} bytes`;
  return {
    code: "too-large",
    message: `${subject} is over the limit of ${name === "operations" ? `${limit} operations` : size}`,
    help: `${name === "fileBytes" ? "raise" : "split the patch, or raise"} limits.${name} in the policy`,
  };
}
