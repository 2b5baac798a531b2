import { resolve } from "node:path";
import { type Lookup, resolvePath, rootOf } from "./paths.js";
import type { FileReader } from "./port.js";
import { StoredNames } from "./stored-names.js";

/** The canonical form of an absolute path, which need not exist. */
export async function realPath(reader: FileReader, path: string): Promise<string> {
  return reader.filesOnly ? resolve(path) : (await resolvePath(lookupIn(reader), rootOf(path), path, true)).path;
}

/** For one look at the storage, since it remembers its answers. */
export function lookupIn(reader: FileReader): Lookup {
  const names = reader.onDisk ? new StoredNames(reader) : undefined;
  const answers = new Map<string, ReturnType<Lookup>>();
  const look: Lookup = async (at) => {
    const entry = await reader.stat(at);
    if (entry?.kind === "link") return { path: at, target: await reader.readLink(at) };
    return { path: entry && names ? await names.of(at, entry) : at };
  };
  return (at) => answers.get(at) ?? (answers.set(at, look(at)).get(at) as ReturnType<Lookup>);
}
