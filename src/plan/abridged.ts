// Places chunks in a large file without reading all of it, and only where all of it would give the same answer.
//
// Placement looks at a file in two ways. It sweeps it for the chunks' lines and anchors, and it walks on from what it
// found. So it is given the file's start and end and the surroundings of each rare line, with one line for each gap.
// The answer counts if no walk reached a gap, and if the copies of common lines in the gaps could not have changed it.
import { isAscii } from "node:buffer";
import type { Chunk } from "../patch/patch.js";
import { type Placement, type PlaceOptions, place } from "../place/place.js";
import { MAX_MARKS, marksOf, NEAR_LINES } from "../place/rules/contest.js";
import { BAND } from "../place/search/align.js";
import { loosePass, wantedOf } from "../place/search/candidates.js";
import type { Pass } from "../place/search/search.js";
import { MAX_VOTES, VOTES_ABOVE, votedSeeds } from "../place/search/seeds.js";
import { isSubstantial } from "../place/search/spelling.js";
import { splicesFor } from "../place/splices.js";
import { namesOf } from "../place/target.js";
import { type Landing, landingOf } from "../place/update.js";
import { BOM, utf8BomLength } from "../text/encoding.js";
import { firstAtLeast, Lines } from "../text/lines.js";
import { Splices } from "../text/splice.js";
import type { Excerpt, Finder, Span, WorkingText } from "../text/working-text.js";

/** How far an alignment reads past the chunk's own length. Two of these are also further apart than any lead reaches. */
const DRIFT_LINES = 1.5 * BAND;
/** Each common line doubles the work of showing that its count does not matter. */
const MAX_COMMON_LINES = 6;
/** Its skeleton is empty, so no anchor that is rare can name it. */
const GAP = ".-'".repeat(12);

