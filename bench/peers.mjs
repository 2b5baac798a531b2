import { applyDiff as sdkApplyDiff } from "@openai/agents-core";
import { applyDiff, applyPatch } from "../dist/lib/index.js";
import { CODEX } from "./codex.mjs";
import { CLI, inWorkspace, median, milliseconds, peakMemory, printTable, spawn, timed } from "./measure.mjs";
import { WORKLOADS } from "./workloads.mjs";

const versus = (peer, ours) => (peer ? `${milliseconds(ours)}, ${(peer / ours).toFixed(1)}x` : milliseconds(ours));

/** Takes turns, so that a slow spell of the machine falls on all alike. The first rounds only warm up. */
async function medians(runs, contenders) {
  const times = contenders.map(() => []);
  for (let round = -Math.ceil(runs / 4); round < runs; round++) {
    for (const [index, contender] of contenders.entries()) {
      const time = await contender();
      if (round >= 0) times[index].push(time);
    }
  }
  return times.map(median);
}

async function onFiles({ name, runs }, workload) {
  const input = Buffer.from(workload.patch);
  const clocked = (work) => () => inWorkspace(workload, (cwd) => timed(() => work(cwd)));
  const [codex, library, cli, node] = await medians(runs, [
    CODEX ? clocked((cwd) => spawn([CODEX], cwd, input)) : () => 0,
    clocked((cwd) => applyPatch(workload.patch, { cwd })),
    clocked((cwd) => spawn([process.execPath, CLI], cwd, input)),
    () => timed(() => spawn([process.execPath, "-e", "0"])),
  ]);
  const memory = (command) => inWorkspace(workload, (cwd) => peakMemory(command, cwd, input));
  const touched = Object.values({ ...workload.after, ...workload.before }).reduce(
    (sum, text) => sum + text.length,
    input.length,
  );
  return [
    name,
    codex ? milliseconds(codex) : "not run",
    versus(codex, library),
    versus(codex, cli),
    milliseconds(node),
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
  const [sdk, ours] = await medians(runs, [clocked(sdkApplyDiff), clocked(applyDiff)]);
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
    ["workload", "Codex", "library", "CLI", "`node -e 0`", "files and patch", "Codex's peak", "CLI's peak"],
    fileRows,
  );
  printTable(["`applyDiff`", "Agents SDK", "patchgate"], textRows);
  console.log(`Peak memory of \`node -e 0\`: ${peakMemory([process.execPath, "-e", "0"])}\n`);
}
