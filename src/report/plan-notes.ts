import { shownPath } from "../fs/paths.js";
import type { Plan } from "../plan/plan.js";
import { droppedLines, settingsOf } from "../policy/assess.js";
import type { Ruleset } from "../policy/policy.js";
import type { Note } from "../problem.js";
import { listOf, plural } from "../text/words.js";

/** What the author of a plan would not expect of it. */
export function planNotes(plan: Plan, ruleset: Ruleset): Note[] {
  const notes = [...plan.notes];
  const { level, maxDroppedLines } = settingsOf(ruleset);
  for (const change of plan.changes) {
    const dropped = level === "fast" ? 0 : droppedLines(change);
    if (dropped <= maxDroppedLines) continue;
    const path = shownPath(plan.cwd, change.path);
    notes.push({
      code: "rewrite",
      path,
      message: `${path} was rewritten, and ${plural(dropped, "line")} of it did not come back`,
    });
  }
  const same = plan.unchanged.filter((change) => change.before).map((change) => shownPath(plan.cwd, change.path));
  if (same.length > 0)
    notes.push({
      code: "unchanged",
      message: `nothing changed in ${listOf(same)}: it already reads as the patch would leave it`,
    });
  return notes;
}
