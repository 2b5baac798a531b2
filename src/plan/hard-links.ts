import { shownPath } from "../fs/paths.js";
import { PatchError } from "../problem.js";
import type { Overlay, Slot } from "./overlay.js";

/** Why a path is opened. Writes follow a symlink; Delete and Move act on the link itself. */
export type Purpose = "write" | "edit and move" | "move" | "delete";

/** Whether the slot still holds the file that the disk has there, edited or not. */
const isIntact = (slot: Slot): boolean => slot.current?.origin === slot;

/** The slot to work on. Edits under two hard links of one file must see each other, so all go to the name that came first. */
export function throughHardLinks(overlay: Overlay, slot: Slot, purpose: Purpose): Slot {
  const first = overlay.firstNameOf(slot);
  if (first === slot || !isIntact(slot) || purpose === "delete") return slot;
  if (purpose === "write" && isIntact(first)) {
    first.via.push(slot.path, ...slot.via);
    return first;
  }
  const firstUnedited = first.current?.content === first.original;
  const firstDeleted = !first.current && ![...overlay.opened].some((other) => other.current?.origin === first);
  if (firstDeleted || (purpose !== "write" && firstUnedited) || (purpose === "move" && !isIntact(first))) return slot;

  const [a, b] = [first, slot].map(({ path }) => shownPath(overlay.cwd, path));
  throw new PatchError({
    code: "bad-path",
    message: `${a} and ${b} are hard links of one file, which the patch both edits and moves`,
    help: "edit it in one patch and move it in another",
  });
}
