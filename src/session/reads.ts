import { shownPath } from "../fs/paths.js";
import { fingerprint } from "../plan/content.js";
import type { Content, Plan } from "../plan/plan.js";
import { settingsOf } from "../policy/assess.js";
import type { Problem } from "../problem.js";
import type { Context } from "../workspace/context.js";

/** What the agent knows each file to hold, by hash: what it has read, and what its own patches made of that. */
export class Reads {
  private readonly known = new Map<string, string>();

  record(path: string, content: Content | undefined): void {
    this.known.set(path, fingerprint(content));
  }

  /** An edit carries its own evidence, its context. Dropping a whole file or trusting a line number needs a current read. */
  problems({ cwd, changes }: Plan, { ruleset }: Context): Problem[] {
    const strict = settingsOf(ruleset).level === "strict";
    return changes.flatMap(({ path: canonical, before, fate, byNumber }): Problem[] => {
      const known = this.known.get(canonical);
      const matters = strict || (known !== undefined && (fate === "deleted" || fate === "overwritten" || byNumber));
      if (before?.kind !== "file" || !matters || known === fingerprint(before)) return [];
      const path = shownPath(cwd, canonical);
      const message =
        known === undefined
          ? `${path} has not been read, and the level is strict`
          : `${path} has changed since it was read`;
      return [{ code: "stale-read", path, message, help: "read it, then send the patch again" }];
    });
  }

  follow({ changes }: Plan): void {
    const byPath = new Map(changes.map((change) => [change.path, change]));
    const next = changes.map(({ path, after, origin }): [string, string | undefined] => {
      const source = origin === undefined ? undefined : byPath.get(origin);
      if (!source || source.fate === "overwritten") return [path, after && fingerprint(after)];
      // An edit to a file that the agent had not seen, or not lately, does not make the rest of it known.
      const known = this.known.get(source.path);
      return [path, known !== undefined && known === fingerprint(source.before) ? fingerprint(after) : known];
    });
    for (const [path, known] of next) {
      if (known === undefined) this.known.delete(path);
      else this.known.set(path, known);
    }
  }
}
