// Tells what kind each line is, by patterns that the build compiles from the grammar's rule `line`.
import { LINE_KINDS } from "./lines.generated.js";

export type KindName = (typeof LINE_KINDS)[number]["name"];

export interface LineKind {
  readonly name: KindName;
  /** Sticky. It matches a whole line, with its line feed. */
  readonly pattern: RegExp;
  /** The character that all such lines start with, if there is one. */
  readonly first: string | undefined;
  /** A short line of this kind, which stands for all of them in an outline. */
  readonly sample: string;
  /** Whether each such line has its own place in an outline. Repeats of any other kind are left out. */
  readonly landmark: boolean;
  /** One character that no other kind has. */
  readonly id: string;
}

export const KINDS: readonly LineKind[] = LINE_KINDS;

export const kindNamed = (name: KindName): LineKind => KINDS.find((kind) => kind.name === name) as LineKind;

/** Lines as the ids of their kinds. */
export type Outline = string;

export const kindsIn = (outline: Outline): LineKind[] =>
  [...outline].map((id) => KINDS.find((kind) => kind.id === id) as LineKind);

export const SECTION_HEADERS: readonly KindName[] = ["addHeader", "deleteHeader", "updateHeader"];

/** The kind of the line at `start`, which must end in a line feed. The next line starts at `pattern.lastIndex`. */
export function kindAt(text: string, start: number): LineKind {
  const first = text[start] as string;
  for (const kind of KINDS) {
    if (kind.first !== undefined && kind.first !== first) continue;
    kind.pattern.lastIndex = start;
    if (kind.pattern.test(text)) return kind;
  }
  throw new Error("the grammar's last kind of line must match every line");
}

const ADDED = kindNamed("added");

/** Visits each whole line of `text`. `end` is the offset after its line feed. */
export function scan(text: string, visit: (kind: LineKind, start: number, end: number) => void): void {
  for (let start = 0, end = 0; start < text.length; start = end) {
    // A large patch is mostly added lines, and `indexOf` passes over one in half the time that its pattern takes.
    const isAdded = text[start] === "+" && text[start + 1] !== "+";
    const kind = isAdded ? ADDED : kindAt(text, start);
    end = isAdded ? text.indexOf("\n", start) + 1 : kind.pattern.lastIndex;
    visit(kind, start, end);
  }
}

/** The parts of a marker, by the names of their rules in the grammar. */
export type Fields = Partial<Record<"path" | "anchor" | "oldStart" | "oldCount" | "scope", string>>;

export function fieldsOf({ pattern }: LineKind, line: string): Fields {
  pattern.lastIndex = 0;
  return pattern.exec(line)?.groups ?? {};
}

const isPad = (code: number): boolean => code === 32 || code === 9 || code === 13 || code === 0xa0 || code === 0x3000;

/** Strips the grammar's `pad`, which is less than `String.trim` strips. */
export function trimPads(text: string): string {
  let [start, end] = [0, text.length];
  while (end > 0 && isPad(text.charCodeAt(end - 1))) end--;
  while (start < end && isPad(text.charCodeAt(start))) start++;
  return text.slice(start, end);
}
