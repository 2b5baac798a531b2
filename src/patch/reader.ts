// Ohm needs about 4 s and 700 MB to match 1 MB, so it is shown outlines. An outline has a sample for each line, and
// between two landmarks only the first line of each kind:
//
//   @@ def greet():         @@_
//        name = tidy()       _
//   -    print("Hi")        -_
//   -    print(name)
//   +    print("Hi", name)  +_
//        return name
//
// The patch is cut into pieces before each section and chunk, so outlines are short and their readings can be reused.
// A property test holds the result equal to what the grammar makes of the whole text.
import type { Limits } from "../limits.js";
import { PatchError } from "../problem.js";
import { Assembler, type Run } from "./assemble.js";
import type { Operation } from "./patch.js";
import { readOutline } from "./readings.js";
import { type KindName, kindNamed, kindsIn, type LineKind, type Outline, SECTION_HEADERS, scan } from "./scanner.js";
import { cutOff, type SourceLine, syntaxError } from "./syntax-error.js";

/** The grammar reads only whole patches, so lines are made up for what comes after a cut, and for what came before it. */
interface Cut {
  readonly after: Outline;
  readonly before: Outline;
}

const outlineOf = (names: KindName[]): Outline => names.map((name) => kindNamed(name).id).join("");
const cut = (after: KindName[], before: KindName[]): Cut => ({ after: outlineOf(after), before: outlineOf(before) });

const AT_EDGE = cut([], []);
const AT_END_PATCH = cut(["endPatch"], ["beginPatch"]);
const AT_SECTION = cut(["endPatch"], ["beginPatch"]);
/** Begin Patch may be left out, so only a section shows whether the lines before it open an envelope. */
const AT_FIRST_SECTION = cut(["deleteHeader", "endPatch"], ["beginPatch"]);
const AT_CHUNK = cut(["bareHeader", "added", "endPatch"], ["beginPatch", "updateHeader", "added"]);

const CHUNK_HEADERS: readonly KindName[] = ["bareHeader", "numberedHeader", "anchoredHeader"];
const CHUNK_LINES: readonly KindName[] = ["context", "removed", "added"];
const MAX_LANDMARKS_IN_A_PIECE = 5000;

/** A landmark, or the whole lines between two. */
interface Span extends Run {
  text: string;
  outline: Outline;
  /** The first line of each kind. */
  readonly lines: SourceLine[];
  readonly kinds: LineKind[];
}

/** Reads whole lines into operations, in linear time. Throws `PatchError`. */
export class PatchReader {
  private readonly assembler: Assembler;
  private pieceStart = AT_EDGE;
  private spans: Span[] = [];
  /** The last span, unless that is a landmark. */
  private run: Span | undefined;
  private lineCount = 0;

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
    let runStart = 0;
    let previous: LineKind | undefined;
    scan(text, (kind, start, end) => {
      const number = ++this.lineCount;
      if (kind.landmark) {
        if (this.run) this.run.text += text.slice(runStart, start);
        this.landmark({ kind, text: text.slice(start, end), number });
        runStart = end;
      } else if (kind !== previous && !this.run?.outline.includes(kind.id)) {
        // The first line without a prefix starts a new run, so that the grammar sees whether a "+" comes after it.
        if (this.run && kind.name === "text") {
          this.run.text += text.slice(runStart, start);
          [this.run, runStart] = [undefined, start];
        }
        this.run ??= this.open({ text: "", number, outline: "", lines: [], kinds: [] });
        this.run.lines.push({ kind, text: text.slice(start, end), number });
        this.run.outline += kind.id;
      }
      this.run?.kinds.push(kind);
      previous = kind;
    });
    if (this.run) this.run.text += text.slice(runStart);
  }

  /** Makes the next line number 1. */
  restartNumbering(): void {
    this.lineCount = 0;
  }

  finish(): void {
    this.readPiece(AT_EDGE, undefined);
  }

  private open(span: Span): Span {
    this.spans.push(span);
    return span;
  }

  private landmark(line: SourceLine): void {
    const cut = this.cutBefore(line.kind.name);
    if (cut) this.readPiece(cut, line);
    if (this.spans.length > 2 * MAX_LANDMARKS_IN_A_PIECE) {
      const message = `over ${MAX_LANDMARKS_IN_A_PIECE} lines in one chunk or section look like markers`;
      throw new PatchError({ code: "too-large", message, line: line.number, column: 1, help: "split the patch" });
    }
    this.open({ text: line.text, number: line.number, outline: line.kind.id, lines: [line], kinds: [line.kind] });
    this.run = undefined;
  }

  private cutBefore(name: KindName): Cut | undefined {
    if (name === "endPatch") return AT_END_PATCH;
    if (SECTION_HEADERS.includes(name)) {
      const mayOpenEnvelope =
        [AT_EDGE, AT_END_PATCH].includes(this.pieceStart) ||
        this.spans.some(({ lines }) => lines[0]?.kind.name === "spaced<endPatch>");
      return mayOpenEnvelope ? AT_FIRST_SECTION : AT_SECTION;
    }
    const endsChunk =
      CHUNK_HEADERS.includes(name) && this.run?.lines.some(({ kind }) => CHUNK_LINES.includes(kind.name));
    return endsChunk ? AT_CHUNK : undefined;
  }

  /** Has the grammar label the lines since the last cut, and assembles them. `next` is the line after them. */
  private readPiece(end: Cut, next: SourceLine | undefined): void {
    const { spans, assembler } = this;
    const { before } = this.pieceStart;
    let outline = before;
    for (const span of spans) outline += span.outline;
    const reading = readOutline(outline + end.after);
    if (typeof reading === "number") {
      const lines = spans.flatMap((span) => span.lines);
      const found = lines[reading - before.length] ?? next;
      const accepted = kindsIn(outline.slice(0, reading)).map((kind) => kind.name);
      throw new PatchError(found ? syntaxError(accepted, found) : cutOff(this.lineCount, spans.at(-1)?.text ?? ""));
    }

    let index = before.length;
    for (const span of spans) {
      assembler.take(span, reading.slice(index, index + span.outline.length));
      index += span.outline.length;
    }
    if (end !== AT_CHUNK) assembler.closeSection();
    this.pieceStart = end;
    this.spans = [];
  }
}
