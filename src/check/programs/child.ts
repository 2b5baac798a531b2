// Child processes that never outlive their use. A launcher such as npx starts others, so each child leads a group.
import { type ChildProcessWithoutNullStreams, spawnSync } from "node:child_process";
import type { Socket } from "node:net";
import { basename, join } from "node:path";
import { spawn } from "cross-spawn";
import { MIB } from "../../limits.js";
import { errorCode } from "../../problem.js";
import type { CheckResult } from "../port.js";

const MAX_OUTPUT_BYTES = 16 * MIB;
const IS_WINDOWS = process.platform === "win32";

/** A reason in our own words, which quotes no file. */
export class Unavailable extends Error {}

export async function orUnavailable(work: Promise<CheckResult>): Promise<CheckResult> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Unavailable) return { status: "unavailable", reason: error.message };
    throw error;
  }
}

const alive = new Set<Child>();

function killAll(): void {
  for (const child of alive) child.kill();
}

export class Child {
  readonly process: ChildProcessWithoutNullStreams;
  readonly name: string;
  /** Resolves, with the reason in words, once it has ended or has failed to start. */
  readonly ended: Promise<string>;
  /** Set only if it started, and then exited by itself. */
  exitCode: number | undefined;

  constructor([program = "", ...args]: readonly string[], cwd: string) {
    this.name = basename(program);
    // On Windows, npm installs a program as a .cmd file, which Node's own spawn cannot start.
    const options = { cwd, detached: !IS_WINDOWS, windowsHide: true };
    this.process = spawn(program, args, options) as ChildProcessWithoutNullStreams;
    // A child need not read its input.
    this.process.stdin.on("error", () => {});
    if (alive.size === 0) process.on("exit", killAll);
    alive.add(this);
    this.ended = new Promise<string>((resolve) => {
      this.process.on("error", (error) => {
        const code = errorCode(error);
        resolve(code === "ENOENT" ? `${program} was not found` : `${program} could not be started (${code})`);
      });
      this.process.on("exit", (code, signal) => {
        this.exitCode = code ?? undefined;
        resolve(`${this.name} ${signal ? `was ended by ${signal}` : `exited with code ${code}`}`);
      });
    }).finally(() => {
      this.kill();
      alive.delete(this);
      if (alive.size === 0) process.off("exit", killAll);
    });
  }

  /** Lets the host exit, which ends the child. */
  unref(): void {
    const { stdin, stdout, stderr } = this.process;
    for (const handle of [this.process, stdin as Socket, stdout as Socket, stderr as Socket]) handle.unref();
  }

  /** Ends it, and all that it started. */
  kill(): void {
    const { pid } = this.process;
    if (pid === undefined || !alive.has(this)) return;
    try {
      if (!IS_WINDOWS) process.kill(-pid, "SIGKILL");
      // Windows has no groups, and once the child has exited its id may be another's.
      else if (this.process.exitCode === null) {
        const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
        spawnSync(taskkill, ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
        this.process.kill();
      }
    } catch {
      // Nothing of it is left.
    }
  }
}

export interface Finished {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
  /** How it ended, in words. */
  readonly ending: string;
}

/** Runs argv without a shell. Throws `Unavailable` unless it starts and exits by itself. */
export async function runToEnd(argv: readonly string[], cwd: string, signal: AbortSignal): Promise<Finished> {
  signal.throwIfAborted();
  const child = new Child(argv, cwd);
  const { stdin, stdout, stderr } = child.process;
  const stop = () => {
    child.kill();
    stdout.destroy();
    stderr.destroy();
  };
  let size = 0;
  const [out, err] = [stdout, stderr].map((stream) => {
    const chunks: Buffer[] = [];
    stream.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) stop();
      else chunks.push(chunk);
    });
    return chunks;
  }) as [Buffer[], Buffer[]];
  signal.addEventListener("abort", stop);
  stdin.end();
  const [ending] = await Promise.all([child.ended, new Promise((resolve) => child.process.on("close", resolve))]);
  signal.removeEventListener("abort", stop);

  const code = child.exitCode;
  if (size > MAX_OUTPUT_BYTES) throw new Unavailable(`${child.name} printed more than 16 MiB`);
  if (code === undefined) throw new Unavailable(ending);
  return { code, ending, stdout: Buffer.concat(out).toString(), stderr: Buffer.concat(err).toString() };
}
