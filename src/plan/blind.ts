// Whether a patch fits a guarded file tells what that file holds: one patch can try thousands of guesses at a line of
// .env. So such a patch is drafted a second time with guarded files unread, and until a person has answered, a model
// sees only that draft. Nothing in it can depend on their content, whatever the planner learns to do.
import { succeed } from "../problem.js";
import { sha256 } from "../text/hash.js";
import { planId } from "./content.js";
import type { Draft, PlanContext } from "./planner.js";

/** `input` is what `draft` plans, as plain data. */
export async function withBlindDraft(
  draft: (context: PlanContext) => Promise<Draft>,
  context: PlanContext,
  input: unknown,
): Promise<Draft> {
  const real = await draft(context);
  if (guardedFiles(real).length === 0) return real;
  const blind = await draft({ ...context, blind: true, progress() {} });
  if (!blind.result.ok) return { ...real, blind };

  // A hash of the content would let guesses be tried offline. The files' identities and times stand for it, so that an
  // approval still lapses when one of them changes.
  const stamps = guardedFiles(blind).map(({ id, size, changedAt, modifiedAt }) => [id, size, changedAt, modifiedAt]);
  const named = [planId(blind.result.value), stamps, input];
  const id = sha256(JSON.stringify(named, (key, value) => (key === "patchLine" ? undefined : value))).slice(0, 20);
  const withId = (it: Draft): Draft => (it.result.ok ? { ...it, result: succeed({ ...it.result.value, id }) } : it);
  return { ...withId(real), blind: withId(blind) };
}

const guardedFiles = ({ looked }: Draft) =>
  looked.flatMap(({ entry, quotable }) => (entry?.kind === "file" && !quotable ? [entry] : []));
