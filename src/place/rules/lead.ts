// Where the chunk before leads: into the block that it opens, to the end of the one that it stops in, or just on.
import { closes, depthOf, nextFilled, previousFilled } from "../search/blocks.js";
import type { Match, Target } from "../target.js";
import { DOUBT } from "./doubt.js";
import { zoneOf } from "./header.js";
import type { Previous, Situation } from "./situation.js";

/** A place this few lines after the chunk before is close by. One further than FAR_LINES is unrelated to it. */
const CLOSE_LINES = 8;
const FAR_LINES = 60;

/** The doubt about a place, given that the chunk before lies at `previous`. */
export function leadDoubt(situation: Situation, previous: Previous, target: Target, match: Match): number {
  const { file, blocks, search } = situation;
  const isPointer = previous.target.changes.length === 0;
  // Lines that are added after a chunk's last line may be meant for the end of the file, wherever the chunk before is.
  const endsWithInsertion = target.changes.at(-1)?.from === target.old.length;
  const mayAppend = endsWithInsertion && search.at("exact").starts(target).at(-1) === file.count - target.old.length;
  if (mayAppend && !isPointer) return DOUBT.apart;
  if (!mayAppend && followsClosing(situation, previous.match, match)) {
    // A bracket alone can be told from its twins by nothing else, so its author counts on this.
    return closes(file, nextFilled(file, match.start - 1)) ? DOUBT.closesBlock : 0;
  }

  const opener = previous.match.anchor ?? openerOf(situation, previous.match);
  const named = opener ?? (isPointer ? Math.max(0, previousFilled(file, previous.match.end)) : undefined);
  const zone = named === undefined ? undefined : zoneOf(blocks, named, match);
  if (zone === "inside") return 0;
  if (isPointer && zone === "outside") return DOUBT.outsidePointer;
  if (opener !== undefined) return isPointer ? DOUBT.belowBlock : DOUBT.apart;
  const distance = match.start - previous.match.end;
  return distance < 0 || distance > FAR_LINES ? DOUBT.apart : distance > CLOSE_LINES ? DOUBT.apart / 2 : 0;
}

/** The outermost of a chunk's lines whose block goes on after the chunk. Context after its last change points nowhere. */
function openerOf({ file, blocks }: Situation, { start, end, edits }: Match): number | undefined {
  const last = edits.at(-1);
  for (let line = start; line < (last ? last.line + last.removed : end); line++) {
    if (file.isBlank(line) || closes(file, line)) continue;
    if (blocks.opens(line) && blocks.end(line) >= end) return line;
  }
  return undefined;
}

/** Whether the chunk only adds lines after the end of a block, which it quotes, and in which the chunk before stopped. */
function followsClosing({ file, blocks }: Situation, before: Match, { start, end, edits }: Match): boolean {
  const at = edits[0]?.line ?? start;
  const [closer, next] = [previousFilled(file, at), nextFilled(file, at - 1)];
  if (start < before.end || closer < start) return false;
  if (!closes(file, closer) || (next < end && !closes(file, next))) return false;
  const depth = depthOf(file, closer);
  const isWithin = (line: number) => depthOf(file, line) > depth || (closes(file, line) && blocks.nests(line));
  let line = previousFilled(file, closer);
  while (line >= before.end && isWithin(line)) line = previousFilled(file, line);
  return line < before.end;
}
