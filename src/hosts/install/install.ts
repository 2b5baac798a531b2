import fs from "node:fs";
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
    const { path } = file;
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    // TextDecoder drops a BOM, which an edit leaves in place.
    const oldText = fs.existsSync(path) ? new TextDecoder().decode(fs.readFileSync(path)) : "";
    const newText = change(file, direction, oldText);
    if (newText === oldText) return [];
    if (oldText === "") return [{ kind: "overwrite", path, content: newText }];
    // A link leads into someone's dotfiles. Deleting it would leave our entries there.
    if (newText === "" && !stats?.isSymbolicLink()) return [{ kind: "remove", path }];
    // Naming the old text makes this a refusal if the host has rewritten the file meanwhile.
    return [{ kind: "str_replace", path, oldText, newText: newText || (path.endsWith(".json") ? "{}\n" : "") }];
  });
}

function change(file: SettingsFile, direction: Direction, text: string): string {
  try {
    return file[direction](text);
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    const { path } = file;
    throw new PatchError({ code: "inexpressible", path, message: `cannot change ${path}: ${error.message}` });
  }
}
