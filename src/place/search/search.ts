import { isAscii } from "node:buffer";
import { Lines } from "../../text/lines.js";
import type { Target } from "../target.js";
import { findRuns } from "./find-runs.js";
import { identifyLines, type LineIds } from "./line-ids.js";
import { fold } from "./spelling.js";

/** What two lines may differ in and still be equal: nothing, the space at their ends, or what `fold` removes. */
export type Level = "exact" | "trimmed" | "folded" | "garbled";

/** A chunk's lines as they are before it (context and removed), or after it (context and added). */
export type Side = "old" | "new";

/** One reading of the file, in which lines are numbers that are equal where the lines are. */
export class Pass {
  private readonly runs: Partial<Record<Side, (readonly number[])[]>> = {};
  private index: { readonly idOfLine: Int32Array; readonly linesOfId: number[][] } | undefined;

  constructor(
    readonly level: Level,
    readonly file: Lines,
    private readonly found: LineIds,
    private readonly sides: Record<Side, number[][]>,
  ) {}

  idsOf({ index }: Pick<Target, "index">, side: Side = "old"): number[] {
    return (this.sides[side][index] as number[]).map((line) => this.found.wanted[line] as number);
  }

  /** The file lines at which all of this side of the chunk starts, in order. All chunks are sought at once. */
  starts(target: Target, side: Side = "old"): readonly number[] {
    this.runs[side] ??= findRuns(
      this.sides[side].map((_, index) => this.idsOf({ index }, side)),
      this.found,
    );
    return this.runs[side][target.index] as number[];
  }

  /** 0 for a line that no chunk has. */
  get idOfLine(): Int32Array {
    return this.indexed().idOfLine;
  }

  linesWithId(id: number): readonly number[] {
    return this.indexed().linesOfId[id] ?? [];
  }

  private indexed(): NonNullable<Pass["index"]> {
    if (!this.index) {
      const idOfLine = new Int32Array(this.file.count);
      const linesOfId: number[][] = new Array(this.found.wanted.length + 1);
      this.found.lines.forEach((line, at) => {
        const id = this.found.ids[at] as number;
        idOfLine[line] = id;
        linesOfId[id] ??= [];
        linesOfId[id].push(line);
      });
      this.index = { idOfLine, linesOfId };
    }
    return this.index;
  }
}

/** A search for a line's words reads the whole file, so only the first few chunks that need one get it. */
const MAX_SCANS = 20;

/** Finds all chunks of one Update in a file. Each level costs one pass over the file, made when first needed. */
export class Search {
  private readonly wanted: Lines;
  /** For each chunk, its lines as indexes into `wanted`. */
  private readonly sides: Record<Side, number[][]> = { old: [], new: [] };
  private readonly passes: Partial<Record<Level, Pass>> = {};
  private scans = 0;
  private ascii: boolean | undefined;

  constructor(
    readonly file: Lines,
    targets: readonly Target[],
  ) {
    let text = "";
    let index = 0;
    for (const { chunk } of targets) {
      const [before, after]: [number[], number[]] = [[], []];
      for (const line of chunk.lines) {
        if (line.kind !== "added") before.push(index);
        if (line.kind !== "removed") after.push(index);
        text += `${line.text}\n`;
        index++;
      }
      this.sides.old.push(before);
      this.sides.new.push(after);
    }
    // A stray CR would split a line here. U+FFFF keeps it whole, and as unmatchable as it was.
    this.wanted = new Lines(Buffer.from(text.replaceAll("\r", "\uFFFF")));
  }

  get isAscii(): boolean {
    this.ascii ??= isAscii(this.file.bytes);
    return this.ascii;
  }

  mayScan(): boolean {
    return this.scans++ < MAX_SCANS;
  }

  at(level: Level): Pass {
    if (!this.passes[level]) {
      const read = (lines: Lines) =>
        level === "exact" || level === "trimmed" ? lines : fold(lines, level === "garbled");
      const file = read(this.file);
      const found = identifyLines(read(this.wanted), file, level === "trimmed" ? level : "exact");
      this.passes[level] = new Pass(level, file, found, this.sides);
    }
    return this.passes[level];
  }
}
