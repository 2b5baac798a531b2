// Names a transaction so that any other process can tell whether it is still running.
import { readFileSync, readlinkSync } from "node:fs";
import { errorCode } from "../problem.js";

/** A holder renews its lock this often. */
export const LOCK_RENEWAL_MS = 5_000;
/** A lock is believed for this long where its holder cannot be identified: in another container, or outside Linux. */
const LOCK_LIFETIME_MS = 30_000;

const running = new Set<string>();
const randomTag = (): string => Math.random().toString(36).slice(2, 10);
let self: { machine: string; prefix: string } | undefined;

/** On Linux, when the process started, which tells it from a later one with the same pid. */
function startOf(pid: number): string | undefined {
  if (process.platform !== "linux" && process.platform !== "android") return undefined;
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? "zombie" : fields[19];
  } catch {
    return undefined;
  }
}

/** Names the space in which pids mean what they mean here. */
async function machineName(): Promise<string> {
  try {
    return (
      readFileSync("/proc/sys/kernel/random/boot_id", "latin1").slice(0, 8) + readlinkSync("/proc/self/ns/pid").slice(3)
    );
  } catch {
    return (await import("node:os")).hostname().slice(0, 40);
  }
}

async function identify(): Promise<NonNullable<typeof self>> {
  if (self) return self;
  const machine = (await machineName()).replace(/[^a-z0-9]/gi, "");
  self ??= { machine, prefix: `${machine}-${process.pid}-${startOf(process.pid) ?? 0}-${randomTag()}-` };
  return self;
}

export async function beginHolding(): Promise<string> {
  const id = (await identify()).prefix + randomTag();
  running.add(id);
  return id;
}

export function endHolding(id: string): void {
  running.delete(id);
}

export const HOLDER_ID = /^[a-zA-Z0-9]*-\d+-\d+-[a-z0-9]*-[a-z0-9]*$/;

export async function isRunning(id: string, renewedAt: number): Promise<boolean> {
  const { machine, prefix } = await identify();
  if (id.startsWith(prefix)) return running.has(id);
  const [theirMachine, pid, started] = id.split("-");
  if (theirMachine === machine) {
    try {
      process.kill(Number(pid), 0);
    } catch (error) {
      if (errorCode(error) !== "EPERM") return false;
    }
    const start = startOf(Number(pid));
    if (start !== undefined) return start === started;
  }
  // Without a start time, the pid may belong to another program by now.
  return Math.abs(Date.now() - renewedAt) < LOCK_LIFETIME_MS;
}
