import { isUtf8 } from "node:buffer";
import { type Limits, pastLimit } from "../limits.js";
import type { Operation, Patch } from "../patch/patch.js";
import { attempt, PatchError, type Problem } from "../problem.js";
import { chunksOf, linesOf } from "./diff-hunks.js";
import { NO_FILE, pathsOf } from "./diff-paths.js";
import { type DiffSection, malformed, readDiff } from "./diff-sections.js";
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
  const { sections, notices } = readDiff(diff);
  if (sections.length > limits.operations) throw new PatchError(pastLimit("the diff", "operations", limits));

  const problems: Problem[] = [...notices];
  const commits: Operation[][] = [];
  const touched = new Set<string>();
  for (const section of sections) {
    const result = attempt(() => operationOf(section, strip));
    if (!result.ok) {
      problems.push(...result.problems);
      continue;
    }
    let operation = result.value;
    if (operation.kind === "update" && section.file.hunks.length > 0) {
      const file = touched.has(operation.path) ? undefined : await read(operation.path);
      operation = { ...operation, chunks: chunksOf(section.file.hunks, file) };
    }
    if (operation.kind === "delete" && !touched.has(operation.path)) {
      problems.push(...unseenContent(section, operation.path, await read(operation.path)));
    }
    touched.add(operation.path);
    commits[section.commit] ??= [];
    commits[section.commit]?.push(operation);
  }
  if (problems.length > 0) throw new PatchError(problems);
  if (sections.length > 0) return { operations: commits.flatMap(sequence) };
  const empty = Buffer.from(diff).toString().trim() === "";
  throw new PatchError({
    code: empty ? "empty-patch" : "not-a-patch",
    message: empty ? "the diff is empty" : "the input holds no unified diff",
    help: "send what `git diff --no-color` or `diff -u` prints",
  });
}

/** A Delete names only the path, so this is the last chance to notice a file that has changed since the diff was made. */
function unseenContent({ file }: DiffSection, path: string, bytes: Buffer | undefined): Problem[] {
  if (!bytes || !isUtf8(bytes) || file.isBinary || file.oldMode === "120000") return [];
  if (file.hunks.length === 0 && !file.isGit) return [];
  const plain = (text: string) => text.replaceAll("\r\n", "\n");
  const shown = file.hunks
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
function operationOf(section: DiffSection, strip: number | undefined): Operation {
  const { file, gitHeader } = section;
  const { from, to } = pathsOf(section, strip);
  const { hunks } = file;
  const absent = (name: string | undefined, date: string | undefined, side: "old" | "new") =>
    name === NO_FILE ||
    (EPOCH.test(date ?? "") && hunks.every((hunk) => hunk[`${side}Lines`] === 0 && hunk[`${side}Start`] === 1));
  const created = file.isCreate || absent(file.oldFileName, file.oldHeader, "old");
  const deleted = file.isDelete || absent(file.newFileName, file.newHeader, "new");

  const obstacle = obstacleIn(section, from + to, deleted);
  if (obstacle) throw new PatchError(inexpressible(to.toWellFormed(), obstacle));
  if (deleted) return { kind: "delete", path: from };

  const index = gitHeader.find((line) => line.startsWith("index "));
  const whole = created ? !index || EMPTY_BLOB.test(index) : gitHeader.includes("similarity index 100%");
  const plainRename = file.isRename && from !== to && !gitHeader.some((line) => /^(similarity )?index /.test(line));
  if (hunks.length === 0 && (file.oldHeader !== undefined || !(whole || plainRename) || (!created && from === to))) {
    const message = `the diff names ${to} but has no hunk for it, so it may be cut off`;
    throw new PatchError({ code: "cut-off", path: to, message, help: "send all of it" });
  }
  if (!created) return { kind: "update", path: from, ...(from === to ? {} : { moveTo: to }), chunks: [] };
  const lines = hunks.flatMap(linesOf);
  if (lines.some(({ kind }) => kind !== "added")) throw new PatchError(malformed(`the new file ${to} has old lines`));
  return { kind: "add", path: to, content: lines.map(({ whole }) => whole).join("") };
}

/** What a patch cannot express of this file, if anything. A Delete needs only the name, and removes a link too. */
function obstacleIn({ file, gitHeader }: DiffSection, names: string, deleted: boolean): string | undefined {
  const unchangedMode = gitHeader.map((line) => /^index \S+ (\d+)$/.exec(line)?.[1]).find(Boolean);
  const modes = [file.oldMode, file.newMode, unchangedMode];
  if (!names.isWellFormed() || (names.includes("\uFFFD") && !gitHeader.join().includes("\uFFFD") && file.isGit))
    return "a name that is not UTF-8";
  if (modes.includes("160000")) return "a submodule";
  if (deleted) return undefined;
  if (modes.includes("120000")) return "a symlink";
  if (file.isCopy) return "a copy (make the diff without -C)";
  if (file.isBinary || gitHeader.includes("GIT binary patch")) return "binary content";
  if (file.isCreate && file.newMode !== "100644") return "a new executable file";
  if (!file.isCreate && file.oldMode !== file.newMode) return `a mode change (${file.oldMode} to ${file.newMode})`;
  if (file.hunks.some((hunk) => hunk.lines.some((line) => !line.isWellFormed()))) return "text that is not UTF-8";
  return undefined;
}
