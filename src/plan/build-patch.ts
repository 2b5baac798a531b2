import { chunksBetween } from "../convert/chunks-between.js";
import { readText } from "../convert/file-text.js";
import { literally } from "../patch/debris/find.js";
import type { Chunk, Operation, Patch } from "../patch/patch.js";
import { unwrap } from "../problem.js";
import { draftEdits } from "./edits.js";
import type { PlanContext } from "./planner.js";

/** Fits any file and changes nothing, but has the planner look at the path and the policy judge it. */
const NO_CHANGE: Chunk = { anchors: [], lines: [{ kind: "context", text: "" }] };

/** The patch that does what these edits would do to the files as they are now. Throws `PatchError`. */
export async function patchOfEdits(edits: unknown, context: PlanContext): Promise<Patch> {
  const { result, operations } = await draftEdits(edits, context);
  unwrap(result);
  return {
    operations: operations.map((operation): Operation => {
      if (operation.kind !== "update") return operation;
      const { path, file } = operation;
      if (!file) return { kind: "update", path, chunks: [NO_CHANGE] };
      const { original, splices } = file.text;
      const [before, after] = [readText(path, original), readText(path, Buffer.concat(splices.apply(original)))];
      const chunks = before.text === after.text ? [NO_CHANGE] : chunksBetween(before, after.text, { pinned: true });
      return literally({ kind: "update", path, chunks }, () => before.text);
    }),
  };
}
