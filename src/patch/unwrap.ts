// Finds what was meant inside whatever a model wrapped it in: indentation, JSON, escapes.
import { PatchError, type Problem } from "../problem.js";
import { type KindName, kindAt, SECTION_HEADERS } from "./scanner.js";
import { interceptShell } from "./shell.js";
import { FRAME } from "./syntax-error.js";

export type Unwrapped =
  /** `directory` is where a shell call says that relative paths start. */
  | { readonly kind: "envelope" | "diff"; readonly text: string; readonly directory?: string }
  /** Nothing has checked them yet. */
  | { readonly kind: "edits"; readonly edits: unknown[] };

const DIFF_START = /^([ \t]*)(?:diff --git |--- .*\r?\n\1\+\+\+ )/m;
const BLOCK_START = /^<{5,9} SEARCH/m;
const JSON_START = /^\s*(?:\{\s*"|\[\s*[{"\]]|")|\{\s*"(?:input|patch)"\s*:/;
/** What a string in JSON holds if it is a patch, or more JSON with one in it. */
const HOLDS_PATCH = /\*\* ?(?:(?:begin|start) ?patch|\w+ ?file ?:)|(?:^|\\n)(?:diff --git |--- .*(?:\n|\\n)\+\+\+ )/im;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", "\\": "\\", '"': '"', "'": "'" };

const HEADERS: readonly KindName[] = [
  ...SECTION_HEADERS,
  "spaced<addHeader>",
  "spaced<deleteHeader>",
  "spaced<updateHeader>",
];
const END_MARKERS: readonly KindName[] = ["endPatch", "spaced<endPatch>"];
const OTHER_MARKERS: readonly KindName[] = ["beginPatch", "spaced<beginPatch>", "keywordLine", "pathMissing"];

const refusal = (code: Problem["code"], message: string, help: string) =>
  new PatchError({ code, message, line: 1, column: 1, help });

export const withLastFeed = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);

/** The offset of the first marker of one of these kinds, or -1. `lines` ends in a line feed. */
function findMarker(lines: string, names: readonly KindName[], starred = /(?<![^\n])[^\S\n]*\*/g): number {
  for (const { index } of lines.matchAll(starred)) if (names.includes(kindAt(lines, index).name)) return index;
  return -1;
}

/** Whether these whole lines show that the text is an envelope as it stands, whatever is before or after them. */
export const hasUnindentedHeader = (lines: string): boolean => findMarker(lines, SECTION_HEADERS, /(?<![^\n])\*/g) >= 0;

/** Throws `PatchError` for text that holds no patch, or that has more than one reading. */
export function unwrap(text: string): Unwrapped {
  const lines = withLastFeed(text);
  if (hasUnindentedHeader(lines)) return { kind: "envelope", text: lines };
  // A diff of a file that holds a patch has headers among its context lines, so whichever form starts first decides.
  const starts = [findMarker(lines, HEADERS), lines.search(DIFF_START), lines.search(BLOCK_START)];
  const [header, diff, block] = starts;
  const first = Math.min(...starts.filter((start) => start >= 0));
  if (first === header) return { kind: "envelope", text: dedented(lines, header) };
  if (first === diff) return { kind: "diff", text: /[ \t]/.test(lines.charAt(diff)) ? dedented(text, diff) : text };
  if (first === block) return { kind: "edits", edits: [{ kind: "search_replace", blocks: text }] };

  const bare = text.trim().replace(/^```.*\n|\n```$/g, "");
  if (JSON_START.test(bare)) return unwrapJson(bare);
  if (!bare.includes("\n") && bare.includes("\\n") && HOLDS_PATCH.test(bare)) return unwrap(unescaped(bare));
  if (findMarker(lines, OTHER_MARKERS) >= 0) return { kind: "envelope", text: lines };
  if (bare === "") throw refusal("empty-patch", "the patch is empty", FRAME);
  if (bare.includes("\0"))
    throw refusal("not-a-patch", "the input is binary, or UTF-16 without a BOM", "send the patch as UTF-8 text");
  throw refusal("not-a-patch", 'expected a line "*** Begin Patch"', FRAME);
}

