import type { AddFile, Chunk, ChunkLine } from "../patch.js";

/** The distinct lines of a text, without the space around them. Nothing is read until a rule has a suspect. */
export class KnownLines {
  #text: string | undefined;
  #lines: Set<string> | undefined;
  readonly #answers = new Map<string, boolean>();

  constructor(private readonly read: () => string) {}

  get text(): string {
    this.#text ??= this.read();
    return this.#text;
  }

  get lines(): ReadonlySet<string> {
    this.#lines ??= new Set(this.text.split("\n").map((line) => line.trim()));
    return this.#lines;
  }

  /** Each pattern costs one pass, however many chunks ask. */
  matches(pattern: RegExp): boolean {
    return this.#answers.getOrInsertComputed(pattern.source, () => pattern.test(this.text));
  }
}

/** Text that one Add, chunk or edit puts into a file. */
export interface Passage {
  readonly path: string;
  readonly added: string;
  /** Whether `added` is all of the file. */
  readonly isWhole: boolean;
  /** What it replaces. */
  readonly removed: KnownLines;
  /** The file as it was. Empty for a new one. */
  readonly file: KnownLines;
}

export function passageOfFile({ path, content }: Pick<AddFile, "path" | "content">, file: KnownLines): Passage {
  return { path, added: content, isWhole: true, removed: file, file };
}

export function sideOf(chunks: readonly Chunk[], wanted: ChunkLine["kind"]): string {
  let side = "";
  for (const { lines } of chunks) for (const { kind, text } of lines) if (kind === wanted) side += `${text}\n`;
  return side;
}

export function passageOfChunk(path: string, chunk: Chunk, file: KnownLines): Passage {
  const removed = new KnownLines(() => sideOf([chunk], "removed"));
  return { path, added: sideOf([chunk], "added"), isWhole: false, removed, file };
}
