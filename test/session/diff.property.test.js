import { applyPatch as applyUnified, parsePatch as parseUnified } from "diff";
import { createSession } from "patchgate";
import { validPatches } from "patchgate/testing";
import { expect } from "vitest";
import { memoryWorkspace, property } from "../support/fuzz.js";

property(
  "the preview and the net diff both say exactly what is written",
  [validPatches()],
  async ({ before, patch, after }) => {
    const session = createSession(memoryWorkspace(before));
    const { diff: preview } = await session.apply(patch, { dryRun: true });
    await session.apply(patch);
    for (const diff of [preview, await session.diff()]) {
      for (const file of diff ? parseUnified(diff) : []) {
        const [old, now] = [before[file.oldFileName.slice(2)] ?? "", after[file.newFileName.slice(2)] ?? ""];
        if (typeof old !== "string" || typeof now !== "string" || (old + now).includes("\0")) continue;
        expect(applyUnified(old, file, { autoConvertLineEndings: false })).toBe(now);
      }
    }
  },
);
