// npm run bench [PATTERN]: the workloads whose name matches, as Markdown tables. docs/benchmarks.md has the method.
import { cpus } from "node:os";
import { CODEX } from "./codex.mjs";
import { measureGrowth } from "./growth.mjs";
import { comparePeers, compareStarts } from "./peers.mjs";

const only = new RegExp(process.argv[2] ?? "");
console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} x ${cpus()[0]?.model}\n`);
if (!CODEX) console.log("CODEX_APPLY_PATCH is not set, so Codex is left out.\n");
await comparePeers(only);
await compareStarts(only);
await measureGrowth(only);
