// The list of workspaces that have a history. It lets a command find them from another folder, and clear up after them.
import fs from "node:fs";
import { join } from "node:path";
import type { Storage } from "../fs/port.js";
import { type Records, stateFolder } from "../fs/state-folder.js";
import { DAY_MS, discard, storedIn, timeOf, workspaceTag } from "./record.js";
import { recordsFor } from "./records.js";

const KEPT_WHEN_GONE_MS = 30 * DAY_MS;
/** More than one for each new workspace, so that a machine that makes thousands of them keeps up. */
const CHECKED_AT_ONCE = 4;

export const historyFolder = (storage: Storage, tag: string): Records => recordsFor(storage, join("history", tag));

export function knownWorkspaces(storage: Storage): string[] {
  const known = recordsFor(storage, "workspaces");
  return known.list().flatMap((tag) => pathOf(known, tag) ?? []);
}

export function register(storage: Storage, cwd: string): void {
  const known = recordsFor(storage, "workspaces");
  const tags = storage.onDisk ? known.list() : [];
  known.write(workspaceTag(cwd), [Buffer.from(cwd)]);
  const from = Math.floor(Math.random() * tags.length);
  for (const tag of [...tags.slice(from), ...tags].slice(0, Math.min(CHECKED_AT_ONCE, tags.length))) {
    try {
      forgetIfGone(storage, known, tag);
    } catch {
      // Another process is clearing it too, or a sandbox forbids it.
    }
  }
}

/** A workspace that exists keeps its history for any length of time. */
function forgetIfGone(storage: Storage, known: Records, tag: string): void {
  const path = pathOf(known, tag);
  if (path === undefined || fs.existsSync(path)) return;
  const records = storedIn(historyFolder(storage, tag));
  if (records[0] && timeOf(records[0]) > Date.now() - KEPT_WHEN_GONE_MS) return;
  records.forEach(discard);
  known.remove(tag);
  fs.rmdirSync(join(stateFolder(), "history", tag));
}

/** Undefined while another process is writing or removing it. */
function pathOf(known: Records, tag: string): string | undefined {
  try {
    const path = known.read(tag).toString();
    return workspaceTag(path) === tag ? path : undefined;
  } catch {
    return undefined;
  }
}
