// A slip in the path of a new file does not fail: it grows a second tree beside the real one.
import { dirname, join, sep } from "node:path";
import { isInside, shownPath } from "../fs/paths.js";
import type { Problem } from "../problem.js";
import type { NearNames } from "./near-names.js";
import type { Overlay, Slot } from "./overlay.js";

/** What is wrong, if the new folders above `slot` look like a slip. `top` is the outermost. */
export async function misplacedFolder(
  overlay: Overlay,
  nearNames: NearNames,
  { path: top }: Slot,
  slot: Slot,
): Promise<Pick<Problem, "message" | "help"> | undefined> {
  const shown = (path: string) => shownPath(overlay.cwd, path);
  const unrepeated = await withoutRepeatedWorkspace(overlay, top, slot.path);
  if (unrepeated !== undefined) {
    const message = `${shown(slot.path)} repeats the workspace's own path, and would start a second tree inside it`;
    return { message, help: `use ${shown(unrepeated)}` };
  }
  const twin = await nearNames.folderSpelledLike(top);
  // Where the patch takes files out of the other folder, it is renaming that.
  if (twin === undefined || (await overlay.slotAt(twin)).kind !== "folder" || overlay.losesFiles(twin))
    return undefined;
  const message = `the new folder ${shown(top)}/ differs from ${shown(twin)}/ only by spaces or case`;
  return { message, help: `use ${shown(twin + slot.path.slice(top.length))}` };
}

/**
 * In /home/ann/shop, "home/ann/shop/a.js" can only be a slip. "shop/a.py" may be a new package, so the end of the
 * workspace's path counts only before a folder that the workspace has, as in "shop/src/a.js".
 */
async function withoutRepeatedWorkspace(overlay: Overlay, top: string, path: string): Promise<string | undefined> {
  const { cwd } = overlay;
  if (!isInside(cwd, path)) return undefined;
  const own = cwd.split(sep).slice(1);
  const names = shownPath(cwd, path).split("/");
  for (let count = Math.min(own.length, names.length - 1); count > 0; count--) {
    const repeated = join(cwd, ...names.slice(0, count));
    if (repeated !== join(cwd, ...own.slice(-count)) || !isInside(top, repeated)) continue;
    const meant = join(cwd, ...names.slice(count));
    if (count === own.length && count > 1) return meant;
    const folder = dirname(meant);
    const isThere =
      folder !== cwd && (await overlay.slotAt(join(cwd, names[count] as string))).entry?.kind === "folder";
    if (isThere && !overlay.losesFiles(folder)) return meant;
  }
  return undefined;
}
