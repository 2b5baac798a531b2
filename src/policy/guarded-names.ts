// Matches paths with the names that are guarded whatever the policy says, as any file system might read them.
import { basename } from "node:path";
import { childOf, isInside } from "../fs/paths.js";
import { ORDINARY_FOLDERS } from "./names/agents.js";
import { NAMES_BY_WORD } from "./names/by-word.generated.js";
import type { Guard } from "./names/kind.js";
import { type Listed, listNames } from "./names/listed.js";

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

/** scripts/index-names.mjs says what it holds. */
let byWord: ReadonlyMap<string, string> | undefined;
let listed: readonly Listed[] | undefined;
const patterns = new Map<string, RegExp>();

const matches = (name: string, lines: string): boolean =>
  patterns.getOrInsertComputed(name, () => new RegExp(`${sourceOf(name)}\\n`)).test(lines);

/** The names that the build has filed under the words of these lines, in their order. No other name can match them. */
function candidatesFor(lines: string): Listed[] {
  byWord ??= new Map(JSON.parse(NAMES_BY_WORD));
  const words = lines.match(/[a-z\d]+|~\/\./g) ?? [];
  const numbers: number[] = [];
  for (const word of words) {
    const entries = byWord.get(word);
    if (entries === undefined) continue;
    for (const entry of entries.split(","))
      if (lines.includes(entry.slice(entry.indexOf(" ") + 1))) numbers.push(Number.parseInt(entry, 10));
  }
  if (numbers.length === 0) return [];
  listed ??= listNames();
  return [...new Set(numbers)].sort((a, b) => a - b).map((number) => listed?.[number] as Listed);
}

let ordinary: RegExp | undefined;

function outsideOrdinaryFolders(lines: string): string {
  if (!lines.includes("/.")) return lines;
  ordinary ??= new RegExp(`(?:${ORDINARY_FOLDERS.map(sourceOf).join("|")})(?=/)`, "g");
  return lines.replace(ordinary, "/-");
}

function guardsOnSpelling(path: string, anchors: Anchors): Guard[] {
  const lines = outsideOrdinaryFolders(linesOf(path, anchors));
  const guards: Guard[] = [];
  let last: Listed["kind"];
  for (const { name, kind, reader } of candidatesFor(lines)) {
    if (!kind || kind === last || !matches(name, lines)) continue;
    last = kind;
    if (!kind.except?.some((it) => matches(it, lines)))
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

export function isAgentPrompt(path: string, anchors: Anchors): boolean {
  if (path.slice(-3).toLowerCase() !== ".md") return false;
  const lines = linesOf(path, anchors);
  return candidatesFor(lines).some(({ name, kind }) => !kind && matches(name, lines));
}
