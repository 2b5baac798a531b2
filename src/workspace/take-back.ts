import { type Direction, History } from "../history/history.js";
import { draftInverse, type Inverse } from "../plan/inverse.js";
import type { Note } from "../problem.js";
import type { Site } from "./context.js";
import type { Job } from "./job.js";

const WORDS = { undo: ["undid", "undone"], redo: ["redid", "redone"] } as const;

/** An undo or a redo of a recorded patch. Its own result is recorded in turn, unless `history` is false. */
export function takeBack(
  { fs, cwd, options }: Pick<Site, "fs" | "cwd" | "options">,
  direction: Direction,
  id: string,
  inverse: Inverse,
  notOwn?: true,
): Job {
  const history = new History(fs, cwd);
  const [did, done] = WORDS[direction];
  const note = (message: string): Note => ({ code: done, message });
  return {
    draft: (context) => draftInverse(inverse, context),
    notOwn,
    subject: () => ({ kind: direction, id, notOwn }),
    committed(plan) {
      const recorded = history.reverse(direction, id, options.history === false ? undefined : plan);
      const wayBack = direction === "undo" && recorded.historyId ? `; \`patchgate redo ${id}\` brings it back` : "";
      return { ...recorded, notes: [note(`${did} patch ${id}${wayBack}`), ...(recorded.notes ?? [])] };
    },
    needless() {
      history.reverse(direction, id, undefined);
      const next = `its record is used up, and another ${direction} goes on to the next`;
      return [note(`patch ${id} was already ${done}, so no file changed; ${next}`)];
    },
  };
}
