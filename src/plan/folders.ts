// Deletes and moves of whole folders. Each becomes a change to every file in it, so that policy, the commit and undo
// treat those files as if the patch had named them.
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { childOf, foldedName, isInside, shownPath } from "../fs/paths.js";
import { pastLimit } from "../limits.js";
import type { UpdateFile } from "../patch/patch.js";
import { PatchError } from "../problem.js";
import type { FolderSource, Slot, Version } from "./overlay.js";
import type { Planner } from "./planner.js";

export const namesFolder = (spelled: string): boolean => /[\\/]$/.test(spelled);

/** A file or folder that has been taken out of the overlay. */
interface Taken {
  /** From the folder that the patch named: "" for itself, else such as "/sub/a.txt". */
  readonly within: string;
  /** One of the two is present. */
  readonly version?: Version | undefined;
  readonly folder?: FolderSource;
}

export async function deleteFolder(planner: Planner, spelled: string): Promise<void> {
  await takeFolder(planner, spelled, "delete");
}

export async function moveFolder(planner: Planner, operation: UpdateFile): Promise<void> {
  const { path, moveTo, chunks, executable, asWritten } = operation;
  if (moveTo === undefined || chunks.length > 0 || executable !== undefined) {
    const help = "a folder can only be deleted or moved; give each file that changes a section of its own";
    throw new PatchError({ code: "not-a-file", message: `${path} names a folder`, help });
  }
  const { overlay, notes } = planner;
  // All is taken away first, so that "lib/" can move to "lib/core/".
  const { source, taken } = await takeFolder(planner, path, "move");
  const to = await planner.locate(moveTo);
  let destination = await overlay.open(to, true);
  const [name, oldName] = [basename(to), basename(source.path)];
  if (destination === source && name !== oldName && foldedName(name) === foldedName(oldName))
    destination = overlay.respell(source, name);
  if (destination.kind === "folder" && !isInside(destination.path, source.path))
    notes.push({ code: "folders-merged", path: moveTo, message: `${moveTo} existed, and ${path} was merged into it` });

  for (const { within, version, folder: like = {} } of taken) {
    if (!version) {
      const folder = within === "" ? destination : await overlay.open(to + within, true);
      await planner.checkNewFolders(await overlay.makeFolder(folder, like), folder, asWritten || within !== "");
      continue;
    }
    const slot = await planner.openAt(to + within, "move");
    const shown = shownPath(overlay.cwd, slot.path);
    await planner.putMoved(version, slot, shown);
    if (version.content.kind !== "link") continue;
    const { target } = version.content;
    const [old, now] = [source.path, destination.path].map((folder) => resolve(dirname(folder + within), target));
    if (isInside(source.path, old as string) ? isAbsolute(target) : old !== now) {
      const message = `${shown} is a link to ${target}, which no longer leads where it did`;
      notes.push({ code: "link-moved", path: shown, message });
    }
  }
}

/** Removes a folder from the overlay, and returns what it held, parents first. */
async function takeFolder(planner: Planner, spelled: string, purpose: "delete" | "move") {
  const { overlay, context } = planner;
  if (context.fs.filesOnly) {
    const message = `${spelled} names a folder, and this storage cannot list one`;
    throw new PatchError({ code: "inexpressible", message, help: "name each file by itself" });
  }
  const from = await planner.locate(spelled);
  const source = await overlay.open(from, false);
  requireFolder(source, spelled, overlay.cwd);

  const slots = await slotsUnder(planner, source, spelled);
  const taken: Taken[] = [];
  for (const slot of slots) {
    const within = slot.path.slice(source.path.length);
    if (slot.kind === "folder")
      taken.push({ within, folder: slot.made ?? { attributes: overlay.attributesOf(slot), path: slot.path } });
    // By the patch's own spelling, so that the links on the way are judged too.
    else taken.push({ within, version: (await planner.openAt(from + within, purpose)).current });
  }
  for (const slot of slots) overlay.set(slot, undefined);
  return { source, taken };
}

function requireFolder({ kind, path, entry }: Slot, spelled: string, cwd: string): void {
  if (kind === undefined) {
    const message = `${spelled} ${entry ? "was deleted or moved earlier in this patch" : "does not exist"}`;
    const help = "if it is already moved or gone, leave this section out";
    throw new PatchError({ code: "file-not-found", message, help });
  }
  if (kind !== "folder") {
    const message = `${spelled} names a folder, but is a ${kind === "link" ? "link" : "file"}`;
    throw new PatchError({ code: "not-a-folder", message, help: "leave out the last slash" });
  }
  if (isInside(path, cwd)) {
    const message = `${spelled} ${path === cwd ? "is" : "holds"} the workspace itself`;
    throw new PatchError({ code: "bad-path", message, help: "name a folder inside it" });
  }
}

/** The folder and all below it, parents first. No link is followed, and no file is read until the limits are checked. */
async function slotsUnder({ overlay, context }: Planner, folder: Slot, spelled: string): Promise<Slot[]> {
  const { limits } = context;
  const slots = [folder];
  let bytesToRead = 0;
  for (const slot of slots) {
    const size = slot.entry?.kind === "file" ? slot.entry.size : 0;
    bytesToRead += size > limits.fileBytes ? 0 : size;
    if (bytesToRead > limits.fileBytes)
      throw new PatchError(pastLimit(`the content of ${spelled}`, "fileBytes", limits));
    if (slot.kind !== "folder") continue;
    for (const name of await overlay.namesIn(slot)) {
      const child = await overlay.slotAt(childOf(slot.path, name));
      if (child.kind === undefined && !child.entry && name.includes("\uFFFD")) {
        const message = `${spelled} holds a name that is not UTF-8: ${shownPath(overlay.cwd, child.path)}`;
        throw new PatchError({ code: "bad-path", message, help: "rename that file by other means first" });
      }
      if (child.kind !== undefined && slots.push(child) > limits.operations + 1)
        throw new PatchError(pastLimit(`${spelled}, with one for each of its files,`, "operations", limits));
    }
  }
  return slots;
}
