// A plan, as checkers see it.
import { MIB } from "../limits.js";
import type { Change, FileContent, Plan } from "../plan/plan.js";
import type { PlanContext } from "../plan/planner.js";
import { type Codec, textOf, withoutBom } from "../text/encoding.js";
import type { CheckedFile } from "./port.js";

export const MAX_CHECKED_BYTES = 8 * MIB;
export const TOO_LARGE = "it is over 8 MiB";

export function checkedFile(path: string, bytes: Buffer, codec?: Codec): CheckedFile {
  const text = textOf(bytes, codec);
  return { path, bytes, text: withoutBom(text) };
}

export class PlanFiles {
  /** By path. A file that the patch names but leaves as it is counts too, so that a retry hears of its errors. */
  readonly changes: ReadonlyMap<string, Change>;

  constructor(
    readonly plan: Plan,
    private readonly context: PlanContext,
  ) {
    this.changes = new Map([...plan.changes, ...plan.unchanged].map((change) => [change.path, change]));
  }

  /** The paths that hold a file once the plan is committed. */
  remaining(): string[] {
    return [...this.changes.values()].flatMap(({ path, after }) => (after && after.kind !== "link" ? [path] : []));
  }

  /** False where there is no file, or one too large to check. */
  has(path: string, stage: "before" | "after"): boolean {
    const content = this.changes.get(path)?.[stage];
    return content?.kind === "file" && content.size <= MAX_CHECKED_BYTES;
  }

  at(path: string, stage: "before" | "after"): CheckedFile | undefined {
    const content = this.changes.get(path)?.[stage] as FileContent;
    return this.has(path, stage) ? checkedFile(path, content.bytes, this.context.codec) : undefined;
  }

  /** Where the content of `path` was before the patch. */
  originOf(path: string): string {
    return this.changes.get(path)?.origin ?? path;
  }

  /** Whether a model may see what the patch leaves at `path`. A move does not make a secret public. */
  mayQuote(path: string): boolean {
    return [path, this.originOf(path)].every(
      (name) => this.changes.get(name)?.quotable ?? this.context.mayQuote(name, []),
    );
  }
}
