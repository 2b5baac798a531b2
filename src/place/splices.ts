import type { ChunkLine } from "../patch/patch.js";
import type { Ending, Lines } from "../text/lines.js";
import type { Splice } from "../text/splice.js";
import type { Placed } from "./place.js";
import type { Edit, Target } from "./target.js";

/** Lines to take out at `line`, and to put there. */
interface LineEdit {
  readonly line: number;
  removed: number;
  readonly added: ChunkLine[];
  /** A removed line was noted to have no newline, so the notes, not the file, say whether the result has one. */
  statesFinalNewline: boolean;
}

/** Turns placed chunks into splices of whole lines. Context is never rewritten. */
export function splicesFor(file: Lines, placements: readonly Placed[]): Splice[] {
  const edits: { edit: Edit; old: Target["old"] }[] = [];
  for (const placed of placements) for (const edit of placed.edits) edits.push({ edit, old: placed.target.old });
  const joined: LineEdit[] = [];
  for (const { edit, old } of edits.sort((a, b) => a.edit.line - b.edit.line || a.edit.removed - b.edit.removed)) {
    let last = joined.at(-1);
    if (!last || last.line + last.removed !== edit.line) {
      last = { line: edit.line, removed: 0, added: [], statesFinalNewline: false };
      joined.push(last);
    }
    last.removed += edit.removed;
    for (const line of edit.added) last.added.push(line);
    last.statesFinalNewline ||= edit.removed > 0 && old[edit.change.to - 1]?.ending === "";
  }
  return joined.map((edit) => spliceFor(file, edit));
}

function spliceFor(file: Lines, { line, removed, added, statesFinalNewline }: LineEdit): Splice {
  const endingNear = (at: number): Ending =>
    (at >= 0 && at < file.count && file.ending(at)) || (at > 0 && file.ending(at - 1)) || "\n";
  const endingOf = (index: number) =>
    endingNear(removed > 0 ? line + Math.min(index, removed - 1) : Math.max(0, line - 1));

  const reachesEnd = line + removed === file.count;
  const wasOpen = reachesEnd && file.count > 0 && file.ending(file.count - 1) === "";
  const stated = added.at(-1)?.ending;
  const staysOpen = reachesEnd && (stated === undefined ? wasOpen && !statesFinalNewline : stated === "");

  let text = "";
  added.forEach((chunkLine, index) => {
    text += chunkLine.text + (staysOpen && index === added.length - 1 ? "" : chunkLine.ending || endingOf(index));
  });
  const end = file.start(line + removed);
  const gainsEnding = wasOpen && removed === 0;
  const losesEnding = staysOpen && added.length === 0 && line > 0;
  if (!gainsEnding && !losesEnding) return { start: file.start(line), end, bytes: Buffer.from(text) };

  // The line above becomes, or stops being, the unterminated last one.
  const start = file.start(line - 1);
  const rest = Buffer.from(gainsEnding ? endingNear(line - 1) + text : "");
  return { start, end, bytes: Buffer.concat([file.bytes.subarray(start, file.end(line - 1)), rest]) };
}
