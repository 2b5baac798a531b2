import { type Limits, pastLimit } from "../limits.js";
import { PatchError } from "../problem.js";
import { type Ending, Lines } from "../text/lines.js";
import type { MarkerRule } from "./grammar.js";
import { trimPads } from "./outline.js";
import { type Chunk, type ChunkLine, ENDING_NOTES, type Operation, PREFIXES } from "./patch.js";

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };
type OpenChunk = Mutable<Chunk> & { anchors: string[]; lines: ChunkLine[] };
type OpenSection =
  | { kind: "add"; path: string; body: string }
  | { kind: "delete"; path: string }
  | { kind: "update"; path: string; moveTo?: string; chunks: OpenChunk[] };

/** Where the lines so far have led. */
export type Position = "start" | "outside" | "envelope" | OpenSection["kind"];

const ENDINGS = new Map(Object.entries(ENDING_NOTES).map(([ending, note]) => [note, ending as Ending]));
const LINE_NUMBERS = /^-(\d+)(?:,(\d+))? \+\d+(?:,\d+)?(?: @@(.*)|$)/s;
const LF = 10;
const PLUS = 43;
const EMPTY_CONTEXT: ChunkLine = { kind: "context", text: "" };

/** Builds operations from lines that the grammar has accepted and named. It refuses only what is past a limit. */
export class Assembler {
  readonly operations: Operation[] = [];
  private between: Position = "start";
  private section: OpenSection | undefined;
  private chunk: OpenChunk | undefined;
  /** Empty lines are context only if more of the chunk follows. At its end they are spacing, and must not steer it. */
  private heldEmptyLines = 0;
  /** Whether the open chunk began without "@@". */
  private headless = false;
  private numbered: "with old lines" | "without old lines" | undefined;

  private readonly counts = { operations: 0, chunks: 0, chunkLines: 0 };

  constructor(private readonly limits: Limits) {}

  get position(): Position {
    return this.section?.kind ?? this.between;
  }

  marker(rule: MarkerRule, line: string): void {
    if (rule === "chunkHeader") this.chunkHeader(line.slice(3));
    else if (rule === "endOfFile") this.endOfFile();
    else if (rule === "moveTo" && this.section?.kind === "update") this.section.moveTo = pathIn(line);
    else {
      this.closeSection();
      this.between = rule === "endPatch" ? "outside" : "envelope";
      if (rule === "addHeader") this.section = { kind: "add", path: pathIn(line), body: "" };
      if (rule === "deleteHeader") this.section = { kind: "delete", path: pathIn(line) };
      if (rule === "updateHeader") this.section = { kind: "update", path: pathIn(line), chunks: [] };
    }
  }

  /** Whole lines that are not markers, the first of which is patch line `number`. */
  body(text: string, number: number): void {
    if (this.section?.kind === "add") this.section.body += text;
    if (this.section?.kind !== "update" || this.chunk?.endOfFile) return;
    eachLine(text, (start, end, index) => this.chunkLine(text, start, end, number + index));
  }

  closeSection(): void {
    const { section } = this;
    this.closeChunk();
    this.section = undefined;
    if (!section) return;
    this.count("operations");
    this.operations.push(
      section.kind === "add" ? { kind: "add", path: section.path, content: contentOf(section.body) } : section,
    );
  }

  private count(name: keyof Assembler["counts"]): void {
    if (++this.counts[name] > this.limits[name]) throw new PatchError(pastLimit("the patch", name, this.limits));
  }

  private closeChunk(): void {
    const { chunk, section } = this;
    if (chunk && section?.kind === "update") {
      // "-3,0" is a place between lines. Any other range is the place of old lines, so it cannot place a bare insertion.
      if (this.numbered === "with old lines" && chunk.lines.every((line) => line.kind === "added")) chunk.startLine = 0;
      if (this.heldEmptyLines > 0) chunk.blankAfter = true;
      this.count("chunks");
      section.chunks.push(chunk);
    }
    this.chunk = this.numbered = undefined;
    this.headless = false;
    this.heldEmptyLines = 0;
  }