/** All that no spelling of a line can change: it has no spaces, quotes, dashes, dots, backslashes or non-ASCII text. */
const skeletonOf = (text: string): string => text.replaceAll("\r", "\n").replace(/[^\n!-~]|[-'".?\\]/g, "");
/** Composing an accent takes an ASCII letter away, and only some spellings compose. */
const skeletonsOf = (text: string): string[] => [...new Set([text, text.normalize("NFC")])].map(skeletonOf);
const wholeLine = (text: string): string[] => skeletonsOf(`\n${text}\n`);

function respell(lines: Buffer): Buffer {
  const text = `\n${lines}\n`;
  return Buffer.from(isAscii(lines) ? skeletonOf(text) : skeletonsOf(text).join(""));
}

export interface Placed {
  readonly splices: Splices;
  readonly landings: readonly Landing[];
}

export class Abridger {
  private readonly find: Finder;

  /** `chunks` gives all that will be placed. */
  constructor(
    private readonly text: WorkingText,
    chunks: () => readonly Chunk[],
  ) {
    this.find = text.finder(function* () {
      for (const chunk of chunks()) {
        yield* namesOf(chunk).flatMap(skeletonsOf);
        for (const line of chunk.lines) yield* wholeLine(line.text);
      }
    }, respell);
  }

  /** Undefined if only the whole text can tell, as for every refusal. The text must be UTF-8, or the chunks ASCII. */
  place(chunks: readonly Chunk[], options: PlaceOptions): Placed | undefined {
    const { text } = this;
    const { last } = text.all;
    const sought = last > 0 && this.seek(chunks);
    if (!sought) return undefined;
    const drift = DRIFT_LINES + chunks.reduce((most, { lines }) => Math.max(most, lines.length), 0);
    const leads = [{ first: 0, last: 0 }, ...sought.leads];
    for (let scale = 1; ; scale *= 4) {
      const kept = merged([
        ...leads.map((it) => text.widened(it, scale * 2 * drift, scale * (NEAR_LINES + 2 * drift))),
        ...[...sought.copies, { first: last, last }].map((it) => text.widened(it, scale * drift)),
      ]);
      if (2 * kept.reduce((sum, span) => sum + span.last + 1 - span.first, 0) > last) return undefined;
      const file = new Abridged(
        kept.map((span) => text.excerpt(span)),
        text.isAscii,
      );
      const renumbered = chunks.map((it) =>
        it.startLine ? { ...it, startLine: file.lineFor(it.startLine - 1) + 1 } : it,
      );
      const { placements, misses } = place(file, renumbered, options);
      if (file.wasGapRead) continue;
      if (misses.length > 0 || placements.length < chunks.length) return undefined;
      // Only a chunk that has rows was weighed against near matches.
      const loose = placements.filter((it) => it.place.rows && !isBeyondDoubt(it));
      if (loose.some(({ target }) => sought.exactOnly.has(target.index))) return undefined;
      const verdicts = loose.map((it) => nearMatchesOf(it, file, sought.common, drift));
      if (verdicts.includes("unknown")) return undefined;
      if (!verdicts.includes("cut off")) return file.inWhole(placements);
    }
  }

  /** Where the chunks' rare lines, anchors and line numbers are. Undefined if one may match in the rest of the text. */
  private seek(chunks: readonly Chunk[]) {
    /** Where a mark is likely to be, and where there is only a line to be seen. */
    const [leads, copies]: [Span[], Span[]] = [[], []];
    const common = new Set<string>();
    /** The chunks whose new lines may stand anywhere, which would make each such place a rival of a loose match. */
    const exactOnly = new Set<number>();
    const find = (spellings: readonly string[]) => {
      const found = spellings.map((it) => this.find([it]));
      return found.every((it) => it !== undefined) ? found.flat() : undefined;
    };
    for (const [index, chunk] of chunks.entries()) {
      const { lines, startLine, endOfFile } = chunk;
      if (lines.some(({ text }) => text.startsWith(BOM))) return undefined;
      const named = find(namesOf(chunk).flatMap(skeletonsOf));
      if (!named) return undefined;
      leads.push(...named);
      if (startLine) leads.push(this.text.lineAt(startLine - 1));
      const old = lines.filter(({ kind }) => kind !== "added");
      if (old.length === 0) {
        // Whether the file is text, and whether it is a plain list, shows only in all of it.
        const isBare = chunk.anchors.length === 0 && startLine === undefined && !endOfFile;
        if (this.text.hasNul || (isBare && chunks.length > 1)) return undefined;
        continue;
      }
      let rarest: Span[] | undefined;
      for (const { text } of old) {
        const found = find(wholeLine(text));
        if (!found) common.add(text);
        else if (!rarest?.length || (found.length > 0 && found.length < rarest.length)) rarest = found;
        copies.push(...(found ?? []));
      }
      if (!rarest) return undefined;
      if (index < chunks.length - 1) leads.push(...rarest);

      const result = lines.filter(({ kind }) => kind !== "removed");
      if (result.length === 0 || result.some(({ kind, text }) => kind === "context" && !common.has(text))) continue;
      const found = result.map(({ text }) => find(wholeLine(text))).find((it) => it !== undefined);
      if (found) copies.push(...found);
      else exactOnly.add(index);
    }
    return { leads, copies, common, exactOnly };
  }
}

/** Every near match and every result weighs a margin or more, unless the chunk before speaks for it. */
const isBeyondDoubt = ({ situation: { previous, search }, target, place }: Placement): boolean =>
  previous.length === 0 && place.doubt === 0 && loosePass(search, target).starts(target).length === 1;

/** Whether the whole text would have had the same near matches weighed. */
function nearMatchesOf({ situation, target }: Placement, file: Abridged, common: ReadonlySet<string>, drift: number) {
  const wanted = wantedOf(loosePass(situation.search, target), target, "old");
  const { pass, ids, lines } = wanted;
  const commonIds = [...new Set(ids.filter((_, at) => common.has(lines[at]?.text as string)))];
  // A chunk that has no telling line in the file is sought by its words, everywhere.
  const isLost = !lines.some(({ text }, at) => isSubstantial(text) && pass.linesWithId(ids[at] as number).length > 0);
  if (isLost || commonIds.length > MAX_COMMON_LINES) return "unknown";

  const marks = marksOf(situation, target).slice(0, MAX_MARKS);
  for (const mark of marks) {
    if (!file.isUnbroken(mark - drift, mark + NEAR_LINES + drift)) return "cut off";
    for (const copies of commonIds.map((id) => pass.linesWithId(id))) {
      const next = firstAtLeast(copies, mark);
      const [first, last] = [copies[next - VOTES_ABOVE] ?? 0, copies[Math.max(0, next - VOTES_ABOVE) + MAX_VOTES - 1]];
      if (last === undefined || !file.isUnbroken(first - drift, last + drift)) return "cut off";
    }
  }

  // The same lines vote, but a vote weighs less the more copies its line has. The true counts lie between those seen
  // here and no end of them, so seeds that are the same at every such extreme are the true ones.
  const ranges = marks.map((from) => ({ from, to: from + NEAR_LINES }));
  const seeds = new Set<string>();
  for (let extreme = 0; commonIds.length > 0 && extreme < 2 ** commonIds.length; extreme++) {
    const endless = commonIds.filter((_, bit) => extreme & (1 << bit));
    const linesWithId = (id: number) =>
      endless.includes(id) ? Object.assign([...pass.linesWithId(id)], { length: 2 ** 30 }) : pass.linesWithId(id);
    seeds.add(JSON.stringify(votedSeeds({ ...wanted, pass: { linesWithId } as Pass }, ranges)));
    if (seeds.size > 1) return "unknown";
  }
  return "same";
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.sort((a, b) => a.first - b.first)) {
    const previous = result.at(-1);
    if (!previous || span.first > previous.last + 1) result.push(span);
    else result[result.length - 1] = { first: previous.first, last: Math.max(previous.last, span.last) };
  }
  return result;
}

/** Excerpts from the start of a text to its end, with a line for each gap. Every walk asks whether a line is blank. */
class Abridged extends Lines {
  wasGapRead = false;
  /** The line at which each excerpt starts here. */
  private readonly tops: number[] = [];
  private readonly gaps: Set<number>;

  constructor(
    private readonly excerpts: readonly Excerpt[],
    isAllAscii: boolean,
  ) {
    // Placement asks whether a file is ASCII before it takes a "?" for garbled text.
    const gap = Buffer.from(`${GAP}${isAllAscii ? "" : "\u00e9"}\n`);
    const bytes = Buffer.concat(excerpts.flatMap((it) => [gap, it.bytes]).slice(1));
    super(bytes, utf8BomLength(bytes));
    let offset = 0;
    for (const excerpt of excerpts) {
      this.tops.push(firstAtLeast(this.starts, offset));
      offset += excerpt.bytes.length + gap.length;
    }
    this.gaps = new Set(this.tops.slice(1).map((top) => top - 1));
  }

  override isBlank(line: number): boolean {
    this.wasGapRead ||= this.gaps.has(line);
    return super.isBlank(line);
  }

  override text(line: number): string {
    this.wasGapRead ||= this.gaps.has(line);
    return super.text(line);
  }

  isUnbroken(first: number, last: number): boolean {
    return this.excerptAt(first) === this.excerptAt(last + 1);
  }

  /** The number here of a line of the whole text. */
  lineFor(line: number): number {
    const index = this.excerpts.findLastIndex((it) => it.line <= line);
    return (this.tops[index] as number) + line - (this.excerpts[index] as Excerpt).line;
  }

  inWhole(placements: readonly Placement[]): Placed {
    const offsets = this.tops.map((top, index) => (index === 0 ? 0 : this.start(top)));
    const splices = splicesFor(this, placements).map(({ start, end, bytes }) => {
      const index = firstAtLeast(offsets, start + 1) - 1;
      const shift = (this.excerpts[index] as Excerpt).offset - (offsets[index] as number);
      return { start: start + shift, end: end + shift, bytes };
    });
    const landings = placements.map((placement) => {
      const { start } = placement.place;
      const index = this.excerptAt(start);
      const line = (this.excerpts[index] as Excerpt).line + start - (this.tops[index] as number) + 1;
      return { ...landingOf(placement), line };
    });
    return { splices: new Splices(splices), landings };
  }

  private excerptAt(line: number): number {
    return Math.max(0, firstAtLeast(this.tops, line + 1) - 1);
  }
}
