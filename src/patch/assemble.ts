import { type Limits, pastLimit } from "../limits.js";
import { PatchError } from "../problem.js";
import type { Ending } from "../text/lines.js";
import { type Label, labelAt } from "./grammar.js";
import type { AddFile, Chunk, ChunkLine, DeleteFile, Operation, UpdateFile } from "./patch.js";
import { type Fields, fieldsOf, type LineKind, type Outline, trimPads } from "./scanner.js";
import { type SourceLine, syntaxError } from "./syntax-error.js";

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };
type OpenChunk = Mutable<Chunk> & { anchors: string[]; lines: ChunkLine[] };
type OpenUpdate = Mutable<UpdateFile> & { chunks: Chunk[] };

const ENDINGS: Partial<Record<Label, Ending>> = { noEnding: "", crlfEnding: "\r\n", crEnding: "\r", lfEnding: "\n" };
const CR = 13;
const EMPTY_CONTEXT: ChunkLine = { kind: "context", text: "" };

/** Whole lines, the first of which is patch line `number`. Their outline has each kind among them once. */
export interface Run {
  readonly text: string;
  readonly number: number;
  readonly outline: Outline;
  /** Of each line. */
  readonly kinds: readonly LineKind[];
}

/** Builds operations from lines that the grammar has labelled. It refuses only on counts, which a grammar cannot make. */
export class Assembler {
  readonly operations: Operation[] = [];
  private section: Mutable<AddFile> | DeleteFile | OpenUpdate | undefined;
  private chunk: OpenChunk | undefined;
  /** Whether the open chunk's line numbers are those of old lines, as "-3,2" is and "-3,0" is not. */
  private numbersOldLines = false;
  /** Empty and blank lines count only if more of their chunk or Add follows. At its end they are spacing. */
  private heldEmptyLines = 0;
  private heldBlanks = "";
  /** How the last line of the open Add ends, which a note may still change. */
  private ending: Ending | undefined;

  /** The line at which the open Add stopped giving "+", and how much content it had by then. */
  private lapse: { readonly line: SourceLine; readonly length: number } | undefined;
  private hasPluses = false;
  private lastRun = "";

  private readonly counts = { operations: 0, chunks: 0, chunkLines: 0 };

  constructor(private readonly limits: Limits) {}

  /** `labels` is the grammar's reading of the run's outline. */
  take({ text, number, outline, kinds }: Run, labels: string): void {
    const allAdded = () => [...labels].every((_, at) => labelAt(labels, at) === "added");
    // The usual Add, in one step.
    if (this.section?.kind === "add" && allAdded() && !text.includes("\r")) {
      this.lastRun = text.slice(1).split("\n+").join("\n");
      this.addLines(this.section, this.lastRun.slice(0, -1));
      this.hasPluses = true;
      return;
    }
    for (let index = 0, start = 0, end = 0; index < kinds.length; index++, start = end) {
      const kind = kinds[index] as LineKind;
      const lineNumber = number + index;
      end = text.indexOf("\n", start) + 1;
      const label = labelAt(labels, outline.indexOf(kind.id));
      let textEnd = end - 1;
      while (textEnd > start && text.charCodeAt(textEnd - 1) === CR) textEnd--;
      if (label === "verbatim" && this.hasPluses && this.section?.kind === "add")
        this.lapse ??= {
          line: { kind, text: text.slice(start, end), number: lineNumber },
          length: this.section.content.length,
        };
      this.hasPluses ||= label === "added";
      if (label === "context" || label === "removed" || label === "added")
        this.prefixed(label, text.slice(start + 1, textEnd), lineNumber);
      else this.other(label, text.slice(start, textEnd), kind);
    }
  }

  closeSection(): void {
    const { section, lapse } = this;
    this.closeChunk();
    if (section?.kind === "add") {
      // Where one run is the whole file, joining its last line feed on again would copy all of it.
      const isOneRun = this.ending === "\n" && this.lastRun.length === section.content.length + 1;
      section.content = isOneRun ? this.lastRun : section.content + (this.ending ?? "");
      this.lastRun = "";
    }
    if (section?.kind === "add" && lapse && !isMostOfFile(section.content.slice(lapse.length), lapse.length))
      throw new PatchError(syntaxError(["beginPatch", "addHeader", "added"], lapse.line));
    this.section = this.ending = this.lapse = undefined;
    this.heldBlanks = "";
    this.hasPluses = false;
    if (!section) return;
    this.count("operations");
    this.operations.push(section);
  }

  private prefixed(kind: ChunkLine["kind"], text: string, number: number): void {
    if (this.section?.kind === "add") this.addLines(this.section, text);
    else {
      this.count("chunkLines");
      this.chunk ??= { anchors: [], lines: [] };
      this.chunk.patchLine ??= number - this.heldEmptyLines;
      this.releaseEmptyLines(this.chunk);
      this.chunk.lines.push({ kind, text });
    }
  }

