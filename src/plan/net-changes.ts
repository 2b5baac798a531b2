import { isInside, shownPath } from "../fs/paths.js";
import type { FilePair } from "../report/file-diff.js";
import { type Content, type Plan, sameContent } from "./plan.js";

interface Trail {
  readonly first: Content | undefined;
  last: Content | undefined;
  /** The path at which `last` began the session, if it was there then. */
  began: string | undefined;
}

/** Each path as it was before the session's first patch to it, and as the latest one left it. */
export class NetChanges {
  private readonly trails = new Map<string, Trail>();
  private cwd = "";

  follow({ cwd, changes }: Plan): void {
    this.cwd = cwd;
    for (const { path, before } of changes) {
      if (!this.trails.has(path)) this.trails.set(path, { first: before, last: before, began: before && path });
    }
    const began = changes.map(({ origin }) => (origin === undefined ? undefined : this.trails.get(origin)?.began));
    changes.forEach(({ path, after }, index) => {
      Object.assign(this.trails.get(path) as Trail, { last: after, began: began[index] });
    });
  }

  /** The files that differ, inside the workspace: git can name no others. */
  pairs(): FilePair[] {
    const inside = new Map(
      [...this.trails].filter(([path]) => isInside(this.cwd, path)).sort(([a], [b]) => (a < b ? -1 : 1)),
    );
    const renames = new Map<string, string>();
    for (const [path, { first, began }] of inside) {
      const source = began === undefined ? undefined : inside.get(began);
      if (!first && source && !source.last) renames.set(path, began as string);
    }
    const sources = new Set(renames.values());
    return [...inside].flatMap(([path, { last }]): FilePair[] => {
      const from = renames.get(path) ?? path;
      const before = inside.get(from)?.first;
      if (sources.has(path) || (from === path && sameForGit(before, last))) return [];
      return [{ oldPath: shownPath(this.cwd, from), newPath: shownPath(this.cwd, path), before, after: last }];
    });
  }
}

function sameForGit(a: Content | undefined, b: Content | undefined): boolean {
  if (a?.kind !== "file" || b?.kind !== "file") return sameContent(a, b);
  return (((a.attributes?.mode ?? 0) ^ (b.attributes?.mode ?? 0)) & 0o100) === 0 && a.bytes.equals(b.bytes);
}
