import { resolve } from "node:path";
import { patchOfDiff } from "../convert/from-unified.js";
import type { Patch } from "../patch/patch.js";
import { Overlay } from "../plan/overlay.js";
import type { Context } from "./context.js";

/** A unified diff as a patch for this workspace. Throws `PatchError`. */
export function convertDiff(diff: string | Uint8Array, context: Context, strip?: number): Promise<Patch> {
  return patchOfDiff(diff, { strip, limits: context.limits, read: (path) => quotableFile(path, context) });
}

async function quotableFile(path: string, context: Context): Promise<Buffer | undefined> {
  // What is wrong with a path is said when the patch is applied.
  const slot = await new Overlay(context).open(resolve(context.base, path), true).catch(() => undefined);
  return slot?.quotable && slot.original?.kind === "file" ? slot.original.bytes : undefined;
}