  private other(label: Label, line: string, kind: LineKind): void {
    const { section } = this;
    const fields = (): Fields => fieldsOf(kind, `${line}\n`);
    if (label === "addHeader") this.openSection({ kind: "add", path: pathOf(fields()), content: "" });
    else if (label === "deleteHeader") this.openSection({ kind: "delete", path: pathOf(fields()) });
    else if (label === "updateHeader") this.openSection({ kind: "update", path: pathOf(fields()), chunks: [] });
    else if (label === "endPatch") this.closeSection();
    else if (!section || section.kind === "delete") return;
    else if (label === "executableMode" || label === "plainMode") section.executable = label === "executableMode";
    else if (label === "asWritten") section.asWritten = true;
    else if (section.kind === "add") this.inAdd(section, label, line);
    else if (label === "moveTo") section.moveTo = pathOf(fields());
    else if (label === "bareHeader" || label === "numberedHeader" || label === "anchoredHeader")
      this.chunkHeader(fields());
    else if (this.chunk) this.inChunk(this.chunk, label);
  }

  private count(name: keyof Assembler["counts"]): void {
    if (++this.counts[name] > this.limits[name]) throw new PatchError(pastLimit("the patch", name, this.limits));
  }

  private openSection(section: Assembler["section"]): void {
    this.closeSection();
    this.section = section;
  }

  private inAdd(section: Mutable<AddFile>, label: Label, line: string): void {
    if (label === "verbatim") this.addLines(section, line);
    else if (label === "blank") this.heldBlanks += `${line}\n`;
    else if (label in ENDINGS && this.ending !== undefined) this.ending = ENDINGS[label];
    else if (label !== "endOfFile" && this.ending === undefined) this.heldBlanks = "";
  }

  /** `text` lacks its last line's ending. */
  private addLines(section: Mutable<AddFile>, text: string): void {
    // A line that is followed by another ends, whatever its note says.
    const ending = this.ending === "" ? "\n" : (this.ending ?? "");
    section.content += ending + this.heldBlanks + text;
    [this.ending, this.heldBlanks] = ["\n", ""];
  }

  private inChunk(chunk: OpenChunk, label: Label): void {
    if (label === "empty") {
      this.count("chunkLines");
      this.heldEmptyLines++;
    } else if (label === "endOfFile") {
      this.releaseEmptyLines(chunk);
      chunk.endOfFile = true;
    } else if (label in ENDINGS) {
      this.releaseEmptyLines(chunk);
      chunk.lines.push({ ...(chunk.lines.pop() as ChunkLine), ending: ENDINGS[label] as Ending });
    }
  }

  private releaseEmptyLines(chunk: OpenChunk): void {
    for (; this.heldEmptyLines > 0; this.heldEmptyLines--) chunk.lines.push(EMPTY_CONTEXT);
  }

  private chunkHeader({ anchor, oldStart, oldCount, scope = "" }: Fields): void {
    if (this.chunk?.lines.length) this.closeChunk();
    this.heldEmptyLines = 0;
    this.chunk ??= { anchors: [], lines: [] };
    if (anchor !== undefined) {
      // Its indentation is kept, and a closing "@@" is not.
      const text = trimPads(trimPads(anchor).replace(/@@$/, ""));
      this.chunk.anchors.push(anchor.slice(0, anchor.indexOf(text)) + text);
    }
    if (oldStart === undefined) return;
    this.numbersOldLines = oldCount !== "0";
    this.chunk.startLine = Math.min(Number(oldStart), Number.MAX_SAFE_INTEGER - 1) + (this.numbersOldLines ? 0 : 1);
    if (trimPads(scope) !== "") this.chunk.scope = trimPads(scope);
  }

  private closeChunk(): void {
    const { chunk, section } = this;
    if (chunk && section?.kind === "update") {
      // "-3,0" is a place between lines. Any other range is the place of old lines, so it cannot place a bare insertion.
      if (this.numbersOldLines && chunk.lines.every((line) => line.kind === "added")) chunk.startLine = 0;
      if (this.heldEmptyLines > 0 && !chunk.endOfFile) chunk.blankAfter = true;
      this.count("chunks");
      section.chunks.push(chunk);
    }
    this.chunk = undefined;
    this.numbersOldLines = false;
    this.heldEmptyLines = 0;
  }
}

/** A few lines without "+" at the end of an Add may as well be a remark, or a closing fence. */
const isMostOfFile = (tail: string, headLength: number): boolean =>
  tail.length > headLength && /(?:\S.*\n\s*){4}/.test(tail.slice(0, 4000));

/** A path may be closed with stars, as a marker may. */
function pathOf({ path = "" }: Fields): string {
  const text = trimPads(path);
  let end = text.length;
  while (text[end - 1] === "*") end--;
  return (text.length - end > 1 && trimPads(text.slice(0, end))) || text;
}
