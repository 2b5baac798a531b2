import { join } from "node:path";
import type { FileReader } from "../fs/port.js";
import { PrivateFolder, type Records, stateFolder } from "../fs/state-folder.js";

export function recordsInMemory(): Records {
  const records = new Map<string, Buffer>();
  return {
    list: () => [...records.keys()],
    read: (name) => records.get(name) ?? Buffer.alloc(0),
    write: (name, parts) => records.set(name, Buffer.concat(parts)),
    remove: (name) => records.delete(name),
  };
}

const inMemory = new WeakMap<FileReader, Record<"history" | "pending", Records>>();

/**
 * The disk's records are in the user's state folder. Another storage's live as long as that object does: its paths
 * mean nothing to a later process, where undoing its "add /app/a.txt" could delete the real /app/a.txt.
 */
export function recordsFor(storage: FileReader, kind: "history" | "pending"): Records {
  if (storage.onDisk) return new PrivateFolder(join(stateFolder(), kind));
  const records = inMemory.get(storage) ?? { history: recordsInMemory(), pending: recordsInMemory() };
  inMemory.set(storage, records);
  return records[kind];
}
