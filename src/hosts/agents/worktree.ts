// Claude Code's subagents can each work in a git worktree of their own, and still share one MCP server.
import fs from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";

/** The linked worktree that holds a directory. A submodule's `.git` is a file too, but it leads to `modules/`. */
export function worktreeOf(directory: string): string | undefined {
  const pointer = join(directory, ".git");
  if (!fs.existsSync(pointer)) return dirname(directory) === directory ? undefined : worktreeOf(dirname(directory));
  const isLinked =
    fs.statSync(pointer).isFile() && /[\\/]worktrees[\\/][^\\/]+$/.test(fs.readFileSync(pointer, "utf8"));
  return isLinked ? fs.realpathSync(directory) : undefined;
}

export function contains(directory: string, path: string): boolean {
  const way = relative(directory, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
