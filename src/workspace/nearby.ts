// Which workspaces a person means when they ask from some folder. An agent may have worked above it, or below.
import { homedir, tmpdir } from "node:os";
import { childOf, isInside, withAncestors } from "../fs/paths.js";
import type { FileReader } from "../fs/port.js";
import { realPath } from "../fs/real-path.js";

/** `cwd`, the folders above it in its project, and those of the `known` workspaces below it in its repository. */
export async function nearbyWorkspaces(fs: FileReader, cwd: string, known: readonly string[]): Promise<string[]> {
  const shared = await Promise.all([homedir(), tmpdir()].map((path) => realPath(fs, path).catch(() => path)));

  /** Up to the root of the repository. A home or temporary folder holds many projects, and is part of none. */
  async function upwards(start: string): Promise<{ folders: string[]; inRepository: boolean }> {
    const folders: string[] = [];
    for (const folder of withAncestors([start])) {
      if (folder !== start && shared.some((path) => isInside(folder, path))) break;
      folders.push(folder);
      if (await fs.stat(childOf(folder, ".git"))) return { folders, inRepository: true };
    }
    return { folders, inRepository: false };
  }

  const { folders, inRepository } = await upwards(cwd);
  for (const path of inRepository ? known : []) {
    const isBelow = path !== cwd && isInside(cwd, path) && (await fs.stat(path))?.kind === "folder";
    if (isBelow && (await upwards(path)).folders.includes(cwd)) folders.push(path);
  }
  return folders;
}
