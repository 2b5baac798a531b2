import { isUtf8 } from "node:buffer";
import { type Limits, pastLimit } from "../limits.js";
import { literally } from "../patch/debris/find.js";
import type { Operation, Patch } from "../patch/patch.js";
import { attempt, PatchError, type Problem } from "../problem.js";
import { blobId } from "../text/hash.js";
import { splitLines } from "../text/lines.js";
import { chunksOf, linesOf } from "./diff-hunks.js";
import { type DiffPaths, NO_FILE, pathFinder } from "./diff-paths.js";
import { cutOff, type DiffSection, malformed, readDiff } from "./diff-sections.js";
import { inexpressible, sequence } from "./sequence.js";

export interface DiffContext {
  readonly strip: number | undefined;
  readonly limits: Limits;
  /** The file as it is now, if it is at hand. */
  read(path: string): Promise<Buffer | undefined>;
}

/** The start of an empty file's id, in SHA-1 and in SHA-256 repositories. */
const EMPTY_BLOB = /\.\.(e69d|473a)/;
/** `diff -N` dates a missing file at the epoch, in local time. */
const EPOCH = /^(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? /;

/** A unified or git diff as a patch. Throws a `PatchError` that names whatever a patch cannot express. */
export async function patchOfDiff(diff: string | Uint8Array, { strip, limits, read }: DiffContext): Promise<Patch> {
  if (strip !== undefined && !(Number.isInteger(strip) && strip >= 0))
    throw new PatchError({ code: "bad-option", message: "strip must be a whole number of folders" });
  if (Buffer.byteLength(diff) > limits.patchBytes) throw new PatchError(pastLimit("the diff", "patchBytes", limits));
  const { sections, notices, unendedLine } = readDiff(diff);
  if (sections.length > limits.operations) throw new PatchError(pastLimit("the diff", "operations", limits));

  const problems: Problem[] = [...notices];
  const commits: Operation[][] = [];
  const pathsOf = pathFinder(sections, strip);
  const touched = new Set<string>();
  let byGit = false;
  for (const section of sections) {
    const result = attempt(() => operationOf(section, pathsOf(section)));
    if (!result.ok) {
      problems.push(...result.problems);
      continue;
    }
    let operation = result.value;
    if (operation.kind === "update" && section.hunks.length > 0) {
      const file = touched.has(operation.path) ? undefined : await read(operation.path);
      operation = { ...operation, chunks: chunksOf(section.hunks, file) };
    }
    if (operation.kind === "delete" && !touched.has(operation.path)) {
      problems.push(...unseenContent(section, operation.path, await read(operation.path)));
    }
    if (unendedLine !== undefined && section === sections.at(-1)) {
      const lines = splitLines((await read(operation.path))?.toString() ?? "");
      if (!lines.some(({ text }) => text === unendedLine.replace(/\r$/, "")))
        throw cutOff("the last line has no newline");
    }
    if (operation.kind === "add" || (operation.kind === "update" && !touched.has(operation.path))) {
      const { path } = operation;
      byGit ||= namesItsBlob(section, operation.kind === "add" ? Buffer.from(operation.content) : await read(path));
    }
    touched.add(operation.path);
    commits[section.commit] ??= [];
    commits[section.commit]?.push(operation);
  }
  if (problems.length > 0) throw new PatchError(problems);
  const operations = commits.flatMap(sequence).map((it) => (byGit ? literally(it, () => "") : it));
  if (sections.length > 0) return { operations };
  const empty = Buffer.from(diff).toString().trim() === "";
  throw new PatchError({
    code: empty ? "empty-patch" : "not-a-patch",
    message: empty ? "the diff is empty" : "the input holds no unified diff",
    help: "send what `git diff --no-color` or `diff -u` prints",
  });
}

/**
 * Whether the "index" line has the id of the new file, or of the old one that is changed. No model can work that out, so
 * git made the diff from real files, and whatever in them looks like debris is their own.
 */
function namesItsBlob({ gitHeader }: DiffSection, bytes: Buffer | undefined): boolean {
  const ids = gitHeader.map((line) => /^index ([\da-f]{7,})\.\.([\da-f]{7,})/.exec(line)).find(Boolean);
  const id = ids?.slice(1).find((it) => /[^0]/.test(it));
  return id !== undefined && bytes !== undefined && bytes.length > 0 && blobId(bytes).startsWith(id);
}

/** A Delete names only the path, so this is the last chance to notice a file that has changed since the diff was made. */
function unseenContent({ file, hunks }: DiffSection, path: string, bytes: Buffer | undefined): Problem[] {
  if (!bytes || !isUtf8(bytes) || file.isBinary || file.oldMode === "120000") return [];
  if (hunks.length === 0 && !file.isGit) return [];
  const plain = (text: string) => text.replaceAll("\r\n", "\n");
  const shown = hunks
    .flatMap(linesOf)
    .map(({ whole }) => whole)
    .join("");
  if (bytes.includes(0) || plain(shown) === plain(bytes.toString())) return [];
  const message = `the diff deletes ${path}, but does not show what that file holds now`;
  return [
    {
      code: "chunk-not-found",
      path,
      message,
      help: "make the diff again, or convert it in the workspace that it is for",
    },
  ];
}

/** An Update is left without its chunks. */
function operationOf(section: DiffSection, { from, to }: DiffPaths): Operation {
  const { file, hunks } = section;
  const isWholeFile = (kind: string) =>
    hunks.every((hunk) => hunk.start === 1 && linesOf(hunk).every((line) => line.kind === kind));
  const absent = (name: string | undefined, date: string | undefined, kind: "added" | "removed") =>
    name === NO_FILE || (EPOCH.test(date ?? "") && isWholeFile(kind));
  const created = file.isCreate || absent(file.oldFileName, file.oldHeader, "added");
  const deleted = file.isDelete || absent(file.newFileName, file.newHeader, "removed");

  const obstacle = obstacleIn(section, from + to, deleted);
  if (obstacle) throw new PatchError(inexpressible(to.toWellFormed(), obstacle));
  if (deleted) return { kind: "delete", path: from };

  if (hunks.length === 0 && !needsNoHunk(section, created, from !== to)) throw cutOff(`${to} is named but has no hunk`);

  const executable = file.newMode === "100755";
  const properties = {
    ...(file.newMode !== undefined && (executable || !created) ? { executable } : {}),
    ...(hunks.some((hunk) => hunk.asWritten) ? { asWritten: true as const } : {}),
  };
  if (!created)
    return { kind: "update", path: from, ...(from === to ? {} : { moveTo: to }), ...properties, chunks: [] };
  const lines = hunks.flatMap(linesOf);
  if (lines.some(({ kind }) => kind !== "added")) throw new PatchError(malformed(`the new file ${to} has old lines`));
  return { kind: "add", path: to, content: lines.map(({ whole }) => whole).join(""), ...properties };
}

/** Whether git's header says all that there is to say: the file is new and empty, or only its name or mode changes. */
function needsNoHunk({ file, gitHeader }: DiffSection, created: boolean, moved: boolean): boolean {
  if (file.oldHeader !== undefined) return false;
  const index = gitHeader.find((line) => line.startsWith("index "));
  if (created) return !index || EMPTY_BLOB.test(index);
  const similarity = gitHeader.find((line) => line.startsWith("similarity index "));
  return (moved || file.newMode !== undefined) && !index && (!similarity || similarity.endsWith(" 100%"));
}

/** What a patch cannot express of this file, if anything. A Delete needs only the name, and removes a link too. */
function obstacleIn({ file, gitHeader, hunks }: DiffSection, names: string, deleted: boolean): string | undefined {
  const unchangedMode = gitHeader.map((line) => /^index \S+ (\d+)$/.exec(line)?.[1]).find(Boolean);
  const modes = [file.oldMode, file.newMode, unchangedMode];
  if (!names.isWellFormed() || (names.includes("\uFFFD") && !gitHeader.join().includes("\uFFFD") && file.isGit))
    return "a name that is not UTF-8";
  if (modes.includes("160000")) return "a submodule";
  if (deleted) return undefined;
  if (modes.includes("120000")) return "a symlink";
  if (file.isCopy) return "a copy (make the diff without -C)";
  if (file.isBinary || gitHeader.includes("GIT binary patch")) return "binary content";
  if (hunks.some((hunk) => hunk.lines.some((line) => !line.isWellFormed()))) return "text that is not UTF-8";
  return undefined;
}