/** Without the indentation of its first header, if each line from there to End Patch has it or is blank. */
function dedented(lines: string, header: number): string {
  const indent = /^[^\S\n]*/.exec(lines.slice(header))?.[0] ?? "";
  const rest = lines.slice(header).split("\n");
  const shallow = rest.find((line) => !line.startsWith(indent) && line.trim() !== "");
  const above = shallow === undefined ? "" : `${rest.slice(0, rest.indexOf(shallow) + 1).join("\n")}\n`;
  if (shallow !== undefined && findMarker(above, END_MARKERS) < 0) return lines;
  const dedent = (line: string) => (line.startsWith(indent) ? line.slice(indent.length) : line.trim() && line);
  return lines.slice(0, header) + rest.map(dedent).join("\n");
}

/** A patch on one line, with "\n" between its lines. */
function unescaped(line: string): string {
  // With bare quotes it was not escaped as a whole, and the backslash in +print("a\tb") may be the file's own.
  const partly = /(?<!\\)"/.test(line);
  const withIndents = line.replace(/(?<=\\n[-+ ])(?:\\t)+/g, (tabs) => "\t".repeat(tabs.length / 2));
  return (partly ? withIndents : line).replace(/\\(u[\da-f]{4}|.?)/gi, (sequence, name: string) => {
    const character = name.length > 1 ? String.fromCharCode(Number.parseInt(name.slice(1), 16)) : ESCAPES[name];
    if (character !== undefined && (!partly || name === "n")) return character;
    const message = `the patch is one line with "\\n" for its line breaks, so "${sequence}" in it has two readings`;
    throw refusal("syntax", message, "resend it with real line breaks, and no escapes");
  });
}

const EDITOR_COMMANDS: readonly unknown[] = ["create", "str_replace", "insert"];

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;
const isEdit = (value: unknown): boolean =>
  isObject(value) &&
  ("kind" in value ? "path" in value || "blocks" in value : "path" in value && EDITOR_COMMANDS.includes(value.command));

const isListOfLines = (value: unknown): value is string[] =>
  Array.isArray(value) &&
  value.every((line) => typeof line === "string" && !line.includes("\n")) &&
  kindAt(`${value[0]}\n`, 0).name === "beginPatch";

function unwrapJson(text: string): Unwrapped {
  const root = parseJson(text) ?? parseJson(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  if (root === undefined)
    throw refusal("syntax", "the JSON around the patch is invalid or cut off", "resend all of it");
  const list = isEdit(root) ? [root] : isObject(root) && Object.keys(root).join() === "edits" ? root.edits : root;
  if (Array.isArray(list) && (list.length === 0 || list.some(isEdit))) return { kind: "edits", edits: list };

  const patches = new Set<string>();
  let directory: string | undefined;
  const values: unknown[] = [root];
  for (const value of values) {
    if (typeof value === "string" && HOLDS_PATCH.test(value)) patches.add(value);
    if (isListOfLines(value)) patches.add(value.join("\n"));
    if (!isObject(value) || isListOfLines(value)) continue;
    for (const [key, inner] of Object.entries(value)) {
      if ((key === "workdir" || key === "cwd") && typeof inner === "string") directory = inner;
      else values.push(inner);
    }
  }
  const [patch, another] = patches;
  if (patch === undefined) {
    const help = `send a list of edits, each with a "kind", or ${FRAME}`;
    throw refusal("not-a-patch", "the JSON holds no patch and no edits", help);
  }
  if (another !== undefined) throw refusal("syntax", "the JSON holds more than one patch", "send them as one patch");

  const call = interceptShell(patch);
  if (call.kind === "patch" && call.cwd !== undefined) return within(directory, within(call.cwd, unwrap(call.patch)));
  return within(directory, unwrap(withLastFeed(patch)));
}

function within(directory: string | undefined, inner: Unwrapped): Unwrapped {
  if (!directory || inner.kind === "edits") return inner;
  return { ...inner, directory: inner.directory === undefined ? directory : pathWithin(directory, inner.directory) };
}

/** A path as it would be spelled from the workspace. */
export const pathWithin = (directory: string | undefined, path: string): string =>
  directory === undefined || directory === "." || /^(?:[\\/~]|[a-z]:)/i.test(path)
    ? path
    : `${directory.replace(/[\\/]$/, "")}/${path}`;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
