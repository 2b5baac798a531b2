import { formatPatch, type StructuredPatchHunk } from "diff";
import type { Content } from "../plan/plan.js";
import type { Splices } from "../text/splice.js";

/** One file before and after, with paths as they are shown. */
export interface FilePair {
  readonly oldPath: string;
  readonly newPath: string;
  readonly before: Content | undefined;
  readonly after: Content | undefined;
  /** From `before` to `after`, if one was made of the other. */
  readonly splices?: Splices | undefined;
}

/** A link reads as its target, as in git. Undefined for a file too large to have been read. */
export function bytesOf(content: Content | undefined): Buffer | undefined {
  if (!content) return Buffer.alloc(0);
  return content.kind === "file" ? content.bytes : content.kind === "link" ? Buffer.from(content.target) : undefined;
}

function gitMode(content: Content | undefined): string {
  return content?.kind === "link" ? "120000" : (content?.attributes?.mode ?? 0) & 0o100 ? "100755" : "100644";
}

/** One file's section of a diff in git's format. Without hunks it says that binary files differ. */
export function formatFile(
  { oldPath, newPath, before, after }: FilePair,
  hunks: StructuredPatchHunk[] | undefined,
): string {
  const [oldMode, newMode] = [gitMode(before), gitMode(after)];
  return formatPatch({
    isGit: true,
    oldFileName: before ? `a/${oldPath}` : "/dev/null",
    newFileName: after ? `b/${newPath}` : "/dev/null",
    oldHeader: undefined,
    newHeader: undefined,
    isCreate: !before,
    isDelete: !after,
    isRename: oldPath !== newPath,
    isBinary: !hunks,
    ...(before && after && oldMode === newMode ? {} : { oldMode, newMode }),
    hunks: hunks ?? [],
  });
}
