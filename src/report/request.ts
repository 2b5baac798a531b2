import { diffWordsWithSpace } from "diff";
import { listOf, plural, printable } from "../text/words.js";
import type { ApprovalRequest } from "./outcome.js";
import { diffLines, fileLine, findingLine, folderLines } from "./text.js";

const CODES = { bold: "1", red: "31", green: "32", yellow: "33", cyan: "36", marked: "7" } as const;
const MAX_LINE_LENGTH = 300;
const MAX_FILES = 30;
const SHORT_REQUEST_LINES = 20;

type Paint = (style: keyof typeof CODES, text: string) => string;

export const painter =
  (colour: boolean): Paint =>
  (style, text) =>
    colour ? `\x1b[${CODES[style]}m${text}\x1b[${style === "marked" ? 27 : 0}m` : text;

export interface RequestView {
  readonly colour: boolean;
  /** How many lines of the diff to show. With a number, long lines and lists are clipped too. */
  readonly diffLines: number | "all";
}

/**
 * An approval request for a person. A dialog may show only its top, so the first line names what asks and why, and the
 * diff comes last. A terminal shows the bottom, so after a long diff that line is repeated.
 */
export function formatRequest(request: ApprovalRequest, view: RequestView): string {
  const paint = painter(view.colour);
  const whole = view.diffLines === "all";
  const all = diffLines(request.fullDiff);
  const shown = all.slice(0, whole ? undefined : view.diffLines).map(printable);
  const fitted = shown.map((line) =>
    whole || line.length <= MAX_LINE_LENGTH ? line : `${line.slice(0, MAX_LINE_LENGTH)}… (line clipped)`,
  );
  const entries = [...request.files.map(fileLine), ...folderLines(request)];
  const listed = whole ? entries : entries.slice(0, MAX_FILES);
  const headline = paint("bold", printable(headlineOf(request)));
  const lines = [
    headline,
    ...request.findings.map(findingLine).map((line) => paint("yellow", printable(line))),
    ...[`In ${request.cwd}:`, ...listed].map(printable),
    ...(listed.length < entries.length ? [`  and ${entries.length - listed.length} more`] : []),
    "",
    ...colourDiff(fitted, paint),
    ...(shown.length < all.length
      ? [paint("yellow", `… diff clipped: ${plural(all.length - shown.length, "more line")}`)]
      : []),
  ];
  return `${[...lines, ...(lines.length > SHORT_REQUEST_LINES ? ["", headline] : [])].join("\n")}\n`;
}

/** Such as "patchgate asks about .env (secret) in a change to 2 files". Every rule is named, however many paths ask. */
function headlineOf({ findings, files }: ApprovalRequest): string {
  const pathsByRule = new Map<string, Set<string>>();
  for (const { rule, path } of findings) pathsByRule.getOrInsert(rule, new Set()).add(path);
  const reasons = [...pathsByRule].map(([rule, paths]) => `${listOf([...paths], 3)} (${rule})`).join("; ");
  const change = `a change to ${plural(files.length, "file")}`;
  return `patchgate asks about ${reasons && `${reasons} in `}${change}`;
}

export function colourDiff(lines: readonly string[], paint: Paint): string[] {
  const coloured: string[] = [];
  let inHunk = false;
  for (let at = 0; at < lines.length;) {
    const line = lines[at] as string;
    inHunk = line.startsWith("@@") || (inHunk && !line.startsWith("diff "));
    const run = (prefix: string): string[] => {
      const from = at;
      while (inHunk && lines[at]?.startsWith(prefix)) at++;
      return lines.slice(from, at);
    };
    const [removed, added] = [run("-"), run("+")];
    const pairs =
      removed.length === added.length ? removed.map((old, index) => markWords(old, added[index] as string, paint)) : [];
    for (const [index, old] of removed.entries()) coloured.push(paint("red", pairs[index]?.[0] ?? old));
    for (const [index, now] of added.entries()) coloured.push(paint("green", pairs[index]?.[1] ?? now));
    if (removed.length + added.length > 0) continue;
    coloured.push(!inHunk ? paint("bold", line) : line.startsWith("@@") ? paint("cyan", line) : line);
    at++;
  }
  return coloured;
}

/** The two lines with the words that differ marked, unless they have too little in common for that to help. */
function markWords(old: string, now: string, paint: Paint): [string, string] | undefined {
  const parts = diffWordsWithSpace(old.slice(1), now.slice(1), { maxEditLength: 40 });
  if (!parts?.some((part) => !part.added && !part.removed && /\w/.test(part.value))) return undefined;
  const side = (other: "added" | "removed") =>
    parts
      .filter((part) => !part[other])
      .map((part) => (part.added || part.removed ? paint("marked", part.value) : part.value));
  return [`-${side("added").join("")}`, `+${side("removed").join("")}`];
}
