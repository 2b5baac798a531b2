// Cuts a diff into files and hunks, and accounts for every line, so that no change is lost. `diff` reads the names.
import { isUtf8 } from "node:buffer";
import { parsePatch as parseDiff, type StructuredPatch } from "diff";
import { kindAt } from "../patch/scanner.js";
import { PatchError, type Problem } from "../problem.js";
import { asBuffer, codecOf, textOf, withoutBom } from "../text/encoding.js";
import { clip } from "../text/words.js";
import { type Hunk, namesFile, readHunk } from "./diff-hunks.js";

/** One file of a diff. */
export interface DiffSection {
  /** What its header says: names, modes and dates. */
  readonly file: Omit<StructuredPatch, "hunks">;
  /** Its "diff --git" line and the headers below that. Empty in a plain diff. */
  readonly gitHeader: readonly string[];
  readonly hunks: readonly Hunk[];
  /** Sections with the same number are of one commit. */
  readonly commit: number;
}

export interface Diff {
  readonly sections: readonly DiffSection[];
  /** The changes that the diff only mentions. */
  readonly notices: readonly Problem[];
  /** If the diff stops without a newline on a line of the last file, that line. Only the file can show that it is whole. */
  readonly unendedLine: string | undefined;
}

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

export const cutOff = (message: string, line?: number): PatchError =>
  new PatchError({
    code: "cut-off",
    message: `${message}, so the diff may be cut off`,
    ...(line === undefined ? {} : { line }),
    help: 'send all of it between a line "*** Begin Patch" and a line "*** End Patch"',
  });

export const malformed = (fault: string): Problem => ({
  code: "syntax",
  message: `the diff is malformed: ${clip(fault.toWellFormed())}`,
  help: "send it as `git diff` or `diff -u` prints it",
});

/** Throws `PatchError` if the diff is damaged. */
export function readDiff(input: string | Uint8Array): Diff {
  const text = withoutBom(typeof input === "string" ? input : decode(asBuffer(input)));
  const lines = linesOf(text);
  const isGit = lines.some((line) => line.startsWith("diff --git "));
  const sections: { gitHeader: string[]; names: string[]; hunks: Hunk[]; commit: number }[] = [];
  const notices: Problem[] = [];
  let commit = 0;
  let inEnvelope = false;
  let place = "start" as "start" | "message" | "header" | "body" | "prose";

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as string;
    const section = sections.at(-1);
    const kind = kindAt(`${line}\n`, 0);
    if (line.startsWith("diff --git ")) {
      sections.push({ gitHeader: [line], names: [], hunks: [], commit });
      place = "header";
    } else if (COMMIT.test(line)) [commit, place] = [commit + 1, isGit ? "message" : "prose"];
    else if (place === "message" && !line.startsWith("diff --")) continue;
    else if (place === "header" && GIT_HEADER.test(line)) section?.gitHeader.push(line);
    else if (namesFile(lines, index)) {
      const names = lines.slice(index, index + 2);
      if (section && place === "header") section.names = names;
      else sections.push({ gitHeader: [], names, hunks: [], commit });
      [index, place] = [index + 1, "body"];
    } else if (line.startsWith("@@")) {
      const hunk = readHunk(lines, index);
      if (!section) throw new PatchError(malformed('a change has no "---" and "+++" lines to name its file'));
      if (!hunk) throw cutOff("a hunk does not have the lines that its header counts", index + 1);
      section.hunks.push(hunk);
      [index, place] = [index + hunk.length, "body"];
    } else if (kind.name === "beginPatch") inEnvelope = true;
    else if (kind.name === "endPatch") [inEnvelope, place] = [false, "prose"];
    else if (line === "-- " || (line.startsWith("```") && place !== "start")) place = "prose";
    else {
      const what = place === "prose" && !line.startsWith("diff --") ? undefined : NOTICES.find(([it]) => it.test(line));
      const message = `a patch cannot express ${what?.[1]}: ${clip(line.toWellFormed())}`;
      if (what) notices.push({ code: "inexpressible", message, line: index + 1 });
      else if (line.startsWith("***") && kind.landmark && kind.name !== "endOfFile") throw mixed(line, index + 1);
      else if ((place === "header" || place === "body") && /^[-+]/.test(line))
        throw new PatchError(malformed(`line ${index + 1} is a change outside any hunk`));
      if (what && line.startsWith("diff --")) throw new PatchError(notices);
      if (place === "header" && index < lines.length - 1) place = "start";
    }
  }

  if (inEnvelope) throw cutOff('there is no "*** End Patch"', lines.length);
  const last = lines.at(-1) ?? "";
  // Git follows this with an "index" line even for an empty file.
  if (place === "header" && last.startsWith("new file mode ")) throw cutOff("a header stops early", lines.length);
  const unended = !text.endsWith("\n") && (place === "header" || place === "body") && !last.endsWith("end of file");
  if (unended && !/^[- ]/.test(last)) throw cutOff("the last line has no newline", lines.length);
  return {
    sections: sections.map(({ names, ...rest }) => ({ ...rest, file: readHeader([...rest.gitHeader, ...names]) })),
    notices,
    unendedLine: unended ? last.slice(1) : undefined,
  };
}

function mixed(marker: string, line: number): PatchError {
  const message = `a unified diff cannot hold "${clip(marker.toWellFormed())}", which belongs to a patch envelope`;
  const help = "use one form throughout; an envelope is applied as it is, or converted with --to unified";
  return new PatchError({ code: "not-a-patch", message, line, help });
}

function readHeader(lines: readonly string[]): DiffSection["file"] {
  return parseDiff(`${lines.join("\n")}\n`)[0] as StructuredPatch;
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
  const lines = text.split("\n");
  const last = lines.pop() as string;
  // Where even the headers end in CRLF, that is how the diff was saved, and not how the files are.
  const saved = lines.every((line) => line.endsWith("\r")) ? lines.map((line) => line.slice(0, -1)) : lines;
  return last === "" ? saved : [...saved, last];
}
