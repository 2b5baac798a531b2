import { shownPath } from "../fs/paths.js";
import { type Change, movedFrom, type Plan } from "../plan/plan.js";
import { droppedLines, settingsOf } from "../policy/assess.js";
import type { Ruleset } from "../policy/policy.js";
import type { Note } from "../problem.js";
import { codecOf, utf8BomLength } from "../text/encoding.js";
import { listOf, plural } from "../text/words.js";

const [LF, CR] = [10, 13];

/** What the author of a plan would not expect of it. */
export function planNotes(plan: Plan, ruleset: Ruleset): Note[] {
  const notes = [...plan.notes];
  const { level, maxDroppedLines } = settingsOf(ruleset);
  for (const change of plan.changes) {
    const note = (what: string) => {
      const path = shownPath(plan.cwd, change.path);
      notes.push({ code: "rewrite", path, message: `${path} was rewritten, and ${what}` });
    };
    const dropped = level === "fast" ? 0 : droppedLines(change);
    if (dropped > maxDroppedLines) note(`${plural(dropped, "line")} of it did not come back`);
    const lost = lostForms(change);
    if (lost.length > 0) note(`no longer has its ${lost.join(" and ")}, which an edit would have kept`);
  }
  const same = plan.unchanged.filter((change) => change.before).map((change) => shownPath(plan.cwd, change.path));
  if (same.length > 0)
    notes.push({
      code: "unchanged",
      message: `nothing changed in ${listOf(same)}: it already reads as the patch would leave it`,
    });
  return notes;
}

/** A model that rewrites a file cannot see how it was saved. */
function lostForms(change: Change): string[] {
  const { before, after, fate } = change;
  if (fate === "kept" || fate === "moved" || movedFrom(change) !== undefined) return [];
  if (before?.kind !== "file" || after?.kind !== "file") return [];
  const [old, now] = [before.bytes, after.bytes];
  const codec = codecOf(old);
  if (codec) return codec === codecOf(now) ? [] : [`${codec.name} encoding`];
  return [
    ...(utf8BomLength(old) > utf8BomLength(now) ? ["BOM"] : []),
    ...(old[old.indexOf(LF) - 1] === CR && now.includes(LF) && !now.includes(CR) ? ["CRLF line endings"] : []),
  ];
}