  private chunkHeader(rest: string): void {
    if (this.headless && isDiffHeader(this.chunk?.lines ?? [])) this.chunk = undefined;
    this.headless = false;
    if (this.chunk?.lines.length) this.closeChunk();
    this.heldEmptyLines = 0;
    this.chunk ??= { anchors: [], lines: [] };
    const text = trimPads(rest);
    if (text === "") return;
    const [, start, count, scope = ""] = LINE_NUMBERS.exec(text) ?? [];
    const anchor = trimPads(text.replace(/(^| )@@$/, ""));
    if (start) {
      this.numbered = count === "0" ? "without old lines" : "with old lines";
      this.chunk.startLine = Math.min(Number(start), Number.MAX_SAFE_INTEGER - 1) + (count === "0" ? 1 : 0);
      if (trimPads(scope) !== "") this.chunk.scope = trimPads(scope);
    } else if (anchor !== "" && anchor !== "...") this.chunk.anchors.push(rest.slice(0, rest.indexOf(anchor)) + anchor);
  }

  private endOfFile(): void {
    if (this.chunk) {
      this.releaseEmptyLines(this.chunk);
      this.chunk.endOfFile = true;
    }
    this.heldEmptyLines = 0;
  }

  private releaseEmptyLines(chunk: OpenChunk): void {
    for (; this.heldEmptyLines > 0; this.heldEmptyLines--) chunk.lines.push(EMPTY_CONTEXT);
  }

  private chunkLine(text: string, start: number, end: number, number: number): void {
    this.count("chunkLines");
    if (start === end) {
      // Before any "@@" an empty line is spacing too.
      if (this.chunk) this.heldEmptyLines++;
      return;
    }
    this.headless ||= !this.chunk;
    this.chunk ??= { anchors: [], lines: [] };
    const { chunk } = this;
    chunk.patchLine ??= number - this.heldEmptyLines;
    this.releaseEmptyLines(chunk);
    const prefix = text[start];
    if (prefix === "\\") {
      const ending = ENDINGS.get(trimPads(text.slice(start, end))) as Ending;
      chunk.lines.push({ ...(chunk.lines.pop() as ChunkLine), ending });
    } else {
      const kind = prefix === "+" ? "added" : prefix === "-" ? "removed" : "context";
      chunk.lines.push({ kind, text: text.slice(start + 1, end) });
    }
  }
}

/** The "--- a/file" and "+++ b/file" that a model adds from habit. */
function isDiffHeader([old, now, ...rest]: readonly ChunkLine[]): boolean {
  const reads = (line: ChunkLine | undefined, start: string) =>
    line && (PREFIXES[line.kind] + line.text).startsWith(start);
  return rest.length === 0 && reads(old, "--- ") === true && reads(now, "+++ ") === true;
}

/** Visits each line of `text` without its line feed and the carriage returns before that. */
function eachLine(text: string, visit: (start: number, end: number, index: number) => void): void {
  for (let start = 0, index = 0; start < text.length; index++) {
    const feed = text.indexOf("\n", start);
    let end = feed;
    while (end > start && text.charCodeAt(end - 1) === 13) end--;
    visit(start, end, index);
    start = feed + 1;
  }
}

function pathIn(line: string): string {
  const path = trimPads(line.slice(line.indexOf(":") + 1));
  return (path.endsWith(" ***") && trimPads(path.slice(0, -4))) || path;
}

/** The usual body, quickly: no string is made for a line. Undefined if one does not start with "+". */
function withoutPluses(body: string): string | undefined {
  const bytes = Buffer.from(body);
  const lines = new Lines(bytes);
  let length = 0;
  for (let line = 0; line < lines.count; line++) {
    const [start, end] = [lines.start(line), lines.end(line)];
    if (bytes[start] !== PLUS) return undefined;
    bytes.copyWithin(length, start + 1, end);
    length += end - start;
    bytes[length - 1] = LF;
  }
  return bytes.toString("utf8", 0, length);
}

function contentOf(body: string): string {
  const prefixed = body.startsWith("+") || body.includes("\n+");
  if (body.startsWith("+") && !/\r(?!\n)/.test(body)) {
    const plain = withoutPluses(body);
    if (plain !== undefined) return plain;
  }

  let content = "";
  let ending = "";
  let heldBlanks = "";
  eachLine(body, (start, end) => {
    const line = body.slice(start, end);
    const stated = line.startsWith("\\") ? ENDINGS.get(trimPads(line)) : undefined;
    if (stated !== undefined) ending = stated;
    else if (trimPads(line) === "") heldBlanks += `${line}\n`;
    else {
      content += `${content || ending ? ending || "\n" : ""}${heldBlanks}${prefixed ? line.slice(1) : line}`;
      [ending, heldBlanks] = ["\n", ""];
    }
  });
  return content + ending;
}
