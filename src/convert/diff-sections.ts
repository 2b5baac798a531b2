// `diff` parses the hunks, and skips whatever it does not know. This file reads what it skips, so that no change is lost.
import { isUtf8 } from "node:buffer";
import { parsePatch as parseDiff, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { PatchError, type Problem } from "../problem.js";
import { asBuffer, codecOf, textOf, withoutBom } from "../text/encoding.js";
import { clip } from "../text/words.js";

/** One file of a diff. */
export interface DiffSection {
  readonly file: StructuredPatch;
  /** Its "diff --git" line and the headers below that. Empty in a plain diff. */
  readonly gitHeader: readonly string[];
  /** Sections with the same number are of one commit. */
  readonly commit: number;
}

const HUNK_HEADER = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const FILE_HEADER = /^(---|\+\+\+)\s/;
const GIT_HEADER =
  /^((old|new|new file|deleted file) mode|(rename|copy) (from|to)|(dis)?similarity index|index|Binary files|GIT binary) /;
const COMMIT = /^(From|commit) [0-9a-f]{40}/;

/** Lines by which a tool reports a change that its diff does not hold. */
const NOTICES: readonly (readonly [RegExp, string])[] = [
  [/^(Binary files|Files) .* differ$|^Binary file .* has changed$|^Cannot display: /, "binary content"],
  [/^Only in .*: /, "a file whose content the diff leaves out (make the diff with -N)"],
  [/^Symbolic links .* differ$/, "a symlink"],
  [/^File .* is a .* while file /, "a file that changes its type"],
  [/^Submodule .* ([0-9a-f]+\.{2,3}[0-9a-f]+|contains \w+ content)/, "a submodule"],
  [/^Property changes on: /, "a change of properties"],
  [/^diff --(cc|combined) |^\* Unmerged path /, "a merge or a conflict"],
];

const cutOff = (line: number, message = "the diff stops early, so it may be cut off"): Problem => ({
  code: "cut-off",
  message,
  line,
  help: "send all of it, with the right counts in each hunk's header and a newline at its end",
});

/** Splits a diff into its files. `notices` are the changes that it only mentions. Throws `PatchError` if it is damaged. */
export function readDiff(input: string | Uint8Array): { sections: DiffSection[]; notices: Problem[] } {
  const lines = linesOf(typeof input === "string" ? input : decode(asBuffer(input)));
  const files = parse(lines).filter((file) => file.isGit || file.oldFileName !== undefined || file.hunks.length > 0);
  const hunks = files.flatMap((file) => file.hunks).values();
  const notices: Problem[] = [];
  const gitSections: { gitHeader: string[]; commit: number }[] = [];
  let commit = 0;
  let place: "start" | "prose" | "header" | "body" = "start";

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as string;
    if (/^@@\s/.test(line)) {
      const hunk = hunks.next().value as StructuredPatchHunk;
      const [header, oldCount = "1", newCount = "1"] = HUNK_HEADER.exec(line) ?? [];
      if (!header) throw new PatchError(malformed(`the hunk at line ${index + 1} has no line numbers`));
      // The parser reads a hunk that stops before its only old or new line as having none.
      if (Number(oldCount) !== hunk.oldLines || Number(newCount) !== hunk.newLines)
        throw new PatchError(cutOff(index + 1));
      index += hunk.lines.length;
      place = "body";
    } else if (line.startsWith("diff --git ")) {
      gitSections.push({ gitHeader: [line], commit });
      place = "header";
    } else if (place === "header" && GIT_HEADER.test(line)) gitSections.at(-1)?.gitHeader.push(line);
    else if (COMMIT.test(line)) [commit, place] = [commit + 1, "prose"];
    else if (line === "-- " || (line.startsWith("```") && place !== "start")) place = "prose";
    else {
      if (place === "header" && !FILE_HEADER.test(line)) place = "start";
      const what = place === "prose" && !line.startsWith("diff --") ? undefined : NOTICES.find(([it]) => it.test(line));
      if (what)
        notices.push({
          code: "inexpressible",
          message: `a patch cannot express ${what[1]}: ${clip(line.toWellFormed())}`,
          line: index + 1,
        });
      else if (place === "body" && /^[-+]/.test(line) && !FILE_HEADER.test(line))
        throw new PatchError(malformed(`line ${index + 1} is a change outside any hunk`));
      if (what && line.startsWith("diff --")) throw new PatchError(notices);
    }
  }

  // Git follows this with an "index" line even for an empty file.
  if (place === "header" && lines.at(-1)?.startsWith("new file mode ")) throw new PatchError(cutOff(lines.length));

  const described = gitSections.values();
  const sections = files.map((file) => ({
    file,
    ...(file.isGit ? (described.next().value as (typeof gitSections)[number]) : { gitHeader: [], commit }),
  }));
  return { sections, notices };
}

/** A line that is not UTF-8 ends in half a surrogate pair, so that only the files which need that line are refused. */
function decode(bytes: Buffer): string {
  if (isUtf8(bytes) || codecOf(bytes)) return textOf(bytes);
  return bytes.toString("latin1").replace(/[^\n]+/g, (line) => {
    const raw = Buffer.from(line, "latin1");
    return isUtf8(raw) ? raw.toString() : `${raw}\ud800`;
  });
}

function linesOf(text: string): string[] {
  const lines = withoutBom(text).split("\n");
  if (lines.some((line) => line.startsWith("*** Begin Patch")) && !lines.some((line) => line.startsWith("+++ "))) {
    const help = "apply it as it is, or convert it with --to unified";
    throw new PatchError({ code: "not-a-patch", message: "this is a patch envelope, not a unified diff", help });
  }
  const last = lines.pop() as string;
  if (last !== "" && last !== "```" && lines.some((line) => /^(diff |--- )/.test(line)))
    throw new PatchError(cutOff(lines.length + 1, "the diff's last line has no newline, so it may be cut off"));
  // Where even the headers end in CRLF, that is how the diff was saved, and not how the files are.
  const saved = lines.every((line) => line.endsWith("\r")) ? lines.map((line) => line.slice(0, -1)) : lines;
  return last === "" ? saved : [...saved, last];
}

function parse(lines: readonly string[]): StructuredPatch[] {
  try {
    return parseDiff(`${lines.join("\n")}\n`);
  } catch (error) {
    const { message } = error as Error;
    const [, short] = /line count did not match for hunk at line (\d+); expected \d/.exec(message) ?? [];
    throw new PatchError(
      short ? cutOff(Number(short), "a hunk does not have the lines that its header counts") : malformed(message),
    );
  }
}

export const malformed = (fault: string): Problem => ({
  code: "syntax",
  message: `the diff is malformed: ${clip(fault.toWellFormed())}`,
  help: "send it as `git diff` or `diff -u` prints it",
});
