import type { Problem } from "./problem.js";

export const MIB = 1024 * 1024;

export const DEFAULT_LIMITS = {
  patchBytes: 64 * MIB,
  operations: 20_000,
  // A chunk or one of its lines takes far more memory than its text, so the size of the patch does not bound them.
  chunks: 200_000,
  chunkLines: 2_000_000,
  /** The largest file to update. Larger ones can be moved and deleted, and are never read. */
  fileBytes: 256 * MIB,
};

export type Limits = Readonly<typeof DEFAULT_LIMITS>;

/** An object with a value for each limit. */
export function forEachLimit<T>(valueFor: (name: keyof Limits) => T): Record<keyof Limits, T> {
  const names = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];
  return Object.fromEntries(names.map((name) => [name, valueFor(name)])) as Record<keyof Limits, T>;
}

export function pastLimit(subject: string, name: keyof Limits, limits: Limits): Problem {
  const limit = limits[name];
  const size = limit % MIB === 0 ? `${limit / MIB} MiB` : `${limit} bytes`;
  const amount = name.endsWith("Bytes") ? size : `${limit} ${name === "chunkLines" ? "lines in chunks" : name}`;
  return {
    code: "too-large",
    message: `${subject} is over the limit of ${amount}`,
    help: `${name === "fileBytes" ? "raise" : "split the patch, or raise"} limits.${name} in the policy`,
  };
}
