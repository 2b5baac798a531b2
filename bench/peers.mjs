import { join } from "node:path";
import { applyDiff as sdkApplyDiff } from "@openai/agents-core";
import { applyDiff } from "../dist/lib/index.js";
import { CODEX } from "./codex.mjs";
import { contendersOn, medians } from "./contenders.mjs";
import { CLI, inWorkspace, milliseconds, peakMemory, printTable, spawn, timed } from "./measure.mjs";
import { WORKLOADS } from "./workloads.mjs";

const EARLY = join(import.meta.dirname, "early.mjs");

const versus = (peer, ours) => (peer ? `${milliseconds(ours)}, ${(peer / ours).toFixed(1)}x` : milliseconds(ours));

async function onFiles({ name, runs }, workload) {
  const input = Buffer.from(workload.patch);
  const contenders = contendersOn(workload);
  const turns = [contenders.codex, contenders.library, contenders.floor, contenders.cli];
  const [codex, library, floor, cli] = await medians(turns, { runs });
  const early = JSON.parse(spawn([process.execPath, EARLY, name]).stdout);
  const memory = (command) => inWorkspace(workload, (cwd) => peakMemory(command, cwd, input));
  const touched = Object.values({ ...workload.after, ...workload.before }).reduce(
    (sum, text) => sum + text.length,
    input.length,
  );
  return [
    name,
    codex ? milliseconds(codex) : "not run",
    versus(codex, library),
    versus(...early),
    versus(codex, floor),
    versus(codex, cli),
    `${(touched / 2 ** 20).toFixed(1)} MB`,
    CODEX ? await memory([CODEX]) : "not run",
    await memory([process.execPath, CLI]),
  ];
}

async function onText({ name, runs }, { before, after, diff }) {
  // A small text takes microseconds, so one sample is many calls.
  const calls = Math.ceil(2_000_000 / before.length);
  const clocked = (apply) => async () => {
    let result;
    const time = await timed(() => {
      for (let call = 0; call < calls; call++) result = apply(before, diff);
    });
    if (result !== after) throw new Error(`wrong result for ${name}`);
    return time / calls;
  };
  const [sdk, ours] = await medians([clocked(sdkApplyDiff), clocked(applyDiff)], { runs });
  return [name, milliseconds(sdk), versus(sdk, ours)];
}

export async function comparePeers(only) {
  const [fileRows, textRows] = [[], []];
  for (const entry of WORKLOADS.filter(({ name }) => only.test(name))) {
    const workload = entry.make();
    fileRows.push(await onFiles(entry, workload));
    if (workload.single) textRows.push(await onText(entry, workload.single));
  }
  printTable(
    [
      "workload",
      "Codex",
      "library",
      "library, early calls",
      "floor",
      "CLI",
      "files and patch",
      "Codex's peak",
      "CLI's peak",
    ],
    fileRows,
  );
  printTable(["`applyDiff`", "Agents SDK", "patchgate"], textRows);
  console.log(`Peak memory of \`node -e 0\`: ${peakMemory([process.execPath, "-e", "0"])}\n`);
}

/** The command on the smallest workload, beside a Node that does nothing. */
export async function compareStarts(only) {
  if (!only.test("start")) return;
  const [smallest] = WORKLOADS;
  const { bareNode, cli, floorCommand } = contendersOn(smallest.make());
  const [bare, ...others] = await medians([bareNode, cli, floorCommand], smallest);
  const cells = others.map((time) => `${milliseconds(time)}, ${(time / bare).toFixed(2)}x`);
  printTable(["start", "`node -e 0`", "CLI, 1 file", "the floor"], [[process.version, milliseconds(bare), ...cells]]);
}
