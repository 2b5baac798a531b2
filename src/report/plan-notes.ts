import { shownPath } from "../fs/paths.js";
import { type Change, hasWork, movedFrom, type Plan } from "../plan/plan.js";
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
  const listsDeletes = plan.operations.some(({ kind }) => kind === "delete") && !plan.restores;
  for (const change of plan.changes) {
    const note = (what: string) => {
      const path = shownPath(plan.cwd, change.path);
      notes.push({ code: "rewrite", path, message: `${path} was rewritten, and ${what}` });
    };
    const dropped = level === "fast" ? 0 : droppedLines(change);
    if (dropped > maxDroppedLines) note(`${plural(dropped, "line")} of it did not come back`);
    const lost = lostForms(change);
    if (lost.length > 0) note(`no longer has its ${lost.join(" and ")}, which an edit would have kept`);
    // The summary ends with its "D", as Codex's does, which reads as if the file were gone.
    const isSilent = dropped <= maxDroppedLines && lost.length === 0;
    if (listsDeletes && isSilent && change.fate === "deleted" && change.after) note("is still there");
  }
  const same = plan.unchanged.filter((change) => change.before).map((change) => shownPath(plan.cwd, change.path));
  const why = plan.restores ? "that part was done already" : "it already reads as the patch would leave it";
  // An undo with nothing at all to do says so itself.
  if (same.length > 0 && (hasWork(plan) || !plan.restores))
    notes.push({
      code: "unchanged",
      message: `nothing changed in ${listOf(same)}: ${why}`,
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
