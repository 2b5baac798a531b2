import type { StructuredPatchHunk } from "diff";
import { shownPath } from "../fs/paths.js";
import { type Change, type Content, movedFrom, type Plan } from "../plan/plan.js";
import { type Codec, codecOf, textOf } from "../text/encoding.js";
import { hunksOf } from "../text/hunks.js";
import { type Splice, spliceBetween } from "../text/splice.js";
import { bytesOf, type FilePair, formatFile } from "./file-diff.js";
import { type FileReport, fileReport, reportedChanges } from "./outcome.js";

export interface Preview {
  readonly files: readonly FileReport[];
  readonly diff: string;
}

/** Line counts and a diff of the plan. The content of a change that `mayShow` denies is left out of both. */
export function preview(plan: Plan, codec: Codec | undefined, mayShow: (change: Change) => boolean): Preview {
  const byPath = new Map(plan.changes.map((change) => [change.path, change]));
  let diff = "";
  const files = reportedChanges(plan).map((change): FileReport => {
    const report = fileReport(plan.cwd, change);
    const source = byPath.get(movedFrom(change) ?? change.path) as Change;
    const pair = {
      oldPath: shownPath(plan.cwd, source.path),
      newPath: report.path,
      before: source.before,
      after: change.after,
    };
    if (!mayShow(change) || !mayShow(source)) {
      diff += `${formatFile(pair, [])}(content not shown: this path needs approval)\n`;
      return report;
    }
    const sections: [FilePair, readonly Splice[] | undefined][] = [[pair, change.origin ? change.splices : undefined]];
    // What a move lands on is lost, and so is binary content that text replaces. The reader must see both.
    const replacesBinary = source === change && change.after && !change.splices && isBinary(change.before, codec);
    if (replacesBinary) sections[0] = [{ ...pair, before: undefined }, undefined];
    if ((source !== change || replacesBinary) && change.before && change.fate !== "moved") {
      sections.unshift([
        { oldPath: report.path, newPath: report.path, before: change.before, after: undefined },
        undefined,
      ]);
    }
    const counts = { added: 0, removed: 0 };
    let binary = false;
    for (const [section, splices] of sections) {
      const hunks = readableHunks(section, splices, codec);
      diff += formatFile(section, hunks);
      binary ||= !hunks;
      for (const line of hunks?.flatMap((hunk) => hunk.lines) ?? []) {
        if (line[0] === "+") counts.added++;
        if (line[0] === "-") counts.removed++;
      }
    }
    return binary ? report : { ...report, ...counts };
  });
  return { files, diff };
}

function isBinary(content: Content | undefined, codec: Codec | undefined): boolean {
  const bytes = bytesOf(content);
  return !bytes || (bytes.includes(0) && !codecOf(bytes, codec));
}

function readableHunks(
  pair: FilePair,
  splices: readonly Splice[] | undefined,
  codec: Codec | undefined,
): StructuredPatchHunk[] | undefined {
  if (splices?.length === 0) return [];
  const [before, after] = [bytesOf(pair.before), bytesOf(pair.after)];
  if (!before || !after) return undefined;
  // A patch's own lines are always shown, so that one NUL cannot hide them from the person who approves.
  if (splices) return hunksOf(before, splices);
  if (isBinary(pair.before, codec)) return undefined;
  const readable = (bytes: Buffer) => (codecOf(bytes, codec) ? Buffer.from(textOf(bytes, codec)) : bytes);
  const [old, now] = [readable(before), readable(after)];
  return hunksOf(old, [spliceBetween(old, now)]);
}
