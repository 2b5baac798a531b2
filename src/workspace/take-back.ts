import { type Direction, History } from "../history/history.js";
import { draftInverse, type Inverse } from "../plan/inverse.js";
import type { Site } from "./context.js";
import type { Job } from "./job.js";

/** An undo or a redo of a recorded patch. Its own result is recorded in turn, unless `history` is false. */
export function takeBack(
  { fs, cwd, options }: Pick<Site, "fs" | "cwd" | "options">,
  direction: Direction,
  id: string,
  inverse: Inverse,
): Job {
  const history = new History(fs, cwd);
  return {
    draft: (context) => draftInverse(inverse, context),
    subject: () => ({ kind: direction, id }),
    committed: (plan) => history.reverse(direction, id, options.history === false ? undefined : plan),
    needless: () => history.reverse(direction, id, undefined),
  };
}
