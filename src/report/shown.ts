import type { Finding } from "../policy/policy.js";
import { printable } from "../text/words.js";
import type { FileReport, Folders } from "./outcome.js";
import { colourDiff, painter } from "./request.js";
import { diffLines, fileLine, findingLines, folderLines } from "./text.js";

/** A recorded or waiting patch, without its content. It is fit to show to a model. */
export interface ListedPatch {
  readonly id: string;
  /** A waiting plan is "stale" once one of its files has changed, and cannot be approved. */
  readonly state: "applied" | "undone" | "waiting" | "stale";
  /** Its workspace, which the paths count from. */
  readonly cwd: string;
  /** When it came to this state, or was asked about. ISO 8601. */
  readonly time: string;
  readonly files: readonly FileReport[];
  /** Of a recorded patch that changed no file, but only empty folders. */
  readonly folders?: Folders | undefined;
  /** Of a waiting plan: why it asks, and when it is dropped. */
  readonly findings?: readonly Finding[];
  readonly expires?: string;
  /** Of a waiting undo or redo. */
  readonly takesBack?: { readonly direction: "undo" | "redo"; readonly id: string };
  /** Of a stale plan: what has changed. */
  readonly staleBecause?: string;
}

export interface ShownPatch extends ListedPatch {
  readonly newFolders: readonly string[];
  readonly removedFolders: readonly string[];
  readonly diff: string;
  /** Whether the diff leaves out a guarded file, because the reader may be a model. */
  readonly withheld: boolean;
  readonly notes: readonly string[];
  /** What the agent sent. Only a person gets it, for a stale plan whose diff leaves out a guarded file. */
  readonly sent?: string;
}

/** A patch for a terminal, with its diff if it has one. Its workspace is named unless that is `here`. */
export function formatPatchEntry(patch: ListedPatch | ShownPatch, { here = "", colour = false } = {}): string {
  const paint = painter(colour);
  const { id, time, state, cwd, files, findings = [], takesBack, staleBecause } = patch;
  const subject = takesBack ? [`${takesBack.direction} of ${takesBack.id}`] : [];
  const folders = "diff" in patch ? patch : patch.folders;
  const words = {
    applied: [],
    undone: ["undone"],
    waiting: ["waits for approval"],
    stale: [`stale: ${staleBecause}`],
  };
  const lines = [
    paint(
      "bold",
      printable([id, time, ...subject, ...words[state], ...(cwd === here ? [] : [`in ${cwd}`])].join("  ")),
    ),
    ...[...files.map(fileLine), ...(folders ? folderLines(folders) : [])].map(printable),
    ...findingLines(findings).map((line) => paint("yellow", printable(`  ${line}`))),
  ];
  const body =
    "diff" in patch
      ? [
          "",
          ...colourDiff(diffLines(patch.diff).map(printable), paint),
          ...(patch.sent === undefined
            ? []
            : [
                "",
                "The agent sent:",
                ...patch.sent
                  .trimEnd()
                  .split(/\r?\n/)
                  .map((it) => printable(`  ${it}`)),
                "",
              ]),
          ...patch.notes.map((it) => printable(`note: ${it}`)),
        ]
      : [];
  return `${[...lines, ...body].join("\n")}\n`;
}
