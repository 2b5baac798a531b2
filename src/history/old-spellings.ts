// Version 0.1.0 took a workspace as it was spelled, so on Windows and macOS its records may be of "c:\work" where the
// workspace is now "C:\Work".
import fs from "node:fs";
import { isInside } from "../fs/paths.js";
import type { Inverse } from "../plan/inverse.js";
import { load, type Stored } from "./record.js";

/** By workspace tag, which is a hash of it. */
const spellings = new Map<string, string | undefined>();

export function isOfRespelled(stored: Stored, cwd: string): boolean {
  if (process.platform === "linux") return false;
  try {
    if (!spellings.get(stored.workspace)) spellings.set(stored.workspace, load<{ cwd: string }>(stored)?.cwd);
    const spelled = spellings.get(stored.workspace);
    return spelled !== undefined && fs.realpathSync.native(spelled) === fs.realpathSync.native(cwd);
  } catch {
    return false;
  }
}

export function respelled({ paths, newFolders }: Inverse, from: string, to: string): Inverse {
  const moved = (path: string) => (isInside(from, path) ? to + path.slice(from.length) : path);
  return {
    newFolders: newFolders.map(moved),
    paths: paths.map(({ path, left, restore }) => ({
      path: moved(path),
      left,
      restore: restore?.kind === "file" && restore.base ? { ...restore, base: moved(restore.base) } : restore,
    })),
  };
}
