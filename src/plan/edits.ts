import { checkEdits } from "../convert/check-edits.js";
import type { Edit } from "../convert/edit.js";
import { parseBlocks } from "../convert/search-replace.js";
import type { FileReader } from "../fs/port.js";
import { pastLimit } from "../limits.js";
import type { Patch } from "../patch/patch.js";
import { attempt, PatchError, succeed } from "../problem.js";
import { Builder, inWordsOfEdits, type Step } from "./edit-builder.js";
import type { Change } from "./plan.js";
import { type Draft, draftPatch, type PlanContext } from "./planner.js";

/** Builds the patch for these edits from the files as they are now, and drafts it against the same bytes. */
export async function draftEdits(edits: unknown, outer: PlanContext): Promise<Draft & { readonly patch: Patch }> {
  const steps = stepsOf(checkEdits(edits, outer.limits));
  if (steps.length > outer.limits.operations)
    throw new PatchError(pastLimit("the list of edits", "operations", outer.limits));
  if (steps.length === 0) throw new PatchError({ code: "empty-patch", message: "the list of edits is empty" });
  const reader = snapshotOf(outer.fs);
  const builder = new Builder(outer, reader);
  for (const { step, label } of steps) await builder.take(step, label);
  const patch = builder.finish();

  const draft = patch.operations.length > 0 ? await draftPatch(patch, outer, reader) : undefined;
  const looked = [...builder.overlay.opened];
  if (draft?.result.ok && builder.problems.length === 0) {
    const plan = draft.result.value;
    const changes = plan.changes.map((it): Change => (builder.byNumber.has(it.path) ? { ...it, byNumber: true } : it));
    return { result: succeed({ ...plan, changes }), looked, patch };
  }
  const planned = draft?.result.ok === false ? draft.result.problems : [];
  const problems = [...builder.problems, ...planned.map(inWordsOfEdits)];
  return { result: { ok: false, problems }, looked, patch };
}

function stepsOf(edits: readonly Edit[]): { step: Step; label: string }[] {
  return edits.flatMap((edit, index): { step: Step; label: string }[] => {
    const label = `edit ${index + 1}`;
    if (edit.kind !== "search_replace") return [{ step: edit, label }];
    const blocks = attempt(() => parseBlocks(edit));
    if (!blocks.ok) throw new PatchError(blocks.problems.map((it) => ({ ...it, message: `${label}: ${it.message}` })));
    return blocks.value.map((step, at) => ({ step, label: `${label}, block ${at + 1}` }));
  });
}

/** Answers each question once, so that another writer cannot come between building a patch and planning it. */
function snapshotOf(fs: FileReader): FileReader {
  function once<T>(ask: (path: string) => T): (path: string) => T {
    const answers = new Map<string, T>();
    return (path) => {
      if (!answers.has(path)) answers.set(path, ask.call(fs, path));
      return answers.get(path) as T;
    };
  }
  return { stat: once(fs.stat), read: once(fs.read), readLink: once(fs.readLink), list: once(fs.list) };
}
