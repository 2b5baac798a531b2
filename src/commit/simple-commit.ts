// The commit for a simple storage. It has no journal: the originals are kept in memory, and calls go out together.
import { foldedName } from "../fs/paths.js";
import { sleep } from "../fs/retrying.js";
import { entryOf, type Found, type SimpleStorage, type Snapshot } from "../fs/simple.js";
import type { Change, Plan } from "../plan/plan.js";
import type { Approved } from "../policy/approval.js";
import { causeOf } from "../problem.js";
import { throwIfCancelled } from "./lock.js";
import { StaleError } from "./recheck.js";
import { BrokenError, type Rollback } from "./rollback.js";

/** The pauses before each try at putting a file back. Its original exists nowhere else. */
const RESTORE_DELAYS_MS = [0, 50, 500];

/** Undefined stands for no file. */
interface Put {
  readonly path: string;
  readonly before: Buffer | undefined;
  readonly after: Buffer | undefined;
}

export const pathsOf = ({ changes, unchanged }: Plan): Set<string> =>
  new Set([...changes, ...unchanged].map(({ path }) => path));

/**
 * Writes an approved plan, whose paths the caller has locked. When it throws nothing has changed, unless it throws
 * `BrokenError`. After a `StaleError` the snapshot holds the files as they are now, ready for another plan.
 */
export async function commitSimply(
  snapshot: Snapshot,
  plan: Approved,
  progress: (stage: "write", done: number, total: number) => void,
  call: { readonly signal?: AbortSignal | undefined },
): Promise<void> {
  const { storage } = snapshot;
  const puts = await recheck(snapshot, plan);
  progress("write", 0, puts.length);
  throwIfCancelled(call);

  const begun: Put[][] = [];
  const failures = new Map<Put, unknown>();
  let done = 0;
  for (const round of inRounds(puts)) {
    begun.push(round);
    const send = (put: Put) =>
      storage.put(put.path, put.after).then(
        () => progress("write", ++done, puts.length),
        (error) => failures.set(put, error),
      );
    await Promise.all(round.map(send));
    if (failures.size > 0) break;
  }
  if (failures.size === 0) return;

  const [error] = failures.values();
  const report: Rollback = { restored: [], kept: [], notRestored: [] };
  for (const round of begun.reverse())
    await Promise.all(round.map((put) => restore(storage, put, failures.has(put), report)));
  if (report.kept.length + report.notRestored.length === 0) throw error;
  throw new BrokenError({ cause: causeOf(error), ...report }, "reread those files: they may hold part of the patch");
}

async function recheck(snapshot: Snapshot, plan: Plan): Promise<Put[]> {
  const reload = async (path: string) => [path, await snapshot.reload(path)] as const;
  const now = new Map<string | undefined, Found>(await Promise.all([...pathsOf(plan)].map(reload)));
  const stale = [...plan.changes, ...plan.unchanged].find((change) => !isAsPlanned(change, now.get(change.path)));
  if (stale) throw new StaleError(stale.path);
  return plan.changes.map(({ path, after, origin }) => ({
    path,
    before: now.get(path) as Buffer | undefined,
    // A file over the size limit can only have been moved here.
    after: after?.kind === "file" ? after.bytes : after && (now.get(origin) as Buffer),
  }));
}

function isAsPlanned({ path, before }: Change, found: Found): boolean {
  if (!(found instanceof Buffer)) return !before && !found;
  if (before?.kind === "large") return before.modifiedAt === entryOf(path, found).modifiedAt;
  return before?.kind === "file" && before.holds(found);
}

/**
 * Removals come last, so that a moved file is somewhere even if this process dies. But when "a" moves to "A", which
 * may be the same file, the removal must come first.
 */
function inRounds(puts: readonly Put[]): Put[][] {
  const writes = puts.filter(({ after }) => after);
  const needed = new Set(writes.map(({ path }) => foldedName(path)));
  const removals = (early: boolean) =>
    puts.filter(({ path, after }) => !after && needed.has(foldedName(path)) === early);
  return [removals(true), writes, removals(false)];
}

const holds = (found: Found, bytes: Buffer | undefined): boolean =>
  found instanceof Buffer && bytes ? found.equals(bytes) : found === bytes;

/** A call that `failed` may have done all of its work, or part, or none. What someone else has written since stays. */
async function restore(storage: SimpleStorage, { path, before, after }: Put, failed: boolean, report: Rollback) {
  let [reason, ours] = ["", failed];
  for (const delay of RESTORE_DELAYS_MS) {
    if (delay > 0) await sleep(delay);
    try {
      const found = await storage.find(path).catch(() => after);
      if (holds(found, before)) return;
      if (!ours && !holds(found, after)) return void report.kept.push({ path });
      ours = true;
      await storage.put(path, before);
      return void report.restored.push(path);
    } catch (error) {
      reason = causeOf(error);
    }
  }
  report.notRestored.push({ path, reason });
}
