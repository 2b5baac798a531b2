// Matches paths with the names that are guarded whatever the policy says, as any file system might read them.
import { childOf, isInside } from "../fs/paths.js";
import { AGENT_MARKDOWN, GUARDED_KINDS, type Guard, ORDINARY_FOLDERS } from "./guards.js";

/** Without case, the code points that HFS+ ignores, and the dots, spaces and stream names that NTFS drops from a name's end. */
export function plainSpelling(path: string): string {
  const lower = path.toLowerCase();
  if (!/[^\w/.-]|\.(\/|$)/.test(lower)) return lower;
  const visible = lower.replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "");
  return visible.replaceAll("\\", "/").replace(/(?<=[^/])(?::[^/]*|[. ]+)(?=\/|$)/g, "");
}

const PROTECTED = /(?:^|\/)(\.git|git~1|\.patchgate|patchg~1)(?:\/|$)/;

/** The name of the folder that nothing may be written in, if the path has one. */
export function protectedName(path: string): string | undefined {
  const name = PROTECTED.exec(plainSpelling(path))?.[1];
  return name && (name.includes("git") ? ".git" : ".patchgate");
}

/** Canonical. */
export interface Anchors {
  readonly workspace: string;
  readonly home: string | undefined;
}

/** Other users' homes, and those on a storage that is not this machine's. */
const USUAL_HOME = /^(?:(?:[a-z]:?)?\/(?:home|users)\/[^/]+|\/root)\//;

/** The path from the top, from the workspace and from a home, each on a line of its own. */
function linesOf(path: string, { workspace, home }: Anchors): string {
  const plain = (text: string) => plainSpelling(text).replaceAll("\n", "?");
  const from = (folder: string | undefined) =>
    folder !== undefined && isInside(folder, path) ? plain(`/${path.slice(childOf(folder, "").length)}`) : undefined;
  const [whole, inWorkspace] = [plain(path), from(workspace)];
  const atHome = from(home) ?? (USUAL_HOME.test(whole) ? whole.replace(USUAL_HOME, "/") : undefined);
  return `${whole}\n${inWorkspace ? `.${inWorkspace}` : ""}\n${atHome ? `~${atHome}` : ""}\n`;
}

const SYNTAX: Readonly<Record<string, string>> = {
  "**/": "(?:[^\\n]*/)?",
  "*": "[^/\\n]*",
  ".": "\\.",
  "{": "(?:",
  ",": "|",
  "}": ")",
};

const sourceOf = (name: string): string =>
  (/^[~.]\//.test(name) ? "\\n" : "/") +
  name.replace(/\*\*\/|[*.{,}]/g, (it) => SYNTAX[it] as string).replace(/\/$/, "(?:/[^\\n]*)?");

/** The longest text that every match of a name holds. */
function clueOf(name: string): string {
  let longest = "";
  const outsideBraces = name.replace(/\{(?:[^{}]|\{[^{}]*\})*\}/g, "*");
  for (const text of `/${outsideBraces.replace(/^[~.]\/(?:\*\*\/)?/, "")}`.replace(/\/$/, "").split(/\*\*\/|\*/))
    if (text.length > longest.length) longest = text;
  return longest;
}

const MANY_PATHS = 16;

/** To compile all names takes longer than to apply a patch, so each waits for a path that holds its clue. */
function anyOf(names: readonly string[] = []): (lines: string) => boolean {
  let entries: { name: string; clue: string; regex?: RegExp }[] | undefined;
  let anyClue: RegExp | undefined;
  let calls = 0;
  return (lines) => {
    entries ??= names.map((name) => ({ name, clue: clueOf(name) }));
    // For many paths, one search for all the clues repays its compiling.
    if (++calls === MANY_PATHS) anyClue = new RegExp(entries.map(({ clue }) => clue.replace(/\W/g, "\\$&")).join("|"));
    if (anyClue?.test(lines) === false) return false;
    return entries.some((entry) => {
      if (!lines.includes(entry.clue)) return false;
      entry.regex ??= new RegExp(`${sourceOf(entry.name)}\\n`);
      return entry.regex.test(lines);
    });
  };
}

const KINDS = GUARDED_KINDS.map((kind) => ({ kind, has: anyOf(kind.names), excepts: anyOf(kind.except) }));
const isAgentMarkdown = anyOf(AGENT_MARKDOWN);
let ordinary: RegExp | undefined;

function outsideOrdinaryFolders(lines: string): string {
  if (!lines.includes("/.")) return lines;
  ordinary ??= new RegExp(`(?:${ORDINARY_FOLDERS.map(sourceOf).join("|")})(?=/)`, "g");
  return lines.replace(ordinary, "/-");
}

/** The guards that a canonical path's name calls for. */
export function guardsOn(path: string, anchors: Anchors): Guard[] {
  const lines = outsideOrdinaryFolders(linesOf(path, anchors));
  return KINDS.filter(({ has, excepts }) => has(lines) && !excepts(lines)).map(({ kind }) => kind);
}

export const mayHaveAgentHeader = (path: string, anchors: Anchors): boolean =>
  /\.md$/i.test(path) && isAgentMarkdown(linesOf(path, anchors));
