import fs from "node:fs";
import { dirname, resolve } from "node:path";
import { type Edit, PatchError } from "../../index.js";
import { contains } from "../agents/worktree.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";
import { pi } from "./pi.js";
import { foundByInstall, foundNow, nameOf, type Read, receiptFile } from "./receipt.js";
import { SettingsError, type Setup } from "./setup.js";

export { siteOf } from "./site.js";

export const SETUPS = { claude, codex, gemini, opencode, pi };

export type Direction = "install" | "uninstall";

/** The edits that install or uninstall. There are none if that is done already. Throws `PatchError` for a bad file. */
export function settingsEdits(setup: Setup, direction: Direction): Edit[] {
  const found = foundByInstall(setup, read);
  if (!found && direction === "uninstall") return [];
  const before = found ?? foundNow(setup, read);
  const receipts = setup.receiptFolder === undefined ? [] : [receiptFile(setup.receiptFolder, before)];
  return [...setup.files, ...receipts].flatMap((file): Edit[] => {
    const path = resolve(file.path);
    const [oldText, newText] = read(file, (text) => [text, file[direction](text, before[nameOf(file)])] as const);
    if (newText === oldText) return [];
    if (oldText === "") return [{ kind: "overwrite", path, content: newText }];
    // A link leads into someone's dotfiles. Deleting it would leave our entries there.
    if (newText === "" && !fs.lstatSync(path).isSymbolicLink()) return [{ kind: "remove", path }];
    // Naming the old text makes this a refusal if the host has rewritten the file meanwhile.
    return [{ kind: "str_replace", path, oldText, newText: newText || (path.endsWith(".json") ? "{}\n" : "") }];
  });
}

/** Removes the folders within `project` that these edits have left empty. */
export function removeEmptyFolders(edits: readonly Edit[], project: string): void {
  for (const { kind, path } of edits) {
    if (kind !== "remove") continue;
    try {
      for (let it = dirname(path); it !== project && contains(project, it); it = dirname(it)) fs.rmdirSync(it);
    } catch {
      // It holds something else, or went with another file.
    }
  }
}

const read: Read = (file, use) => {
  const path = resolve(file.path);
  try {
    // TextDecoder drops a BOM, which an edit leaves in place.
    const text = fs.existsSync(path) ? new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(path)) : "";
    return use(text);
  } catch (error) {
    if (!(error instanceof SettingsError || (error instanceof Error && "code" in error))) throw error;
    throw new PatchError({ code: "inexpressible", path, message: `cannot change ${path}: ${error.message}` });
  }
};
