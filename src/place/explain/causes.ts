// The known reasons why a line of a chunk is not the file's.
import type { ChunkLine } from "../../patch/patch.js";
import { escapeCharacter } from "../../text/words.js";
import { hasGarble, squeeze } from "../search/spelling.js";
import { invisible } from "./quote.js";

interface Difference {
  readonly kind: ChunkLine["kind"];
  /** The chunk's line and the file's, both trimmed. */
  readonly text: string;
  readonly found: string;
  /** The file's lines around that one, and the chunk's, each without their spaces and commas. */
  readonly fileAround: string;
  readonly chunkAround: string;
}

export const WRAPPED = "the file has this text wrapped differently, as a formatter would leave it";

const without = (pattern: RegExp, { text, found }: Difference) =>
  text.replace(pattern, "").trim() === found.replace(pattern, "").trim();

/** Whether the line `whole` is spread over the lines `around`, of which `part` is one. */
function isWrapped(whole: string, part: string, around: string): boolean {
  const [all, some] = [squeeze(whole), squeeze(part)];
  return some !== "" && all !== some && all.includes(some) && around.replaceAll("\n", "").includes(all);
}

/** Each gives its advice if it accounts for the difference. The first that does is shown. */
const CAUSES: readonly ((difference: Difference) => string | false)[] = [
  ({ kind, text, fileAround }) =>
    kind === "removed" &&
    text !== "" &&
    fileAround.includes(`\n-${squeeze(text)}\n`) &&
    'the dash that starts this line was read as a removal: put a space before it to keep the line, or a second "-" to remove it',
  ({ text, found }) =>
    /^\d+\s*[:|\u2192\t]/.test(text) &&
    !/^\d/.test(found) &&
    "the chunk's lines start with line numbers, which are not in the file: leave them out",
  ({ text, found }) =>
    /^(?:\W{0,4}\s)?[[(]?(?:\.\.\.|\u2026)/.test(text) &&
    !/\.\.\.|\u2026/.test(found) &&
    "an ellipsis cannot stand for lines that are left out: write them all, or start a new chunk",
  (it) =>
    /&(?:\w+|#\w+);/.test(it.text + it.found) &&
    without(/&(?:\w+|#\w+);|[<>&"']/g, it) &&
    "one side has HTML entities, such as &lt; for <: write every line as the file has it",
  (it) =>
    without(/\\/g, it) &&
    it.text !== it.found &&
    "its backslashes are escaped differently from the file's: write every line as the file has it",
  ({ text }) => hasGarble(text) && "its text that is not ASCII is garbled: read the file again as UTF-8",
  (it) => {
    const unseen = (it.found.match(invisible()) ?? it.text.match(invisible()))?.[0];
    return (
      unseen !== undefined &&
      without(invisible(), it) &&
      `the lines differ in an invisible character, ${escapeCharacter(unseen)}`
    );
  },
  ({ text, found, fileAround, chunkAround }) =>
    (isWrapped(text, found, fileAround) || isWrapped(found, text, chunkAround)) && WRAPPED,
  ({ text, found }) =>
    text !== "" &&
    found.includes(text) &&
    found !== text &&
    "that is only part of the file's line: a chunk takes whole lines",
];

export function causeOf(difference: Difference): string | undefined {
  for (const cause of CAUSES) {
    const advice = cause(difference);
    if (advice) return advice;
  }
  return undefined;
}
