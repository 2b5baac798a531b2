import type { Chunk } from "../patch/patch.js";
import type { Lines } from "../text/lines.js";
import { adaptEdits } from "./rules/adapt.js";
import { contenders } from "./rules/contest.js";
import { appends, insertionPlaces } from "./rules/insertion.js";
import { Claims, type Room, roomsOf } from "./rules/order.js";
import { appliedAt } from "./rules/retry.js";
import type { Candidate, Previous, Situation } from "./rules/situation.js";
import { Anchors } from "./search/anchors.js";
import { Blocks } from "./search/blocks.js";
import { Search } from "./search/search.js";
import { type Edit, isBlank, namesOf, type Target, targetOf, wholeMatch } from "./target.js";

export interface PlaceOptions {
  /** Allows only exact matches and whole anchors, in order, in forced places. */
  readonly strict: boolean;
  /** False when the patch's author may learn nothing of the file's content. */
  readonly mayQuote: boolean;
}

interface Turn {
  readonly target: Target;
  readonly situation: Situation;
}

export interface Placed {
  readonly target: Target;
  readonly place: Candidate;
  /** The place's edits, with the file's indentation and spelling. */
  readonly edits: readonly Edit[];
  readonly reindented: boolean;
}

export interface Placement extends Turn, Placed {}

/** Why a chunk has no place. `explain/` puts it into words. */
export type Miss = Turn &
  (
    | { readonly kind: "no-anchor"; readonly anchor: string }
    /** The best place, if there is one, is flawed or has rivals. */
    | { readonly kind: "no-winner"; readonly contenders: readonly Candidate[] }
    | { readonly kind: "applied"; readonly line: number }
    | { readonly kind: "indentation" | "escapes" | "garbled"; readonly place: Candidate }
  );

/**
 * Places every chunk of an Update, or says why not. Pure. docs/placement.md has the rules, which run in these stages:
 *
 * 1. `search/` finds a chunk's candidates: its exact matches and, if those leave doubt, loose and near ones.
 * 2. `rules/weigh.ts` adds up the doubt about each, and `rules/contest.ts` keeps the best and those that come close.
 * 3. The chunk is placed only if that leaves one, without a flaw. `rules/adapt.ts` fits its added lines to the file.
 * 4. Once all are placed, `rules/retry.ts` refuses those whose result is there already.
 */
export function place(file: Lines, chunks: readonly Chunk[], options: PlaceOptions) {
  const targets = chunks.map(targetOf);
  const { search, blocks, anchors } = survey(file, targets, options);
  const claims = new Claims();
  const rooms = roomsOf(targets, (target) => {
    const exact = search.at("exact").starts(target);
    return exact.length > 0 || target.old.length === 0 ? exact : search.at("trimmed").starts(target);
  });
  // A chunk of blank context is only spacing.
  const turns = targets.filter(
    ({ changes, chunk, old }) => changes.length + chunk.anchors.length > 0 || !old.every(isBlank),
  );
  const appended = appends(file, turns);

  const placements: Placement[] = [];
  const misses: Miss[] = [];
  let previous: readonly Previous[] = [];
  let lost: Miss | undefined;
  for (const target of turns) {
    const room = rooms[target.index] as Room;
    const situation = {
      file,
      search,
      blocks,
      anchors,
      strict: options.strict,
      claims,
      previous,
      room,
      lostPointer: lost !== undefined,
    };
    const turn = { target, situation };
    if (appended.has(target)) {
      const place: Candidate = { ...wholeMatch(target, file.count), tolerance: "exact", doubt: 0, reordered: false };
      placements.push({ target, situation, place, edits: place.edits, reindented: false });
      continue;
    }
    const { outcome, found } = decide(turn);
    previous = previousOf(target, found) ?? previous;
    if ("edits" in outcome) {
      placements.push(outcome);
      if (!outcome.place.isResult) claims.add(target, outcome.place);
      lost = undefined;
    } else if (!lost && mayBeLost(outcome) && target !== turns.at(-1)) lost = outcome;
    else {
      // If all that the chunk lacks is proof against the lost pointer, the pointer is what must be mended.
      misses.push(...(lost ? [lost] : []), ...(lost && found[0]?.flaw?.kind === "unproven" ? [] : [outcome]));
      lost = undefined;
    }
  }

  for (const { target, situation, place, edits } of placements) {
    const line = appliedAt(file, target, { ...place, edits }, claims);
    if (line !== undefined) misses.push({ kind: "applied", target, situation, line });
    else if (place.isResult) misses.push({ kind: "no-winner", target, situation, contenders: [] });
  }
  return { placements, misses };
}

/** What is read from the file once for all chunks, each part when it is first needed. */
function survey(file: Lines, targets: readonly Target[], { strict, mayQuote }: PlaceOptions) {
  const [search, blocks] = [new Search(file, targets), new Blocks(file)];
  // Whether the start of a line is there would let a model spell out a secret, one character at a time.
  const wholeLinesOnly = strict || !mayQuote;
  let found: Anchors | undefined;
  function anchors(): Anchors {
    found ??= new Anchors(
      search,
      blocks,
      targets.flatMap(({ chunk }) => namesOf(chunk)),
      wholeLinesOnly,
    );
    return found;
  }
  return { search, blocks, anchors };
}

function decide({ target, situation }: Turn): { outcome: Placement | Miss; found: readonly Candidate[] } {
  const stack = target.chunk.anchors;
  const anchor = stack.find((_, level) => situation.anchors().resolve(stack)[level]?.length === 0);
  if (anchor !== undefined) return { outcome: { kind: "no-anchor", target, situation, anchor }, found: [] };

  const found = target.old.length > 0 ? contenders(situation, target) : insertionPlaces(situation, target);
  // A pointer changes nothing, so it may have twins: the next chunk must be clear about all of them.
  const place = found.length === 1 || target.changes.length === 0 ? found.find(({ flaw }) => !flaw) : undefined;
  if (!place) return { outcome: { kind: "no-winner", target, situation, contenders: found }, found };
  const adapted = adaptEdits(situation.file, target, place);
  if (typeof adapted === "string") return { outcome: { kind: adapted, target, situation, place }, found };
  return { outcome: { target, situation, place, edits: adapted.edits, reindented: adapted.reindented }, found };
}

/** A pointer with more twins than this leads on from the first of them only. */
const MAX_PREVIOUS = 24;

function previousOf(target: Target, found: readonly Candidate[]): Previous[] | undefined {
  const sound = found.filter(({ flaw }) => !flaw).slice(0, MAX_PREVIOUS);
  const [best] = sound;
  return best && sound.map((match) => ({ target, match, doubt: match.doubt - best.doubt }));
}

/** A pointer of one line is context like any other: it may be misremembered, if the next chunk proves its own place. */
const mayBeLost = ({ kind, target, situation }: Miss): boolean =>
  kind === "no-winner" &&
  !situation.strict &&
  target.changes.length === 0 &&
  target.old.filter((line) => !isBlank(line)).length === 1;
