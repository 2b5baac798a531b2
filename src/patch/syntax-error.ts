import type { Problem } from "../problem.js";
import { clip } from "../text/words.js";

/** A line of the outline, and the line of the patch that it stands for. */
export interface SourceLine {
  readonly sketch: string;
  readonly text: string;
  readonly number: number;
}

const HEADERS = '"*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH"';
const FRAME = 'put the whole patch between a line "*** Begin Patch" and a line "*** End Patch"';
const OPENS_PART = /^\s?\*\*\* (Begin Patch|End Patch|Add File|Delete File|Update File)/;

/** Explains why the grammar stopped at `found`. `before` holds the sketches that it had accepted. */
export function syntaxError(before: readonly string[], found: SourceLine, column: number): Problem {
  const [expected, help] = expectation(before, found);
  const indent = found.text.search(/\S|$/) - found.sketch.search(/\S|$/);
  return {
    code: "syntax",
    message: `expected ${expected}`,
    line: found.number,
    column: 1 + (column > 0 && found.sketch.includes("***") ? column + indent : 0),
    evidence: [`patch line ${found.number} | ${clip(found.text.replace(/\r$/, ""))}`],
    help,
  };
}

function expectation(before: readonly string[], { sketch, text }: SourceLine): [string, string] {
  const part = openPart(before);
  const last = before.findLast((line) => line !== "") ?? "";
  if (/\r./s.test(text) && sketch.includes("***")) {
    return ["a line feed, not a lone carriage return", "save the patch with LF or CRLF line endings"];
  }
  if (/(File|to):$/.test(sketch)) return ["a path after the colon", "name the file on the same line"];
  if (/(Patch|of File) _$/.test(sketch))
    return ["the line to end after the marker", "put the marker alone on its line"];
  if (part === undefined) return ['"*** Begin Patch" first', FRAME];
  if (part === "End Patch")
    return ['nothing of a patch after "*** End Patch"', `${FRAME}, and a blank line before any prose`];
  if (sketch.includes("Begin Patch")) return ['"*** End Patch" before another patch begins', FRAME];
  if (sketch === "*** x")
    return [`${HEADERS}, spelled exactly`, "there are no other operations; if the line is content, give it its prefix"];
  if (sketch.includes("Move to")) {
    return [
      '"*** Move to:" only straight after "*** Update File:"',
      "move it there, unindented, and name one destination",
    ];
  }
  if (part === "Begin Patch") return [HEADERS, "name the file before its changes"];
  if (part === "Delete File") return [`${HEADERS}, or "*** End Patch"`, "a Delete has no body: remove these lines"];
  if (part === "Add File") {
    return [
      '"+" on every line of the new file, or on none',
      'start each line of an Add with "+", unindented, and use no "@@"',
    ];
  }
  if (sketch === "@@_") return ['a space or the end of the line after "@@"', 'write "@@" or "@@ ANCHOR"'];
  if (last.startsWith("*** End of File"))
    return ['"@@" or a header after "*** End of File"', "move the marker to the end of its chunk"];
  if (sketch.includes("***") && (last === "@@" || last.startsWith("***"))) {
    return ["a chunk with at least one line", 'give the lines to change, or remove the empty "@@" or Update'];
  }
  return [
    'a line that starts with a space, "-" or "+"',
    "a line that stays needs one space before its own indentation",
  ];
}

function openPart(sketches: readonly string[]): string | undefined {
  let part: string | undefined;
  for (const sketch of sketches) {
    if (part !== "Update File" || !sketch.startsWith(" ")) part = OPENS_PART.exec(sketch)?.[1] ?? part;
  }
  return part;
}

export function cutOff(line: number): Problem {
  return {
    code: "cut-off",
    message: 'the patch stops without "*** End Patch", so it may be cut off',
    line,
    column: 1,
    help: 'resend all of it, ending with "*** End Patch"; split it if it is long',
  };
}

/** For input that has no envelope at all. `text` is its beginning. */
export function notAPatch(text: string, line: number): Problem {
  const place = { line, column: 1 };
  if (text.trim() === "") return { code: "empty-patch", message: "the patch is empty", ...place, help: FRAME };
  if (text.includes("\0")) {
    return {
      code: "not-a-patch",
      message: "the input is binary, or UTF-16 without a BOM",
      ...place,
      help: "send the patch as UTF-8 text",
    };
  }
  if (/^(diff --git |--- .*\r?\n\+\+\+ )/m.test(text)) {
    const help = "pipe it through `patchgate convert` first";
    return { code: "not-a-patch", message: "this is a unified diff, not a patch envelope", ...place, help };
  }
  return { code: "not-a-patch", message: 'expected a line "*** Begin Patch"', ...place, help: FRAME };
}
