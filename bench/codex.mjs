import { spawnSync } from "node:child_process";
import { basename } from "node:path";

/** Codex's binary, under the name that makes it act as the patch command. docs/benchmarks.md says how to get it. */
export const CODEX = process.env.CODEX_APPLY_PATCH;

if (CODEX && basename(CODEX) !== "apply_patch") throw new Error("CODEX_APPLY_PATCH must be a link named apply_patch");

/** It checks no paths, so `cwd` is always a scratch folder. */
export const runCodex = (cwd, input) => spawnSync(CODEX, [], { cwd, input, encoding: "utf8", maxBuffer: 1 << 28 });
