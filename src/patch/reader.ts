import type { Limits } from "../limits.js";
import { PatchError } from "../problem.js";
import { Assembler, type Position } from "./assemble.js";
import { isMarker, sketchOf } from "./outline.js";
import type { Operation } from "./patch.js";
import { readOutline } from "./readings.js";
import { cutOff, notAPatch, type SourceLine, syntaxError } from "./syntax-error.js";

const BEGIN = "*** Begin Patch";
const END = "*** End Patch";

/** The shortest lines that lead to each position. They stand in for all that came before a piece. */
const LEAD_INS: Readonly<Record<Position, readonly string[]>> = {
  start: [],
  outside: [BEGIN, END],
  envelope: [BEGIN],
  add: [BEGIN, "*** Add File: _", "+"],
  delete: [BEGIN, "*** Delete File: _"],
  update: [BEGIN, "*** Update File: _", "+"],
};

const STARTS_SECTION_OR_END = /^\*\*\* (?:(?:Add|Delete|Update) File: |End Patch(?! _))/;
const MOST_MARKERS_IN_A_PIECE = 5000;
const OPENING_LENGTH = 4096;

/** Whole lines of the patch. A marker has the index of its line in the outline. */
interface Span {
  readonly text: string;
  readonly number: number;
  readonly outlineIndex?: number;
}

/**
 * Reads whole lines into operations, in linear time. The text is cut before each section and chunk, and the grammar
 * reads one piece's outline at a time, so its memory is bounded and its answers can be reused. Throws `PatchError`.
 */
export class PatchReader {
  private readonly assembler: Assembler;
  private leadIn = LEAD_INS.start;
  private outline: SourceLine[] = [];
  private spans: Span[] = [];
  /** The sketches seen since the last marker. */
  private run: string[] = [];
  private lineCount = 0;
  private opening = "";

  constructor(limits: Limits) {
    this.assembler = new Assembler(limits);
  }

  get operations(): readonly Operation[] {
    return this.assembler.operations;
  }

  /** `text` ends in a line feed. */
  read(text: string): void {
    if (!text.isWellFormed()) {
      const message = "the patch holds half of a surrogate pair, which no file can store";
      throw new PatchError({ code: "encoding", message });
    }
    if (this.opening.length < OPENING_LENGTH) this.opening += text.slice(0, OPENING_LENGTH - this.opening.length);
    let bodyStart = 0;
    let bodyNumber = this.lineCount + 1;
    let previous: string | undefined;
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      end = text.indexOf("\n", start);
      const number = ++this.lineCount;
      const sketch = sketchOf(text, start, end);
      if (sketch === previous || this.run.includes(sketch)) continue;
      const line = { sketch, text: text.slice(start, end), number };
      if (isMarker(sketch)) {
        if (bodyStart < start) this.spans.push({ text: text.slice(bodyStart, start), number: bodyNumber });
        this.marker(line);
        [bodyStart, bodyNumber, previous] = [end + 1, number + 1, undefined];
      } else {
        this.run.push(sketch);
        this.outline.push(line);
        previous = sketch;
      }
    }
    if (bodyStart < text.length) this.spans.push({ text: text.slice(bodyStart), number: bodyNumber });
  }

  /** Makes the next line number 1. */
  restartNumbering(): void {
    this.lineCount = 0;
  }

  finish(): void {
    this.readPiece(undefined);
    this.assembler.closeSection();
  }

  private marker(line: SourceLine): void {
    const closesSection = STARTS_SECTION_OR_END.test(line.sketch);
    const closesChunk = line.sketch === "@@" && this.run.some((sketch) => /^[-+ ]/.test(sketch));
    if (closesSection || closesChunk) {
      this.readPiece(line);
      if (closesSection) this.assembler.closeSection();
      this.leadIn = LEAD_INS[this.assembler.position];
    }
    if (this.outline.length > MOST_MARKERS_IN_A_PIECE) {
      const message = `over ${MOST_MARKERS_IN_A_PIECE} lines in one chunk or section look like markers`;
      throw new PatchError({ code: "too-large", message, line: line.number, column: 1, help: "split the patch" });
    }
    this.spans.push({ text: line.text, number: line.number, outlineIndex: this.outline.length });
    this.outline.push(line);
    this.run = [];
  }

  /** Has the grammar read the piece that ends before `next`, or with the input. */
  private readPiece(next: SourceLine | undefined): void {
    const { leadIn, outline, assembler } = this;
    let text = leadIn.length > 0 ? `${leadIn.join("\n")}\n` : "";
    for (const line of outline) text += `${line.sketch}\n`;
    const reading = readOutline(next ? `${text}${END}\n` : text);
    if (!reading.ok) throw new PatchError(this.explain(reading.line - leadIn.length, reading.column, next));

    for (const { text, number, outlineIndex } of this.spans) {
      const rule = outlineIndex === undefined ? undefined : reading.markers[leadIn.length + outlineIndex];
      if (rule) assembler.marker(rule, text);
      else assembler.body(outlineIndex === undefined ? text : `${text}\n`, number);
    }
    this.outline = [];
    this.spans = [];
  }

  private explain(index: number, column: number, next: SourceLine | undefined) {
    const before = [...this.leadIn, ...this.outline.slice(0, index).map((line) => line.sketch)];
    const found = this.outline[index] ?? next;
    const begun = before.some((sketch) => sketch.includes(BEGIN));
    if (!begun && !found?.sketch.includes("***")) {
      // Only the lines up to the fault count, so that the answer is the same however a stream was split.
      return notAPatch(this.opening.split("\n", found?.number).join("\n"), found?.number ?? 1);
    }
    return found ? syntaxError(before, found, found === next ? 0 : column) : cutOff(this.lineCount);
  }
}
