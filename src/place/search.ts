import { isAscii } from "node:buffer";
import type { Chunk } from "../patch/patch.js";
import { Lines } from "../text/lines.js";
import { findRuns } from "./search/find-runs.js";
import { identifyLines, type LineIds } from "./search/line-ids.js";
import { foldTypography, type Rung } from "./tolerance.js";

/** A chunk's lines as they are before it (context and removed), or after it (context and added). */
export type Side = "old" | "new";

interface Pass extends LineIds {
  readonly starts: readonly (readonly number[])[];
}

/** Finds all chunks of one update in a file. Each rung of the ladder costs one pass, made when first needed. */
export class Search {
  private readonly wanted: Lines;
  /** For each chunk, its old side and then its new side, as indexes into `wanted`. */
  private readonly sides: number[][] = [];
  private readonly passes: Partial<Record<Rung, Pass>> = {};
  private folded: Lines | undefined;
  private loose: { idOfLine: Int32Array; linesOfId: Map<number, number[]> } | undefined;

  constructor(
    readonly file: Lines,
    chunks: readonly Chunk[],
  ) {
    let text = "";
    let index = 0;
    for (const chunk of chunks) {
      const before: number[] = [];
      const after: number[] = [];
      for (const line of chunk.lines) {
        if (line.kind !== "added") before.push(index);
        if (line.kind !== "removed") after.push(index);
        text += `${line.text}\n`;
        index++;
      }
      this.sides.push(before, after);
    }
    // A stray CR would split a line here. U+FFFF keeps it whole, and as unmatchable as it was.
    this.wanted = new Lines(Buffer.from(text.replaceAll("\r", "\uFFFF")));
  }

  /** The file lines at which this side of the chunk starts, in order. */
  starts(chunk: number, side: Side, rung: Rung): readonly number[] {
    return this.pass(rung).starts[2 * chunk + (side === "new" ? 1 : 0)] as number[];
  }

  /** Whether the file ends with the first `length` old lines of the chunk. */
  endsWith(chunk: number, length: number, rung: Rung): boolean {
    const { wanted, lines, ids } = this.pass(rung);
    const from = ids.length - length;
    const old = (this.sides[2 * chunk] as number[]).slice(0, length);
    return old.every(
      (index, at) => ids[from + at] === wanted[index] && lines[from + at] === this.file.count - length + at,
    );
  }

  /** The chunk's old lines and the file's lines as numbers, equal where they match at the loosest rung. */
  looseIds(chunk: number): { readonly wanted: readonly number[]; readonly file: Int32Array } {
    const { wanted } = this.pass("typography");
    const old = (this.sides[2 * chunk] as number[]).map((index) => wanted[index] as number);
    return { wanted: old, file: this.looseIndex().idOfLine };
  }

  /** The file lines that have this id from `looseIds`. */
  linesWithId(id: number): readonly number[] {
    return this.looseIndex().linesOfId.get(id) ?? [];
  }

  /** The file with its typography folded: the same lines, under the same numbers. */
  get foldedFile(): Lines {
    this.folded ??= fold(this.file);
    return this.folded;
  }

  private looseIndex(): NonNullable<Search["loose"]> {
    if (!this.loose) {
      const { lines, ids } = this.pass("typography");
      const [idOfLine, linesOfId] = [new Int32Array(this.file.count), new Map<number, number[]>()];
      lines.forEach((line, at) => {
        const id = ids[at] as number;
        idOfLine[line] = id;
        if (!linesOfId.get(id)?.push(line)) linesOfId.set(id, [line]);
      });
      this.loose = { idOfLine, linesOfId };
    }
    return this.loose;
  }

  private pass(rung: Rung): Pass {
    this.passes[rung] ??= rung === "typography" ? this.foldedPass() : this.run(this.wanted, this.file, rung);
    return this.passes[rung];
  }

  private foldedPass(): Pass {
    const wanted = fold(this.wanted);
    const nothingFolded = wanted === this.wanted && this.foldedFile === this.file;
    return nothingFolded ? this.pass("indentation") : this.run(wanted, this.foldedFile, "typography");
  }

  private run(wanted: Lines, file: Lines, rung: Rung): Pass {
    const ids = identifyLines(wanted, file, rung);
    const patterns = this.sides.map((side) => side.map((index) => ids.wanted[index] as number));
    return { wanted: ids.wanted, lines: ids.lines, ids: ids.ids, starts: findRuns(patterns, ids) };
  }
}

function fold(lines: Lines): Lines {
  if (isAscii(lines.bytes)) return lines;
  const text = lines.bytes.toString("utf8", lines.start(0));
  const folded = foldTypography(text);
  return folded === text ? lines : new Lines(Buffer.from(folded));
}
