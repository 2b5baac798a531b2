import fs from "node:fs";
import { resolve } from "node:path";
import { type Edit, PatchError } from "../../index.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";
import { pi } from "./pi.js";
import { SettingsError, type SettingsFile } from "./setup.js";

export { siteOf } from "./site.js";

export const SETUPS = { claude, codex, gemini, opencode, pi };

export type Direction = "install" | "uninstall";

/** The edits that install or uninstall. There are none if that is done already. Throws `PatchError` for a bad file. */
export function settingsEdits(files: readonly SettingsFile[], direction: Direction): Edit[] {
  return files.flatMap((file): Edit[] => {
    const path = resolve(file.path);
    const [oldText, newText] = textsOf(path, file[direction]);
    if (newText === oldText) return [];
    if (oldText === "") return [{ kind: "overwrite", path, content: newText }];
    // A link leads into someone's dotfiles. Deleting it would leave our entries there.
    if (newText === "" && !fs.lstatSync(path).isSymbolicLink()) return [{ kind: "remove", path }];
    // Naming the old text makes this a refusal if the host has rewritten the file meanwhile.
    return [{ kind: "str_replace", path, oldText, newText: newText || (path.endsWith(".json") ? "{}\n" : "") }];
  });
}

function textsOf(path: string, change: (text: string) => string): [string, string] {
  try {
    // TextDecoder drops a BOM, which an edit leaves in place.
    const text = fs.existsSync(path) ? new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(path)) : "";
    return [text, change(text)];
  } catch (error) {
    if (!(error instanceof SettingsError || (error instanceof Error && "code" in error))) throw error;
    throw new PatchError({ code: "inexpressible", path, message: `cannot change ${path}: ${error.message}` });
  }
}
