import { join } from "node:path";
import type { Storage } from "../fs/port.js";
import { type Records, stateFolder } from "../fs/state-folder.js";
import { sha256 } from "../text/hash.js";
import { FolderWithSpare } from "./spare-folder.js";

function recordsInMemory(): Records {
  const records = new Map<string, Buffer>();
  return {
    list: () => [...records.keys()],
    read: (name) => records.get(name) ?? Buffer.alloc(0),
    write: (name, parts) => records.set(name, Buffer.concat(parts)),
    remove: (name) => records.delete(name),
  };
}

const inMemory = new WeakMap<Storage, Map<string, Records>>();

/**
 * Each storage has records of its own, or undoing "add /app/a.txt" of one in memory could delete the real /app/a.txt.
 * Those of the disk and of named storages are in the user's state folder. Others last as long as the object does.
 */
export function recordsFor(storage: Storage, kind: string): Records {
  if (storage.onDisk) return new FolderWithSpare(join(stateFolder(), kind));
  if (storage.name)
    return new FolderWithSpare(join(stateFolder(), "storages", sha256(storage.name).slice(0, 20), kind));
  return inMemory.getOrInsert(storage, new Map()).getOrInsertComputed(kind, recordsInMemory);
}
