import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createPatchStream } from "../dist/lib/index.js";
import { CLI, inWorkspace, median, milliseconds, printTable, spawn, timed } from "./measure.mjs";
import { manyFiles, oneFile } from "./workloads.mjs";

const RUNS = 5;
const SHAPES = {
  files: (scale) => manyFiles(20 * scale, 5, 4 * scale),
  lines: (scale) => oneFile(8000 * scale, 100 * scale),
};

function command(cwd, args, input, expected = 0) {
  const run = spawn([process.execPath, CLI, ...args], cwd, input);
  if (run.status !== expected) throw new Error(`patchgate ${args.join(" ")} exited with ${run.status}: ${run.stderr}`);
  return run.stdout;
}

const unchanged = ({ before }, work) => inWorkspace({ before, after: before }, work);

const TASKS = {
  "every chunk fails, with hints": (it) => {
    const patch = it.patch.replaceAll("\n-    const", "\n-    konst");
    return unchanged(it, (cwd) => timed(() => command(cwd, [], patch, 1)));
  },
  "`--dry-run`": (it) => unchanged(it, (cwd) => timed(() => command(cwd, ["--dry-run"], it.patch))),
  "`--json`": (it) => inWorkspace(it, (cwd) => timed(() => command(cwd, ["--json"], it.patch))),
  "`convert`": (it) =>
    unchanged(it, (cwd) => {
      const diff = command(cwd, ["convert", "--to", "unified"], it.patch);
      return timed(() => command(cwd, ["convert"], diff));
    }),
  "`undo`": (it) =>
    unchanged(it, (cwd) => {
      command(cwd, [], it.patch);
      return timed(() => command(cwd, ["undo"]));
    }),
  "streaming, 4 characters at a time": ({ patch }) =>
    timed(() => {
      const stream = createPatchStream();
      for (let at = 0; at < patch.length; at += 4) stream.push(patch.slice(at, at + 4));
      if (!stream.end().ok) throw new Error("the stream did not parse");
    }),
  "MCP round trip": (it) =>
    inWorkspace(it, async (cwd) => {
      const client = new Client({ name: "bench", version: "1" });
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp"], cwd, env: process.env }),
      );
      const time = await timed(() => client.callTool({ name: "apply_patch", arguments: { patch: it.patch } }));
      await client.close();
      return time;
    }),
};

/** Times the other features at a usual size and at ten times that, as many files and as one long file. */
export async function measureGrowth(only) {
  const workloads = Object.values(SHAPES).flatMap((make) => [make(1), make(10)]);
  const rows = [];
  for (const [name, task] of Object.entries(TASKS).filter(([name]) => only.test(name))) {
    const row = [name];
    for (const workload of workloads) {
      const times = [];
      for (let run = 0; run < RUNS; run++) times.push(await task(workload));
      row.push(milliseconds(median(times)));
    }
    rows.push(row);
  }
  printTable(["100 chunks, then 1,000", "20 files", "200 files", "8,000 lines", "80,000 lines"], rows);
}
