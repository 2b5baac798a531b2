// What a host's settings held before `install`, in the places that it writes to. Without that, `uninstall` could not
// tell a rule of the person's from an equal one of ours. It lies beside the settings, so that it travels with them.
import { basename, join } from "node:path";
import { getNodeValue } from "jsonc-parser";
import { parseJson } from "./json-text.js";
import { ownFile, type SettingsFile, type Setup, type Table } from "./setup.js";

export const receiptFile = (folder: string, found: Table): SettingsFile =>
  ownFile(
    join(folder, "patchgate-install.jsonc"),
    "//",
    `// What was here before, in the places that it changed.\n${JSON.stringify(found, undefined, 2)}\n`,
  );

/** Applies a function to the text of a file, which is "" if there is none. */
export type Read = <T>(file: SettingsFile, use: (text: string) => T) => T;

export const nameOf = (file: SettingsFile): string => basename(file.path);

/** By the name of each file. Undefined if `install` has not run. */
export function foundByInstall({ files, receiptFolder }: Setup, read: Read): Table | undefined {
  if (receiptFolder === undefined) return {};
  const receipt = receiptFile(receiptFolder, {});
  const found = read(receipt, (text) => (receipt.isMarked(text) ? getNodeValue(parseJson(text)) : undefined));
  // Settings may have been copied without it.
  return found ?? (files.some((file) => read(file, file.isMarked)) ? {} : undefined);
}

export const foundNow = ({ files }: Setup, read: Read): Table =>
  Object.fromEntries(files.map((file) => [nameOf(file), read(file, file.excerpt)]));
