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
  const [codex, library, cli] = await medians([contenders.codex, contenders.library, contenders.cli], { runs });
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
    ["workload", "Codex", "library", "library, early calls", "CLI", "files and patch", "Codex's peak", "CLI's peak"],
    fileRows,
  );
  printTable(["`applyDiff`", "Agents SDK", "patchgate"], textRows);
  console.log(`Peak memory of \`node -e 0\`: ${peakMemory([process.execPath, "-e", "0"])}\n`);
}

/** The small workloads, where the protocol's own calls are much of the time. */
export async function compareFloors(only) {
  const rows = [];
  for (const entry of only.test("floor") ? WORKLOADS.slice(0, 3) : []) {
    const contenders = contendersOn(entry.make());
    const [codex, floor] = await medians([contenders.codex, contenders.floor], entry);
    rows.push([entry.name, codex ? milliseconds(codex) : "not run", versus(codex, floor)]);
  }
  printTable(["floor", "Codex", "the protocol's calls alone"], rows);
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
