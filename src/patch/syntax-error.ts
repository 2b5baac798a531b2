import type { Problem } from "../problem.js";
import { clip } from "../text/words.js";
import { type KindName, kindAt, type LineKind, SECTION_HEADERS } from "./scanner.js";

/** A whole line of the patch. */
export interface SourceLine {
  readonly kind: LineKind;
  readonly text: string;
  readonly number: number;
}

const HEADERS = '"*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH"';
export const FRAME = 'put the whole patch between a line "*** Begin Patch" and a line "*** End Patch"';

type Expectation = readonly [expected: string, help: string];

/** Lines that are wrong wherever they stand. */
const MALFORMED: Partial<Record<KindName, Expectation>> = {
  pathMissing: ["a path after the colon", "name the file on the same line"],
  unknownMode: ['"*** Mode: 755" or "*** Mode: 644"', "a patch can only make a file executable, or not executable"],
  keywordLine: ["the marker alone on its line, unindented", "start a new line after it"],
  unknownMarker: [
    `${HEADERS}, spelled exactly`,
    'to rename a file, put "*** Move to: PATH" under its Update; if the line is content, give it its prefix',
  ],
};

/** Lines that have one place in a section. */
const MISPLACED: Partial<Record<KindName, Expectation>> = {
  beginPatch: ['"*** End Patch" before another patch begins', FRAME],
  moveTo: ['"*** Move to:" only straight after "*** Update File:"', "move it there, and name one destination"],
  executableMode: [
    '"*** Mode:" only straight after the header of an Add or Update',
    "move it there, and give one mode",
  ],
  plainMode: ['"*** Mode:" only straight after the header of an Add or Update', "move it there, and give one mode"],
};

/** Explains why the grammar stopped at `found`, having accepted lines of these kinds. */
export function syntaxError(accepted: readonly KindName[], found: SourceLine): Problem {
  const text = found.text.replace(/\r?\n$/, "");
  const [expected, help] = expectation(accepted, found.kind, text);
  return {
    code: "syntax",
    message: `expected ${expected}`,
    line: found.number,
    column: found.kind.name === "pathMissing" ? text.length + 1 : 1,
    evidence: [`patch line ${found.number} | ${clip(text)}`],
    help,
  };
}

function expectation(accepted: readonly KindName[], found: LineKind, text: string): Expectation {
  if (found.landmark && text.includes("\r"))
    return ["a line feed, not a lone carriage return", "save the patch with LF or CRLF line endings"];
  const malformed = MALFORMED[found.name];
  if (malformed) return malformed;

  const part = openPart(accepted);
  if (part === undefined) return ['"*** Begin Patch" first', FRAME];
  if (part === "endPatch")
    return ['nothing of a patch after "*** End Patch"', `${FRAME}, and a blank line before any prose`];
  const misplaced = MISPLACED[found.name];
  if (misplaced) return misplaced;

  const last = accepted.findLast((name) => name !== "empty");
  if (part === "beginPatch") return [HEADERS, "name the file before its changes"];
  if (part === "deleteHeader") return [`${HEADERS}, or "*** End Patch"`, "a Delete has no body: remove these lines"];
  if (last === "asWritten") return ['a header after "\\ As written"', "make that the last line of its section"];
  if (part === "addHeader")
    return ['"+" on every line of the new file', 'start each line of an Add with "+", unindented, and use no "@@"'];
  if (last === "endOfFile")
    return ['"@@" or a header after "*** End of File"', "move the marker to the end of its chunk"];
  if (found.landmark && last?.endsWith("Header"))
    return ["a chunk with at least one line", 'give the lines to change, or remove the empty "@@" or Update'];
  return [
    'a line that starts with a space, "-" or "+"',
    "a line that stays needs one space before its own indentation",
  ];
}

/** The last marker that opened or closed something. In an Update, one that follows a space is context. */
function openPart(accepted: readonly KindName[]): string | undefined {
  const markers: readonly string[] = ["beginPatch", "endPatch", ...SECTION_HEADERS];
  let part: string | undefined;
  for (const name of accepted) {
    const marker = part === "updateHeader" ? name : name.replace(/^spaced<(.*)>$/, "$1");
    if (markers.includes(marker)) part = marker;
  }
  return part;
}

/** `tail` holds the last lines of the patch. */
export function cutOff(line: number, tail: string): Problem {
  const last = `${tail.trimEnd().split("\n").at(-1)}\n`;
  const prefix = kindAt(`${last.slice(1)}\n`, 0).name === "endPatch" ? last[0] : undefined;
  return {
    code: "cut-off",
    message: prefix
      ? `the last line, "${clip(last.trim())}", starts with "${prefix}", so it is content and the patch has no end`
      : 'the patch stops without "*** End Patch", so it may be cut off',
    line,
    column: 1,
    help: prefix
      ? `remove the "${prefix}" before "*** End Patch"`
      : process.platform === "win32" && line <= 2
        ? "a .cmd file passes on only the first line of an argument: send the patch on stdin, or run `patchgate FILE`"
        : 'resend all of it, ending with "*** End Patch"; split it if it is long',
  };
}
