import { isInside, shownPath } from "../fs/paths.js";
import type { FilePair } from "../report/file-diff.js";
import { Splices } from "../text/splice.js";
import { type Change, type Content, FileContent, type Plan, sameContent } from "./plan.js";

/** What a path holds now. */
interface Latest {
  readonly content: Content | undefined;
  /** The path at which it began the session, if it was there then. */
  readonly began?: string | undefined;
  /** From the bytes that it began with. */
  readonly splices?: Splices;
}

/** Each path as it was before the first plan that changed it, and the changes since, composed. A file is kept once. */
export class NetChanges {
  private readonly first = new Map<string, Content | undefined>();
  private readonly latest = new Map<string, Latest>();
  private cwd = "";

  follow({ cwd, changes }: Plan): void {
    this.cwd = cwd;
    for (const { path, before } of changes) {
      if (this.first.has(path)) continue;
      this.first.set(path, before);
      this.latest.set(path, { content: before, began: before && path, splices: Splices.NONE });
    }
    const byPath = new Map(changes.map((change) => [change.path, change]));
    const next = changes.map((it) => [it.path, this.after(it, byPath.get(it.origin ?? ""))] as const);
    for (const [path, latest] of next) this.latest.set(path, latest);
  }

  /** The files that differ, inside the workspace: git can name no others. */
  pairs(): FilePair[] {
    const { cwd, first } = this;
    const inside = new Map(
      [...this.latest].filter(([path]) => isInside(cwd, path)).sort(([a], [b]) => (a < b ? -1 : 1)),
    );
    const renames = new Map<string, string>();
    for (const [path, { began = path }] of inside)
      if (!first.get(path) && began !== path && inside.has(began) && !inside.get(began)?.content)
        renames.set(path, began);
    const sources = new Set(renames.values());
    return [...inside].flatMap(([path, { content: after, began, splices }]): FilePair[] => {
      const from = renames.get(path) ?? path;
      const before = first.get(from);
      if (sources.has(path) || (from === path && sameForGit(before, after))) return [];
      const paths = { oldPath: shownPath(cwd, from), newPath: shownPath(cwd, path) };
      return [{ ...paths, before, after, splices: began === from ? splices : undefined }];
    });
  }

  private after({ after, splices: own }: Change, source: Change | undefined): Latest {
    const { content: known, began, splices: earlier } = this.latest.get(source?.path ?? "") ?? {};
    const [original, found] = [this.first.get(began ?? ""), source?.before];
    if (
      !earlier ||
      original?.kind !== "file" ||
      known?.kind !== "file" ||
      found?.kind !== "file" ||
      after?.kind !== "file"
    )
      return { content: after, began };
    const byOthers = known.holds(found.bytes) ? Splices.NONE : Splices.between(known.bytes, found.bytes);
    const splices = earlier.compose(byOthers.compose(own).detached());
    return { content: new FileContent(splices.apply(original.bytes), after.attributes), began, splices };
  }
}

function sameForGit(a: Content | undefined, b: Content | undefined): boolean {
  if (a?.kind !== "file" || b?.kind !== "file") return sameContent(a, b);
  return (((a.attributes?.mode ?? 0) ^ (b.attributes?.mode ?? 0)) & 0o100) === 0 && b.holds(a.bytes);
}
