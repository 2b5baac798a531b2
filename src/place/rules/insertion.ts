// A chunk of added lines alone has no context, so its header must give it a place.
import type { Lines } from "../../text/lines.js";
import { depthOf, HEADING, headingOf, nextFilled, previousFilled } from "../search/blocks.js";
import { sample } from "../search/candidates.js";
import { isSubstantial, startOf } from "../search/spelling.js";
import { isBlank, type Target, wholeMatch } from "../target.js";
import { closest, marksOf } from "./contest.js";
import { namedLines } from "./header.js";
import type { Candidate, Situation } from "./situation.js";
import { weigh } from "./weigh.js";

/** The chunks that go to the end of the file: those that say so, and those against which nothing speaks. */
export function appends(file: Lines, targets: readonly Target[]): Set<Target> {
  const isBare = ({ old, chunk }: Target) =>
    old.length + chunk.anchors.length === 0 && (chunk.startLine === undefined || file.count === 0);
  const firstPlaced = targets.findIndex(
    (target) => !isBare(target) && !(target.old.length === 0 && target.chunk.endOfFile),
  );
  // After a chunk with a place, the lines are meant for somewhere near it. Before one, they are meant for above it.
  const leading = firstPlaced < 0 ? targets.length : firstPlaced > 0 && isPlainList(file) ? firstPlaced : 0;
  const goesLast = (target: Target, index: number) =>
    target.chunk.endOfFile ||
    (index < leading && (file.count === 0 || !(belongsOnTop(file, target) || rewrites(file, target))));
  return new Set(targets.filter((target, index) => target.old.length === 0 && goesLast(target, index)));
}

/** The place that its line number gives, if its anchor or name agrees. Otherwise the lines after its anchor. */
export function insertionPlaces(situation: Situation, target: Target): Candidate[] {
  const { anchors, startLine = 0 } = target.chunk;
  const named = namedLines(situation, target);
  const before = (line: number) => weigh(situation, target, wholeMatch(target, line));
  if (startLine >= 1 && startLine <= situation.file.count + 1) {
    const numbered = before(startLine - 1);
    const agrees =
      anchors.length > 0 ? named.includes(startLine - 2) : named.length === 0 || numbered.anchor !== undefined;
    if (agrees) return [numbered];
  }
  const lines = anchors.length > 0 ? sample(named, () => marksOf(situation, target)) : [];
  return closest(lines.map((line) => before(line + 1))).filter(
    ({ start }, _, all) => all.length > 1 || !splitsBlock(situation, start - 1, target),
  );
}

/** In a list such as `.gitignore`, with one word to a line, the end is as good a place as any. */
const isPlainList = (file: Lines): boolean => !/^(?!#).*[ \t]/m.test(file.bytes.toString("latin1"));

const FILE_START = /^(?:#!|<\?(?:php|xml)|<!doctype)/i;
const IMPORT = /^(?:import\b|from \S+ import\b|#include\b|using \S+;|use \S+;)/;

/** A shebang, or an import in a file that has moved on from its imports, is meant for the top. */
function belongsOnTop(file: Lines, { chunk }: Target): boolean {
  const first = chunk.lines.find((line) => !isBlank(line))?.text ?? "";
  const last = previousFilled(file, file.count);
  return FILE_START.test(first) || (IMPORT.test(first) && last >= 0 && !IMPORT.test(startOf(file, last)));
}

/** Lines that repeat the file's first one, or most of the others, are meant as the whole file. */
function rewrites(file: Lines, { chunk }: Target): boolean {
  const added = chunk.lines.filter((line) => !isBlank(line)).map(({ text }) => text);
  const top = nextFilled(file, -1);
  if (added.length < 2 || top === file.count) return false;
  if (added[0] === file.text(top)) return true;
  if (file.count > 2 * chunk.lines.length) return false;
  const [texts, repeated] = [Array.from({ length: file.count }, (_, line) => file.text(line)), new Set(added)];
  const telling = texts.filter(isSubstantial);
  return 3 * telling.filter((text) => repeated.has(text)).length >= Math.max(6, 2 * telling.length);
}

/** Whether lines put straight after the anchor would come between a signature or heading and what belongs to it. */
function splitsBlock({ file, blocks }: Situation, anchor: number, { chunk }: Target): boolean {
  const heading = headingOf(file, anchor);
  if (heading && heading !== "#" && nextFilled(file, anchor) < blocks.end(anchor))
    return chunk.lines.some(({ text }) => HEADING.exec(text)?.[0] === heading);
  if (!blocks.nests(anchor)) return false;
  const [signature, next] = [file.text(anchor), file.text(nextFilled(file, anchor)).trim()];
  if (next === "{" || /^(?:[ru]?(?:"""|''')|["']use \w+["'])/.test(next)) return true;
  if (/^\s*(?:\w+ )+\w+\(\s*$/.test(signature)) return !chunk.lines.some(({ text }) => /,\s*(?:$|#|\/\/)/.test(text));
  return chunk.lines.some((line) => !isBlank(line) && line.text.search(/\S/) <= depthOf(file, anchor));
}
