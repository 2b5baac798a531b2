import type { Chunk, ChunkLine } from "../patch/patch.js";
import { PatchError } from "../problem.js";
import { diffLineLists } from "../text/line-diff.js";
import { splitLines } from "../text/lines.js";
import type { SearchReplaceEdit } from "./edit.js";

/** One of Aider's SEARCH/REPLACE blocks. Its lines have no endings: the file decides those. */
export interface Block {
  readonly kind: "block";
  readonly path: string;
  readonly search: readonly string[];
  readonly replace: readonly string[];
}

const SEARCH = /^<{5,9} SEARCH>?\s*$/;
const DIVIDER = /^={5,9}\s*$/;
const REPLACE = /^>{5,9} REPLACE\s*$/;
const FENCE = /^\s*(```|~~~)/;
const ELLIPSIS = /^\s*\.\.\.\s*$/;
/** As in "my\_file.py". */
const MARKDOWN_ESCAPE = /\\([_*[\]])/g;
const FORM = 'write the path, "<<<<<<< SEARCH", the old lines, "=======", the new lines and ">>>>>>> REPLACE"';

/** The blocks in a text, whatever prose and fences surround them. Throws `PatchError`. */
export function parseBlocks(edit: SearchReplaceEdit): Block[] {
  const blocks: Block[] = [];
  const refusal = (fault: string, code: "syntax" | "cut-off" = "syntax", help = FORM) =>
    new PatchError({ code, message: `block ${blocks.length + 1} ${fault}`, help });
  let above: string[] = [];
  let body: string[] | undefined;
  for (const { text } of splitLines(edit.blocks)) {
    if (SEARCH.test(text)) {
      if (body) throw refusal('has no ">>>>>>> REPLACE"');
      body = [];
    } else if (body && REPLACE.test(text)) {
      const path = edit.path ?? nameIn(above) ?? blocks.at(-1)?.path;
      if (path === undefined) throw refusal("has no path above it");
      const divider = dividerIn(body);
      if (divider === undefined)
        throw refusal(
          'must have exactly one line "======="',
          "syntax",
          `${FORM}; to edit such a line, use str_replace`,
        );
      blocks.push({ kind: "block", path, search: body.slice(0, divider), replace: body.slice(divider + 1) });
      [above, body] = [[], undefined];
    } else if (body) body.push(text);
    else if (/^\s*(<{3,} ?SEARCH|>{3,} ?REPLACE)\b/.test(text))
      throw refusal("has a stray, indented or misspelled marker");
    else above.push(text);
  }
  if (body) throw refusal('stops without ">>>>>>> REPLACE", so it may be cut off', "cut-off");
  if (blocks.length === 0) throw new PatchError({ code: "syntax", message: "there is no SEARCH block", help: FORM });
  return blocks;
}

/** A heading's underline looks like a divider too. Seven signs are the usual spelling, so one line of those wins. */
function dividerIn(body: readonly string[]): number | undefined {
  const candidates = [...body.keys()].filter((index) => DIVIDER.test(body[index] as string));
  const usual = candidates.filter((index) => body[index]?.trim().length === 7);
  return [usual, candidates].find((indexes) => indexes.length === 1)?.[0];
}

/** The path on the last line above a block, or on its fence, without Markdown around it. A sentence is not a path. */
function nameIn(above: readonly string[]): string | undefined {
  // "```b.py" and "```python src/b.py" name a file, and "```python" does not.
  const onFence = (text: string) => /^\s*(?:`{3,}|~{3,})(?:[\w+#-]*[ :])?\s*(\S*[./]\S+)\s*$/.exec(text)?.[1] ?? "";
  const line = above.map((text) => (FENCE.test(text) ? onFence(text) : text)).findLast((text) => text.trim() !== "");
  const name = line
    ?.trim()
    .replace(/^#+ |:$/g, "")
    .replace(/^(\*\*)?(`?)(.*?):?\2\1$/, "$3")
    .replace(MARKDOWN_ESCAPE, "$1");
  if (name === undefined) return name;
  // "Next:" is a word, and so is "Now create b.py" unless backticks or a folder say that the spaces belong to a name.
  const isWord = /^\w+:$/.test(line?.trim() ?? "") && !/file:$/.test(line?.trim() ?? "");
  const isSpacedName = /^[^`:]*\.\w+$/.test(name) && /`|\/.* /.test(line ?? "");
  if (!isWord && (/^\S*[^\s.!?]$/.test(name) || isSpacedName)) return name;
  // Prose may well be about another file than the block before.
  throw new PatchError({ code: "syntax", message: "a block has a sentence above it, not a path", help: FORM });
}

type Sides = Pick<Block, "search" | "replace">;

/**
 * The chunks that a block may mean, most literal first: as it stands; without a blank first line that only SEARCH
 * has; and cut at each "..." that stands for the same lines on both sides.
 */
export function readingsOf({ search, replace }: Block): Chunk[][] {
  const readings = [[chunkOf({ search, replace })]];
  const blank = (lines: readonly string[]) => (lines[0]?.trim() === "" ? 1 : 0);
  if (blank(search)) readings.push([chunkOf({ search: search.slice(1), replace: replace.slice(blank(replace)) })]);
  const [old, now] = [partsOf(search), partsOf(replace)];
  if (old.length === 1 || old.length !== now.length) return readings;
  const chunks = old.map((part, index) => chunkOf({ search: part, replace: now[index] as string[] }));
  return [...readings, chunks.filter(({ lines }) => lines.length > 0)];
}

function partsOf(lines: readonly string[]): string[][] {
  const parts: string[][] = [[]];
  for (const line of lines) ELLIPSIS.test(line) ? parts.push([]) : parts.at(-1)?.push(line);
  return parts;
}

/** The lines that both sides have are context. */
export function chunkOf({ search, replace }: Sides): Chunk {
  const marked = (kind: ChunkLine["kind"], texts: readonly string[]) => texts.map((text) => ({ kind, text }));
  const parts: ChunkLine[][] = [];
  let at = 0;
  for (const { start, end, added } of diffLineLists(search, replace)) {
    parts.push(marked("context", search.slice(at, start)), marked("removed", search.slice(start, end)));
    parts.push(marked("added", added));
    at = end;
  }
  return { anchors: [], lines: [...parts.flat(), ...marked("context", search.slice(at))] };
}
