import { join } from "node:path";
import { applyPatch } from "../dist/lib/index.js";
import { CODEX } from "./codex.mjs";
import { commitBarely } from "./floor.cjs";
import { CLI, inWorkspace, median, spawn, timed } from "./measure.mjs";

const FLOOR = join(import.meta.dirname, "floor.cjs");

const resultsOf = ({ before, after }) =>
  Object.entries(after).map(([path, text]) => ({ path, bytes: Buffer.from(text), isNew: !(path in before) }));

/** Each function runs the workload once, and gives its time. */
export function contendersOn(workload) {
  const node = process.execPath;
  const input = Buffer.from(workload.patch);
  const clocked = (work) => () => inWorkspace(workload, (cwd) => timed(() => work(cwd)));
  return {
    codex: CODEX ? clocked((cwd) => spawn([CODEX], cwd, input)) : () => 0,
    library: clocked((cwd) => applyPatch(workload.patch, { cwd })),
    cli: clocked((cwd) => spawn([node, CLI], cwd, input)),
    // Getters, so that the early calls' process does not carry a second copy of its files.
    get floor() {
      const results = resultsOf(workload);
      return clocked((cwd) => commitBarely(cwd, results));
    },
    get floorCommand() {
      const [{ path, bytes }] = resultsOf(workload);
      return clocked((cwd) => spawn([node, FLOOR, path], cwd, bytes));
    },
    bareNode: () => timed(() => spawn([node, "-e", "0"])),
  };
}

/** Takes turns, so that a slow spell of the machine falls on all alike. */
export async function medians(contenders, { runs, warmUps = Math.ceil(runs / 4) }) {
  const times = contenders.map(() => []);
  for (let round = -warmUps; round < runs; round++) {
    for (const [index, contender] of contenders.entries()) {
      const time = await contender();
      if (round >= 0) times[index].push(time);
    }
  }
  return times.map(median);
}
