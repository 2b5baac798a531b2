// A model that has seen a path in one shell may send it to a patchgate that runs in another.
import { unescape as percentDecoded } from "node:querystring";

const FOREIGN = /^(?:[a-z]:[\\/]|\/(?:mnt\/|cygdrive\/)?[a-z]:?\/|[\\/]{2}wsl|file:)/i;
const WSL_SHARE = /^\/\/wsl(?:\$|\.localhost)\/[^/]+/i;

export const isWslShare = (path: string): boolean => WSL_SHARE.test(path);

/**
 * One form for the ways in which Windows, WSL, Git Bash and editors spell an absolute path:
 *
 *   C:\a   /mnt/c/a   /c/a   /cygdrive/c/a   file:///c%3A/a      are   /c/a
 *   \\wsl.localhost\Ubuntu\home   \\wsl$\Ubuntu\home              are   /home
 */
function neutral(path: string): string {
  const plain = /^file:\/\/\//i.test(path) ? percentDecoded(path.slice("file://".length)) : path;
  return plain
    .replaceAll("\\", "/")
    .replace(WSL_SHARE, "")
    .replace(/^(?:\/?([a-z]):|(?:\/mnt|\/cygdrive)?\/([a-z]))(?=\/|$)/i, (_, a, b) => `/${(a ?? b).toLowerCase()}`);
}

/** The relative path, if `spelled` is another system's name for something under `cwd`. */
export function inWorkspace(cwd: string, spelled: string): string | undefined {
  if (!FOREIGN.test(spelled) || spelled.startsWith(cwd)) return undefined;
  const [root, path] = [`${neutral(cwd).replace(/\/$/, "")}/`, neutral(spelled)];
  const start = path.slice(0, root.length);
  const onDrive = /^\/[a-z]\//.test(root);
  const isUnder = onDrive ? start.toLowerCase() === root.toLowerCase() : start === root;
  return isUnder ? `./${path.slice(root.length)}`.replace(/^\.\/(?=[^/])/, "") : undefined;
}
