// Fits the way back from a patch to files that have been edited since, or says where the two meet.
import { shownPath } from "../fs/paths.js";
import { PatchError, type Problem } from "../problem.js";
import { type Codec, codecOf } from "../text/encoding.js";
import { countLines, lineSplices, nextLine } from "../text/line-splices.js";
import { type Base, type Conflict, type Rebased, rebase } from "../text/rebase.js";
import { Splices } from "../text/splice.js";
import { clip, plural } from "../text/words.js";
import { fingerprint, sizeIn } from "./content.js";
import type { InversePath, Restore } from "./inverse.js";
import type { Slot } from "./overlay.js";
import type { Content } from "./plan.js";

type FileRestore = Extract<Restore, { kind: "file" }>;

const LF = 10;
const MAX_QUOTED_LINES = 4;

export const undoConflict = (path: string, fault: string, evidence: readonly string[] = []): Problem => ({
  code: "undo-conflict",
  path,
  message: `${path} ${fault}, and taking the patch back would discard that`,
  ...(evidence.length > 0 && { evidence }),
  help: "undo the later change first, or make this one with a new patch",
});

/** The same steps for the files as they are now, without those that somebody has taken already. Throws `PatchError`. */
export function aroundLaterEdits(
  paths: readonly InversePath[],
  slotAt: (path: string) => Slot,
  { cwd, codec }: { readonly cwd: string; readonly codec: Codec | undefined },
): InversePath[] {
  const steps = new Map(paths.map((step) => [step.path, step]));
  // Where the content at a path goes back to. For an edit, that is the same path.
  const heirs = new Map(paths.map((it) => [it.restore?.kind === "file" ? it.restore.base : undefined, it.path]));
  const problems: Problem[] = [];

  for (const step of paths) {
    const { path, left, excerpts } = step;
    const slot = slotAt(path);
    const now = slot.original;
    if (slot.path === path && fingerprint(now) === left) continue;
    const base = excerpts && { size: sizeIn(left), excerpts };
    const refuse = (fault: string, conflicts: readonly Conflict[] = []) => {
      const shows = slot.quotable && now?.kind === "file";
      const evidence = shows ? conflicts.flatMap((it) => describe(it, codecOf(now.bytes, codec))) : [];
      problems.push(undoConflict(shownPath(cwd, path), fault, evidence));
    };
    const carryOver = (to: string, restore: FileRestore) => {
      if (!base || now?.kind !== "file") return refuse("has changed since that patch");
      const { splices, conflicts } = rebaseAcrossEndings(new Splices(restore.splices), base, now.bytes);
      if (conflicts.length > 0) return refuse("has since been edited where that patch changed it", conflicts);
      steps.set(to, { ...(steps.get(to) as InversePath), restore: { ...restore, base: path, splices: splices.list } });
    };

    const heir = heirs.get(path);
    const own = step.restore;
    const whole = base?.excerpts.find(({ bytes }) => bytes.length === base.size)?.bytes;
    if (slot.path !== path) refuse("has come to lead to another file since that patch");
    else if (heir === undefined && isRestored(own, now)) steps.delete(path);
    else if (!now) refuse("has been deleted or moved since that patch");
    else if (heir !== undefined) {
      const restore = steps.get(heir)?.restore as FileRestore;
      // A file that was only moved goes back with whatever it now holds.
      if (restore.splices.length > 0 || now.kind === "link") carryOver(heir, restore);
    } else if (!whole || now.kind !== "file")
      refuse(`has been ${left === "none" ? "made" : "changed"} since that patch`);
    else if (own?.kind === "file" && own.base === undefined)
      carryOver(path, { ...own, splices: Splices.between(whole, bytesOf(own)).list });
    else refuse("has been edited since that patch made it", firstEdit(whole, now.bytes));
  }
  if (problems.length > 0) throw new PatchError(problems);
  return [...steps.values()];
}

/** The content of a file that is restored from nothing. */
const bytesOf = ({ splices }: FileRestore): Buffer => Buffer.concat(splices.map(({ bytes }) => bytes));

function isRestored(restore: Restore | undefined, now: Content | undefined): boolean {
  if (!restore || !now) return !restore && !now;
  if (restore.kind === "link") return now.kind === "link" && now.target === restore.target;
  return restore.base === undefined && now.kind === "file" && now.holds(bytesOf(restore));
}

/** After git or a formatter has converted all of a file's line endings, the lines that come back get the new ones. */
function rebaseAcrossEndings(change: Splices, base: Base, now: Buffer): Rebased {
  const [was, is] = [soleEnding(base.excerpts.map(({ bytes }) => bytes)), soleEnding([now])];
  if (!was || !is || was === is) return rebase(change, base, now);
  const convert = (bytes: Buffer, to: string) => Buffer.from(bytes.toString("latin1").replace(/\r?\n/g, to), "latin1");
  const asItWas = convert(now, was);
  if (!convert(asItWas, is).equals(now)) return rebase(change, base, now);
  const { splices, conflicts } = rebase(change, base, asItWas);
  return { splices: Splices.between(now, convert(Buffer.concat(splices.apply(asItWas)), is)), conflicts };
}

/** Undefined if the endings are mixed, or there are none. */
function soleEnding(parts: readonly Buffer[]): "\n" | "\r\n" | undefined {
  if (!parts.some((bytes) => bytes.includes("\r\n")))
    return parts.some((bytes) => bytes.includes(LF)) ? "\n" : undefined;
  return parts.some((bytes) => /(?<!\r)\n/.test(bytes.toString("latin1"))) ? undefined : "\r\n";
}

function firstEdit(left: Buffer, now: Buffer): Conflict[] {
  return lineSplices(left, Splices.between(left, now))
    .list.slice(0, 1)
    .map(({ start, end, bytes }) => ({
      expected: left.subarray(start, end),
      found: { line: countLines(left.subarray(0, start)) + 1, bytes },
    }));
}

function describe({ expected, found }: Conflict, codec: Codec | undefined): string[] {
  // A run of lines cannot be decoded apart from its file.
  if (codec) return found ? [`near line ${found.line}`] : [];
  const plain = (bytes: Buffer) => bytes.toString("latin1").replaceAll("\r\n", "\n");
  if (found && expected.length > 0 && plain(expected) === plain(found.bytes) && !expected.equals(found.bytes))
    return [`line ${found.line} now has another line ending`];
  const rows = [
    ...quoted(expected, () => "the patch left"),
    ...(found ? quoted(found.bytes, (index) => `line ${found.line + index} now has`) : []),
  ];
  const width = Math.max(...rows.map(([label]) => label.length));
  return rows.map(([label, text]) => `${label.padEnd(width)} ${text}`);
}

function quoted(bytes: Buffer, label: (index: number) => string): [string, string][] {
  const rows: [string, string][] = [];
  let at = 0;
  for (; at < bytes.length && rows.length < MAX_QUOTED_LINES; at = nextLine(bytes, at))
    rows.push([label(rows.length), `| ${clip(bytes.toString("utf8", at, nextLine(bytes, at)).replace(/\r?\n$/, ""))}`]);
  if (at < bytes.length) rows.push(["", `  and ${plural(countLines(bytes.subarray(at)), "more line")}`]);
  else if (at > 0 && bytes.at(-1) !== LF) rows.push(["", "  with no line break after it"]);
  return rows.length > 0 ? rows : [[label(0), "  (nothing there)"]];
}
