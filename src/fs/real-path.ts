import { resolve } from "node:path";
import { Look, settled } from "./look.js";
import { type Lookup, resolvePath, rootOf } from "./paths.js";
import type { FileReader } from "./port.js";
import { StoredNames } from "./stored-names.js";

/** The canonical form of an absolute path, which need not exist. */
export async function realPath(reader: FileReader, path: string, look = new Look(reader)): Promise<string> {
  if (reader.filesOnly) return resolve(path);
  const lookup = lookupIn(look);
  return settled(() => resolvePath(lookup, rootOf(path), path, true).path);
}

export function lookupIn(look: Look): Lookup {
  const names = look.reader.onDisk ? new StoredNames(look) : undefined;
  return (path) => {
    const entry = look.stat(path);
    if (entry?.kind === "link") return { path, target: look.readLink(path) };
    return { path: entry && names ? names.of(path, entry) : path, target: undefined };
  };
}
