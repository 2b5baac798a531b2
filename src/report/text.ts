import type { Finding } from "../policy/policy.js";
import { MAX_DESCRIBED, type Note, type Problem } from "../problem.js";
import { escapeCharacter, listOf, plural, printable, UNSAFE_CHARACTERS } from "../text/words.js";
import { diagnosticLines, uncheckedLines } from "./diagnostics.js";
import type { FileReport, Folders, Outcome } from "./outcome.js";

const MAX_FINDINGS = 20;

/** Lines as text that is safe to print. */
export const textOfLines = (lines: readonly string[]): string => lines.map((line) => `${printable(line)}\n`).join("");

/** The outcome in words, for a model or a terminal. Control and bidi characters are escaped. */
export function formatOutcome(outcome: Outcome): string {
  const notes = [
    ...outcome.notes.map(noteLine),
    ...uncheckedLines("note: the syntax gate could not judge", outcome.ungated ?? []),
    ...(outcome.diagnostics ? diagnosticLines(outcome.diagnostics) : []),
  ];
  switch (outcome.status) {
    case "applied":
      // Such as a recovery, which is no patch.
      if (outcome.operations.length === 0) return textOfLines(notes.length > 0 ? notes : ["No file needed changing."]);
      return textOfLines(["Success. Updated the following files:", ...summaryLines(outcome), ...notes]);
    case "previewed": {
      const plan = [...outcome.files.map(fileLine), ...folderLines(outcome)];
      const head = [`Dry run: nothing was written. Verdict: ${outcome.verdict}. Plan: ${outcome.planId}`, ...plan];
      return textOfLines([...head, ...outcome.findings.map(findingLine), ...notes, "", ...diffLines(outcome.diff)]);
    }
    default: {
      const state = outcome.status === "broken" ? [] : ["No file was changed."];
      return textOfLines([...problemLines(outcome.problems), ...notes, ...state]);
    }
  }
}

/** The outcome as one line of JSON that is as safe to print as the text. */
export function formatJson(value: unknown): string {
  const escaped = (character: string) => `\\u${escapeCharacter(character).slice(3, -1).padStart(4, "0")}`;
  return `${JSON.stringify(value).replace(UNSAFE_CHARACTERS, escaped)}\n`;
}

/** Codex's lines: all adds, then updates, then deletes, with paths as the patch spelled them. */
function summaryLines({ operations }: Outcome): string[] {
  return (["add", "update", "delete"] as const).flatMap((kind, index) =>
    operations
      .filter((operation) => operation.kind === kind)
      .map(({ path, moveTo }) => `${"AMD"[index]} ${moveTo ?? path}`),
  );
}

const noteLine = (note: Note): string => `note: ${note.message}`;

export function fileLine({ kind, path, from, mode, added, removed }: FileReport): string {
  const counts = added === undefined ? "" : `  +${added} -${removed}`;
  return `  ${kind.padEnd(11)} ${from === undefined ? "" : `${from} -> `}${path}${counts}${mode ? `  mode ${mode}` : ""}`;
}

export const folderLines = ({ newFolders, removedFolders = [] }: Folders) => [
  ...newFolders.map((path) => `  ${"new folder".padEnd(11)} ${path}/`),
  ...removedFolders.map((path) => `  ${"removed".padEnd(11)} ${path}/`),
];

export function findingLine({ verdict, permission, path, reason, rule }: Finding): string {
  return `${verdict}: ${permission} ${path}: ${reason} [${rule}]`;
}

export function findingLines(findings: readonly Finding[]): string[] {
  const rest = findings.length - MAX_FINDINGS;
  return [...findings.slice(0, MAX_FINDINGS).map(findingLine), ...(rest > 0 ? [`and ${rest} more`] : [])];
}

/** A diff's lines. A CR would show as an escape, so it is dropped from hunks in which every line has one. */
export function diffLines(diff: string): string[] {
  const parts = diff.split(/(?<=\n)(?=@@ |diff )/);
  const plain = parts.map((part) =>
    /\n[-+ ](?:[^\n]*[^\r\n])?\n(?!\\)/.test(part) ? part : part.replaceAll("\r\n", "\n"),
  );
  return plain.join("").split("\n").slice(0, -1);
}

/** A diff that is safe to print. */
export const formatDiff = (diff: string): string => textOfLines(diffLines(diff));

function problemLines(problems: readonly Problem[]): string[] {
  const lines = problems.slice(0, MAX_DESCRIBED).flatMap((problem, index) => {
    const { code, message, line, column, evidence = [], help } = problem;
    const place = line === undefined ? "" : ` (patch line ${line}${column === undefined ? "" : `, column ${column}`})`;
    // Advice that the next problem repeats is given once.
    const advice =
      help === undefined || (index + 1 < MAX_DESCRIBED && problems[index + 1]?.help === help) ? [] : [`help: ${help}`];
    return [`error[${code}]: ${message}${place}`, ...evidence.map((text) => `  ${text}`), ...advice];
  });
  const rest = problems.slice(MAX_DESCRIBED);
  const places = rest.map(({ line, path }) => (line === undefined ? (path ?? "?") : `patch line ${line}`));
  return rest.length > 0 ? [...lines, `and ${plural(rest.length, "more problem")}: ${listOf(places, 40)}`] : lines;
}
