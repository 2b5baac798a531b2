import { resolve } from "node:path";
import { causeOf } from "../problem.js";
import type { Context } from "../workspace/context.js";
import type { CallOptions } from "../workspace/options.js";
import type { CheckerPool } from "./pool.js";
import type { Checker, CheckRequest, CheckResult } from "./port.js";

const DEFAULT_TIMEOUT_MS = 20_000;
/** A longer timer would fire at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export interface CheckContext {
  readonly workspace: Context;
  readonly pool: CheckerPool;
  readonly signal: CallOptions["signal"];
}

/** `thrown` is an exception's message, which may quote anything. */
export type RunResult = CheckResult & { readonly thrown?: string };

/** One run of one checker. Whatever the checker does, it resolves in time, and with absolute paths. */
export async function runChecker(
  checker: Checker,
  request: Omit<CheckRequest, "signal">,
  { workspace, pool, signal }: CheckContext,
): Promise<RunResult> {
  if (checker.needsDisk && !workspace.fs.onDisk) return unavailable("the files are not on the disk");
  if (signal?.aborted) return unavailable("it was cancelled");
  const timeoutMs = Math.min(checker.timeoutMs ?? DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);
  const abort = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const givenUp = new Promise<CheckResult>((settle) => {
    // The timer also keeps the host alive, which a checker's processes do not.
    timer = setTimeout(settle, timeoutMs, { status: "timeout", reason: `no answer in ${timeoutMs} ms` });
    signal?.addEventListener("abort", () => settle(unavailable("it was cancelled")), { signal: abort.signal });
  });
  try {
    const answer = pool.get(checker, workspace.cwd).check({ ...request, signal: abort.signal });
    return normalised(await Promise.race([answer, givenUp]), workspace.cwd);
  } catch (error) {
    return { ...unavailable("it failed"), thrown: causeOf(error) };
  } finally {
    clearTimeout(timer);
    abort.abort();
  }
}

export const hasAnswer = (result: CheckResult | undefined): result is Extract<CheckResult, { diagnostics: unknown }> =>
  result?.status === "ok" || result?.status === "unconfirmed";

const unavailable = (reason: string): CheckResult => ({ status: "unavailable", reason });

/** Throws for what is not a result, here and not where the outcome of a commit is put together. */
function normalised(result: CheckResult, cwd: string): CheckResult {
  if (result?.status === "unavailable" || result?.status === "timeout")
    return { status: result.status, reason: String(result.reason) };
  if (!hasAnswer(result) || !Array.isArray(result.diagnostics))
    throw new Error('its answer is not { status: "ok", diagnostics }');
  return {
    status: result.status,
    diagnostics: result.diagnostics.map(({ path, line, column, message, code }) => ({
      path: path === undefined ? undefined : resolve(cwd, path),
      line: Number.isInteger(line) ? line : undefined,
      column: Number.isInteger(column) ? column : undefined,
      message: String(message),
      code: code === undefined ? undefined : String(code),
    })),
    unchecked: (result.unchecked ?? []).map(({ path, reason }) => ({ path: resolve(cwd, path), reason })),
  };
}
