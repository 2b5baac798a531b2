// Why a waiting plan no longer holds. Its id says only that something has changed.
import { shownPath } from "../fs/paths.js";
import type { Entry } from "../fs/port.js";
import { History } from "../history/history.js";
import type { Seen, Waiting } from "../history/waiting.js";
import { fingerprint, holds } from "../plan/content.js";
import type { Plan } from "../plan/plan.js";
import type { Draft } from "../plan/planner.js";
import type { Problem } from "../problem.js";
import { listOf } from "../text/words.js";
import { type Context, contextOf, type Site } from "./context.js";

/** As in a plan's id, a guarded file is known by its times: a hash would let guesses at its content be tried. */
function stampOf(entry: Entry | undefined, byTimes: boolean): string {
  if (entry?.kind !== "file") return entry?.kind ?? "none";
  return [entry.mode, ...(byTimes ? [entry.id, entry.size, entry.changedAt, entry.modifiedAt] : [])].join(":");
}

export function seenBy({ newFolders }: Plan, looked: Draft["looked"]): Seen[] {
  const named = looked.map(({ path, entry, original, quotable }): Seen => {
    const content = original && quotable ? fingerprint(original) : undefined;
    return { path, content, stamp: stampOf(entry, content === undefined) };
  });
  return [...named, ...newFolders.map((path) => ({ path, stamp: stampOf(undefined, false) }))];
}

async function isAsSeen({ path, content, stamp }: Seen, { fs }: Context): Promise<boolean> {
  if (stampOf(await fs.stat(path), content === undefined) !== stamp) return false;
  return content === undefined || holds(fs, path, content);
}

/** `site` is the plan's own workspace. */
export async function whyStale({ cwd, subject, seen = [] }: Waiting, site: Site): Promise<string> {
  if ("id" in subject && !new History(site.fs, cwd).stored(subject.kind).some(({ id }) => id === subject.id))
    return `patch ${subject.id} is no longer there to ${subject.kind}`;
  const context = await contextOf(site);
  const changed = new Set<string>();
  for (const it of seen) if (!(await isAsSeen(it, context).catch(() => false))) changed.add(shownPath(cwd, it.path));
  if (changed.size === 0) return "its files are as they were, but the policy or a folder has changed";
  return `${listOf([...changed])} ${changed.size === 1 ? "has" : "have"} changed`;
}

export const staleProblem = ({ id, subject }: Waiting, why: string): Problem & { help: string } => ({
  code: "plan-changed",
  message: `plan ${id} no longer holds: ${why}`,
  help:
    "id" in subject
      ? `if you still want to ${subject.kind} that patch, run: patchgate ${subject.kind} ${subject.id}`
      : "have the agent send the change again",
});
