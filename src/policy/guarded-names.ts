// Matches paths with the names that are guarded whatever the policy says, as any file system might read them.
import { basename } from "node:path";
import { childOf, isInside } from "../fs/paths.js";
import { AGENT_MARKDOWN, AGENT_SETTINGS, ORDINARY_FOLDERS } from "./names/agents.js";
import { COMMANDS } from "./names/commands.js";
import type { Guard } from "./names/kind.js";
import { SECRETS } from "./names/secrets.js";

/** Without case, the code points that HFS+ ignores, and the dots, spaces and stream names that NTFS drops from a name's end. */
export function plainSpelling(path: string): string {
  const lower = path.toLowerCase();
  if (!/[^\w/.-]|\.(\/|$)/.test(lower)) return lower;
  // By way of upper case, as a disk that folds case does: "\u017f" is "s" there.
  const visible = lower
    .toUpperCase()
    .toLowerCase()
    .replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "");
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
const USUAL_HOME = /^(?:(?:[a-z]:?|\/var|\/mnt\/[a-z])?\/(?:home|users)\/[^/]+|\/root)\//;
/** What macOS and Windows have for `~/.config`. */
const SETTINGS_FOLDER = /^\/(?:library\/(?:application support|preferences)|appdata\/(?:roaming|local))(?=\/)/;

/** The path from the top, from the workspace and from a home, each on a line of its own. */
function linesOf(path: string, { workspace, home }: Anchors): string {
  const plain = (text: string) => plainSpelling(text).replaceAll("\n", "?");
  const from = (folder: string | undefined) =>
    folder !== undefined && isInside(folder, path) ? plain(`/${path.slice(childOf(folder, "").length)}`) : undefined;
  const [whole, inWorkspace] = [plain(path), from(workspace)];
  const atHome = from(home) ?? (USUAL_HOME.test(whole) ? whole.replace(USUAL_HOME, "/") : undefined);
  return `${whole}\n${inWorkspace ? `.${inWorkspace}` : ""}\n${atHome ? `~${atHome.replace(SETTINGS_FOLDER, "/.config")}` : ""}\n`;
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

/**
 * Finds the first of these names that the lines match. To compile all names takes longer than to apply a patch, so each
 * waits for a path that holds its clue.
 */
function finderOf(names: readonly string[]): (lines: string) => string | undefined {
  let entries: { name: string; clue: string; regex?: RegExp }[] | undefined;
  let anyClue: RegExp | undefined;
  let calls = 0;
  return (lines) => {
    entries ??= names.map((name) => ({ name, clue: clueOf(name) }));
    // For many paths, one search for all the clues repays its compiling.
    if (++calls === MANY_PATHS) anyClue = new RegExp(entries.map(({ clue }) => clue.replace(/\W/g, "\\$&")).join("|"));
    if (anyClue?.test(lines) === false) return undefined;
    return entries.find((entry) => {
      if (!lines.includes(entry.clue)) return false;
      entry.regex ??= new RegExp(`${sourceOf(entry.name)}\\n`);
      return entry.regex.test(lines);
    })?.name;
  };
}

/** Most names have a hidden part and most paths have none, so those names are not even prepared for such a path. */
function anyOf(names: () => readonly string[]): (lines: string) => string | undefined {
  let all: ReturnType<typeof finderOf> | undefined;
  let visible: typeof all;
  return (lines) => {
    if (lines.includes("/.")) {
      all ??= finderOf(names());
      return all(lines);
    }
    visible ??= finderOf(names().filter((name) => !/^\.[^/]|\/\./.test(name)));
    return visible(lines);
  };
}

const KINDS = [...SECRETS, ...AGENT_SETTINGS, ...COMMANDS].map((kind) => ({
  kind,
  find: anyOf(() => Object.values(kind.names).flat()),
  excepts: anyOf(() => kind.except ?? []),
}));
const isAgentMarkdown = anyOf(() => AGENT_MARKDOWN);
let ordinary: RegExp | undefined;

function outsideOrdinaryFolders(lines: string): string {
  if (!lines.includes("/.")) return lines;
  ordinary ??= new RegExp(`(?:${ORDINARY_FOLDERS.map(sourceOf).join("|")})(?=/)`, "g");
  return lines.replace(ordinary, "/-");
}

function guardsOnSpelling(path: string, anchors: Anchors): Guard[] {
  const lines = outsideOrdinaryFolders(linesOf(path, anchors));
  const guards: Guard[] = [];
  for (const { kind, find, excepts } of KINDS) {
    const name = find(lines);
    if (name === undefined || excepts(lines)) continue;
    const reader = Object.keys(kind.names).find((tool) => [kind.names[tool]].flat().includes(name));
    guards.push({ rule: kind.rule, reason: `${reader} ${kind.why}` });
  }
  return guards;
}

/** What editors, file managers and browsers add to the name of a copy: `.env~`, `.npmrc.bak`, `credentials (1).json`. */
const MARKS_OF_A_COPY =
  /^#|[~#]$|[._-](?:bak|bkp|backup|old|orig|save|swp|tmp|\d+)(?=\.|$)| (?:- )?copy(?: \d+)?| ?\(\d+\)/gi;

/** The guards that a canonical path's name calls for. */
export function guardsOn(path: string, anchors: Anchors): Guard[] {
  const guards = guardsOnSpelling(path, anchors);
  const name = basename(path);
  // Only NTFS ends a name at a colon: elsewhere "localhost:8443.key" is a key.
  const original = name.replace(MARKS_OF_A_COPY, "").replaceAll(":", "_");
  if (original === name) return guards;
  const others = guardsOnSpelling(path.slice(0, -name.length) + original, anchors);
  // A copy holds the same secrets, but nothing runs it.
  return [...guards, ...others.filter(({ rule }) => rule === "secret" || name.includes(":"))];
}

export const isAgentPrompt = (path: string, anchors: Anchors): boolean =>
  /\.md$/i.test(path) && isAgentMarkdown(linesOf(path, anchors)) !== undefined;
