import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const CLI = join(import.meta.dirname, "../dist/cli.js");

const scratch = fs.mkdtempSync(join(tmpdir(), "patchgate-bench-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));
process.env.XDG_STATE_HOME = join(scratch, "state");
// It makes every Node process read a certificate bundle as it starts.
delete process.env.NODE_EXTRA_CA_CERTS;

export const spawn = ([command, ...args], cwd, input) => spawnSync(command, args, { cwd, input, maxBuffer: 1 << 30 });

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const milliseconds = (time) => `${time.toPrecision(3).replace(/^(.*)e\+\d+$/, () => Math.round(time))} ms`;

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs `work` in a new workspace whose files are on the disk, as real ones are, and then checks that it holds `after`. */
export async function inWorkspace({ before, after }, work) {
  const cwd = fs.mkdtempSync(join(scratch, "ws-"));
  for (const [path, text] of Object.entries(before)) {
    fs.mkdirSync(dirname(join(cwd, path)), { recursive: true });
    fs.writeFileSync(join(cwd, path), text);
  }
  spawnSync("sync");
  const result = await work(cwd);
  for (const [path, text] of Object.entries(after)) {
    if (fs.readFileSync(join(cwd, path), "utf8") !== text) throw new Error(`wrong result in ${path}`);
  }
  fs.rmSync(cwd, { recursive: true });
  return result;
}

/** A command's peak resident memory, by GNU time. */
export function peakMemory(command, cwd, input) {
  const run = spawn(["time", "-f", "%M", ...command], cwd, input);
  if (!run.error) return `${Math.round(Number(run.stderr.toString().trim().split("\n").at(-1)) / 1024)} MB`;
  spawn(command, cwd, input);
  return "needs GNU time";
}

export function printTable(header, rows) {
  if (rows.length === 0) return;
  for (const row of [header, header.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
  console.log();
}
