import type { ChunkLine } from "../../patch/patch.js";
import type { Lines } from "../../text/lines.js";
import { isBlank, type Row } from "../target.js";
import { depthOf } from "./blocks.js";
import type { Pass } from "./search.js";
import {
  ALIKE,
  isSubstantial,
  likeness,
  MAX_COMPARED,
  MAX_WRAPPED,
  squeeze,
  startOf,
  wordsAt,
  wordsOf,
} from "./spelling.js";

/** A chunk's lines, as text and as the ids of one pass. */
export interface Wanted {
  readonly pass: Pass;
  readonly lines: readonly ChunkLine[];
  readonly ids: readonly number[];
  readonly isGarbled: boolean;
}

/** How many lines an alignment may drift from its seed, either way. It keeps the cost linear in the chunk's length. */
export const BAND = 32;
const WIDTH = 2 * BAND + 1;

/** What an alignment pays, where skipping one more line of the file costs 1. They only shape it: `rules/` judges it. */
const COST = { gap: 2, otherDepth: 8, alikeLine: 3, lostLine: BAND, lostBracket: 10, lostBlank: 2 } as const;

const lossOf = (text: string): number =>
  isSubstantial(text) ? COST.lostLine : isBlank({ text }) ? COST.lostBlank : COST.lostBracket;

enum Step {
  Pair,
  Drop,
  Skip,
}

/** The row for a line of the chunk that is set against this line of the file. */
export function rowOf(file: Lines, wanted: Wanted, at: number, line: number): Row {
  const { pass, lines, ids } = wanted;
  const { text } = lines[at] as ChunkLine;
  return {
    text,
    line,
    end: line + 1,
    fit: pass.idOfLine[line] === ids[at] ? fitOf(text, file.text(line), wanted) : "differs",
  };
}

function fitOf(text: string, found: string, { pass, isGarbled }: Wanted): Row["fit"] {
  if (text === found) return "exact";
  if (text.trimEnd() === found.trimEnd()) return "trailing-space";
  if (text.trim() === found.trim()) return "indentation";
  const surplus = (character: string) => text.split(character).length - found.split(character).length;
  // Equal but for text that is not ASCII, two lines are the same only if there is a sign that it was garbled.
  if (pass.level === "garbled") return isGarbled || surplus("?") > 0 ? "garbled" : "differs";
  return surplus("\\") === 0 ? "typography" : "escapes";
}

/** One line of a chunk, `at`, that is taken to be this `line` of the file. */
export interface Seed {
  readonly at: number;
  readonly line: number;
}

/**
 * Aligns the rest of a chunk around its seed: an edit distance over lines, within a band.
 * Each line of the chunk is paired with a line of the file or dropped, and lines of the file may be skipped.
 */
export function align(file: Lines, wanted: Wanted, seed: Seed): Row[] {
  const { length } = wanted.ids;
  const lineAt = (at: number, column: number) => seed.line - seed.at + at + column - BAND;
  const steps = new Uint8Array((length + 1) * WIDTH);
  let costs = Float64Array.from({ length: WIDTH }, (_, column) => {
    const line = lineAt(0, column);
    return line >= 0 && line <= file.count ? 0 : Number.POSITIVE_INFINITY;
  });
  let next = new Float64Array(WIDTH);
  for (let at = 0; at < length; at++) {
    const loss = lossOf((wanted.lines[at] as ChunkLine).text);
    const pairing = pairingCost(file, wanted, at, lineAt(at, 0), loss);
    next.fill(Number.POSITIVE_INFINITY);
    for (let column = 0; column < WIDTH; column++) {
      const line = lineAt(at, column);
      if (line < -1 || line >= file.count) continue;
      const mayPair = at === seed.at ? line === seed.line : line >= 0;
      const pair = mayPair
        ? (costs[column] as number) + (at === seed.at ? 0 : pairing(line))
        : Number.POSITIVE_INFINITY;
      const drop = at === seed.at ? Number.POSITIVE_INFINITY : (costs[column + 1] ?? Number.POSITIVE_INFINITY) + loss;
      const opensGap = steps[(at + 1) * WIDTH + column - 1] !== Step.Skip;
      const skip = (next[column - 1] ?? Number.POSITIVE_INFINITY) + 1 + (opensGap ? COST.gap : 0);
      const least = Math.min(pair, drop, skip);
      next[column] = least;
      steps[(at + 1) * WIDTH + column] = least === pair ? Step.Pair : least === drop ? Step.Drop : Step.Skip;
    }
    [costs, next] = [next, costs];
  }

  const rows: Row[] = [];
  for (let at = length - 1, column = costs.indexOf(Math.min(...costs)); at >= 0;) {
    const step = steps[(at + 1) * WIDTH + column];
    const line = lineAt(at, column);
    if (step === Step.Skip) column--;
    else if (step === Step.Pair) rows.push(rowOf(file, wanted, at--, line));
    else {
      rows.push({ text: (wanted.lines[at--] as ChunkLine).text, line: line + 1, end: line + 1, fit: "absent" });
      column++;
    }
  }
  rows.reverse();
  for (const [at, row] of rows.entries()) {
    const next = rows[at - 1]?.end ?? row.line;
    if (row.fit === "differs") {
      rows[at] = unwrapped(file, row, at > 0 ? next : 0, rows[at + 1]?.line ?? file.count) ?? row;
    } else if (row.fit !== "absent" && next < row.line && !isSubstantial(row.text)) {
      // A bracket or a blank line that fits on either side of a gap belongs to the lines above it.
      const moved = rowOf(file, wanted, at, next);
      if (moved.fit === row.fit) rows[at] = moved;
    }
  }
  return rows;
}

/** The row, if it is in the file after all, spread over some of the lines from `from` up to `to`. */
function unwrapped(file: Lines, row: Row, from: number, to: number): Row | undefined {
  const text = squeeze(row.text.slice(0, MAX_COMPARED));
  for (let line = Math.max(from, row.line - MAX_WRAPPED); line <= row.line && row.text.length < MAX_COMPARED; line++) {
    let [joined, end] = ["", line];
    while (end < to && !file.isBlank(end) && text.startsWith(joined) && joined !== text)
      joined += squeeze(startOf(file, end++));
    if (joined === text && end > line + 1) return { ...row, line, end, fit: "wrapping" };
  }
  return undefined;
}

/** What it costs to pair one line of the chunk with each file line of the band that starts at `first`. */
function pairingCost(file: Lines, { pass, lines, ids }: Wanted, at: number, first: number, loss: number) {
  const [text, id, { idOfLine }] = [(lines[at] as ChunkLine).text, ids[at] as number, pass];
  const depth = text.search(/\S/);
  // Comparing words is slow, and needless along the stretch where the chunk matches.
  const words = idOfLine[first + BAND] === id ? [] : wordsOf(text);
  return (line: number): number => {
    // Only its depth tells one closing bracket from the next.
    if (idOfLine[line] === id) return depth < 0 || depthOf(file, line) === depth ? 0 : COST.otherDepth;
    if (depth < 0 || file.isBlank(line)) return Number.POSITIVE_INFINITY;
    const alike = words.length > 0 ? likeness(words, wordsAt(file, line)) : 0;
    return alike >= ALIKE ? Math.min(loss, COST.alikeLine + 8 * (1 - alike)) : loss - alike;
  };
}
