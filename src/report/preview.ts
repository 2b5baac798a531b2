import { shownPath } from "../fs/paths.js";
import { MIB } from "../limits.js";
import { type Change, type Content, movedFrom, type Plan } from "../plan/plan.js";
import { type Codec, codecOf, textOf } from "../text/encoding.js";
import { type Hunks, hunksOf } from "../text/hunks.js";
import { Splices } from "../text/splice.js";
import { bytesOf, type FilePair, formatFile } from "./file-diff.js";
import { type FileReport, fileReport, reportedChanges } from "./outcome.js";

/** Nobody reads more of one run of removed lines. Added lines are always shown. */
const MAX_REMOVED_BYTES = 4 * MIB;

export interface Preview {
  readonly files: readonly FileReport[];
  readonly diff: string;
}

export const WITHHELD = "content not shown: this path needs approval";

/** Line counts and a diff of the plan. Where `whyHidden` gives a reason, that stands in place of both. */
export function preview(
  plan: Pick<Plan, "cwd" | "changes">,
  codec: Codec | undefined,
  whyHidden: (change: Change) => string | undefined,
): Preview {
  const byPath = new Map(plan.changes.map((change) => [change.path, change]));
  let diff = "";
  const files = reportedChanges(plan).map((change): FileReport => {
    const report = fileReport(plan.cwd, change);
    const source = byPath.get(movedFrom(change) ?? change.path) ?? change;
    const isEdit = change.origin !== undefined && source.fate !== "overwritten";
    const pair: FilePair = {
      oldPath: shownPath(plan.cwd, source.path),
      newPath: report.path,
      before: source.before,
      after: change.after,
      splices: isEdit ? change.splices : undefined,
    };
    const hidden = whyHidden(change) ?? whyHidden(source);
    if (hidden) {
      diff += `${formatFile(pair, [])}(${hidden})\n`;
      return report;
    }
    // What a move lands on is lost, and so is binary content that text replaces. The reader must see both.
    const replacesBinary = source === change && change.after && !isEdit && isBinary(change.before, codec);
    const sections = [replacesBinary ? { ...pair, before: undefined } : pair];
    if ((source !== change || replacesBinary) && change.before && change.fate !== "moved")
      sections.unshift({ oldPath: report.path, newPath: report.path, before: change.before, after: undefined });

    const counts = { added: 0, removed: 0 };
    let binary = false;
    for (const section of sections) {
      const readable = readableHunks(section, codec);
      diff += formatFile(section, readable?.hunks);
      binary ||= !readable;
      counts.added += readable?.added ?? 0;
      counts.removed += readable?.removed ?? 0;
    }
    return binary ? report : { ...report, ...counts };
  });
  return { files, diff };
}

function isBinary(content: Content | undefined, codec: Codec | undefined): boolean {
  const bytes = bytesOf(content);
  return !bytes || (bytes.includes(0) && !codecOf(bytes, codec));
}

function readableHunks({ before, after, splices }: FilePair, codec: Codec | undefined): Hunks | undefined {
  if (splices?.isEmpty) return { hunks: [], added: 0, removed: 0 };
  const [old, now] = [bytesOf(before), bytesOf(after)];
  if (!old || !now) return undefined;
  // A patch's own lines are always shown, so that one NUL cannot hide them from the person who approves.
  if (splices && !codecOf(old, codec)) return hunksOf(old, splices, MAX_REMOVED_BYTES);
  if (isBinary(before, codec)) return undefined;
  const readable = (bytes: Buffer) => (codecOf(bytes, codec) ? Buffer.from(textOf(bytes, codec)) : bytes);
  const text = readable(old);
  return hunksOf(text, Splices.between(text, readable(now)), MAX_REMOVED_BYTES);
}
