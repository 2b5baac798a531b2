import fs from "node:fs";
import { diffChars } from "diff";
import { PatchError } from "../../index.js";

/** What other tools call our commands. */
const SYNONYMS = new Map([
  ["status", ["pending", "history"]],
  ["list", ["history", "pending"]],
  ["log", ["history"]],
  ["diff", ["show"]],
  ["revert", ["undo"]],
  ["approve", ["--approve ID"]],
  ["accept", ["--approve ID"]],
  ["reject", ["dismiss ID"]],
  ["deny", ["dismiss ID"]],
  ["decline", ["dismiss ID"]],
  ["apply", ["FILE"]],
  ["help", ["--help"]],
  ["version", ["--version"]],
]);

/** Letters added and dropped. Two that are swapped, or one that is wrong, count as two. */
const MAX_SLIP = 2;

/** Any word that is not a command is taken for a patch file. Throws `PatchError` if it looks meant as a command. */
export function refuseMistakenCommand([word, argument]: readonly string[], commands: readonly string[]): void {
  if (word === undefined || !/^[a-z]+$/i.test(word)) return;
  if (fs.existsSync(word) && !fs.statSync(word).isDirectory()) return;
  const lower = word.toLowerCase();
  const near = [...commands, ...SYNONYMS.keys()].filter((it) => diffChars(lower, it, { maxEditLength: MAX_SLIP }));
  const meant = new Set(SYNONYMS.get(lower) ?? near.flatMap((it) => SYNONYMS.get(it) ?? it));
  if (meant.size === 0) return;
  const lines = [...meant].map((it) => `\`patchgate ${it.replace(/ID|FILE/, (name) => argument ?? name)}\``);
  const message = `"${word}" is neither a command nor a patch file`;
  throw new PatchError({ code: "bad-option", message, help: `did you mean ${lines.join(" or ")}?` });
}
