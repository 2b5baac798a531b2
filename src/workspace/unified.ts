import { isInside, shownPath } from "../fs/paths.js";
import { pastLimit } from "../limits.js";
import type { Patch } from "../patch/patch.js";
import { NetChanges } from "../plan/net-changes.js";
import type { Change } from "../plan/plan.js";
import { failureOf, PatchError, type Problem, type Result, succeed, unwrap } from "../problem.js";
import { APPLY_OPTIONS, statedOptions } from "./check-options.js";
import { type Context, openContext } from "./context.js";
import { draftOf, type PatchInput } from "./job.js";
import type { WorkspaceOptions } from "./options.js";

export interface DiffOptions extends WorkspaceOptions {
  /** How many leading folders to drop from each path, as in `patch -p`. By default the diff's two names tell. */
  readonly strip?: number | undefined;
}

/** A unified or git diff as a patch. Whatever a patch cannot express is refused by name. The files need not be there. */
export async function fromUnifiedDiff(diff: string | Uint8Array, options: DiffOptions = {}): Promise<Result<Patch>> {
  try {
    const { strip, ...rest } = statedOptions(options, { ...APPLY_OPTIONS, strip: "number" });
    const context = await openContext(rest);
    const { convertDiff } = await import("./diff-input.js");
    return succeed(await convertDiff(diff, context, strip));
  } catch (error) {
    return failureOf(error);
  }
}

/** What a patch would do to the workspace, as a diff that `git apply` takes. It writes nothing. */
export async function toUnifiedDiff(patch: PatchInput, options: WorkspaceOptions = {}): Promise<Result<string>> {
  try {
    const context = await openContext(options);
    const draft = await draftOf(patch)(context);
    const plan = unwrap((draft.blind ?? draft).result);
    // An empty diff would confirm a guess at a guarded file's content, so unchanged files count too.
    const problems = [...plan.changes, ...plan.unchanged].flatMap((change) => objection(change, context) ?? []);
    if (problems.length > 0) throw new PatchError(problems);
    const net = new NetChanges();
    net.follow(plan);
    const { gitDiff } = await import("../report/git-diff.js");
    const diff = net.pairs().map(gitDiff).join("");
    // Without git's id for an empty file, a diff that ends by creating one looks cut off.
    return succeed(diff.endsWith("\nnew file mode 100644\n") ? `${diff}index 0000000..e69de29\n` : diff);
  } catch (error) {
    return failureOf(error);
  }
}

function objection(change: Change, { cwd, limits }: Context): Problem | undefined {
  const path = shownPath(cwd, change.path);
  const help = "leave this file out, or apply the patch itself";
  if (!isInside(cwd, change.path))
    return { code: "inexpressible", path, message: `a diff cannot name ${path}, which is outside the workspace`, help };
  if (change.before && !change.quotable)
    return { code: "needs-approval", path, message: `${path} needs approval, so no diff may show its content`, help };
  if (change.before?.kind === "large" && change.fate !== "moved") return pastLimit(path, "fileBytes", limits);
  return undefined;
}
