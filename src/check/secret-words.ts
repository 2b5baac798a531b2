// A program that reads the disk can spell out a secret in an error about another file:
//   app.ts:3: Type '"hunter2"' is not assignable to type 'number'.
// Nothing tells where such a word came from, so messages are compared with the values in the workspace's guarded files.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { isInside } from "../fs/paths.js";
import { MIB } from "../limits.js";
import { judgePath } from "../policy/path-rules.js";
import { textOf } from "../text/encoding.js";
import type { Context } from "../workspace/context.js";
import type { Diagnostic } from "./port.js";

const MAX_ENTRIES = 50_000;
const MAX_GUARDED_BYTES = 16 * MIB;
const NOT_SEARCHED = new Set([".git", "node_modules", ".venv", "venv", "target", "__pycache__"]);
/** A string that is not a key, the rest of a line after "=" or ":", or a long run such as a line of a private key. */
const VALUE = /(["'`])(?:(?!\1).){1,5000}\1(?![ \t]*:)|[=:][ \t]*[^\s"'`=:]+[ \t]*$|[\w+/-]{20,}/gm;
const WORD = /[\p{L}\p{N}_+/-]{4,}/gu;
/** As in `Type '"a"'` and `"Literal['a']"`. */
const STRING = /"[^"'\n]*"|\['[^'\n]*'/g;
const PLAIN = new Set(["true", "false", "null", "string", "number", "boolean"]);

/** Compilers cut a long value short, so only the start of a word is compared. */
const keyOf = (word: string): string => word.slice(0, 12);

/** Returns a function that masks those words. It leaves any that the error's own file holds: they may be a model's guesses. */
export function secretMask(errors: readonly Diagnostic[], workspace: Context): (error: Diagnostic) => string {
  const [secret, guarded] = [new Set<string>(), new Set<string>()];
  let unread = MAX_GUARDED_BYTES;
  for (const path of filesNear(errors, workspace.cwd)) {
    const rules = rulesOn(path, workspace);
    const isSecret = rules.includes("secret");
    if (!isSecret && (rules.length === 0 || unread < 0 || !isInside(workspace.cwd, path))) continue;
    const text = readSmall(path);
    if (!isSecret) unread -= text.length;
    for (const word of text.match(VALUE)?.join(" ").match(WORD) ?? []) (isSecret ? secret : guarded).add(keyOf(word));
  }
  return ({ path, message }) => {
    let own: string | undefined;
    const masking = (words: Set<string>) => (word: string) => {
      if (!words.has(keyOf(word)) || PLAIN.has(word)) return word;
      own ??= path === undefined ? "" : readSmall(path);
      return own.includes(word) ? word : "***";
    };
    // A guarded folder such as dist holds most words, so its values are masked only where a message quotes a string.
    return message.replace(WORD, masking(secret)).replace(STRING, (string) => string.replace(WORD, masking(guarded)));
  };
}

function rulesOn(path: string, { ruleset }: Context): string[] {
  try {
    return judgePath({ path, via: [], permission: "modify" }, ruleset).map(({ rule }) => rule);
  } catch {
    // The policy's globs are past their budget, and the commit has already happened.
    return ["secret"];
  }
}

/** Breadth first, from the workspace and from the folders that have errors. */
function* filesNear(errors: readonly Diagnostic[], cwd: string): Generator<string> {
  const folders = new Set([cwd, ...errors.flatMap(({ path }) => (path === undefined ? [] : dirname(path)))]);
  let seen = 0;
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      if (++seen > MAX_ENTRIES) return;
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !NOT_SEARCHED.has(entry.name)) folders.add(path);
      else if (!entry.isDirectory()) yield path;
    }
  }
}

// What cannot be read here could not be read by the checker either.

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function readSmall(path: string): string {
  try {
    const stats = fs.statSync(path);
    return stats.isFile() && stats.size <= MIB ? textOf(fs.readFileSync(path)) : "";
  } catch {
    return "";
  }
}
