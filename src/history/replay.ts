// The changes of a recorded patch, made again from its inverse so that they can be shown.
import { fingerprint, sizeIn } from "../plan/content.js";
import type { Inverse, InversePath } from "../plan/inverse.js";
import { newModeOf } from "../plan/modes.js";
import { Overlay, type OverlayContext } from "../plan/overlay.js";
import { type Change, type Content, FileContent } from "../plan/plan.js";
import { Splices } from "../text/splice.js";

export interface Replay {
  readonly changes: readonly Change[];
  /** Paths that have changed since, and of which the record keeps too little to show. */
  readonly unknown: ReadonlySet<string>;
  /** Paths that have changed since, whose line numbers are counted in the file as it is now. */
  readonly approximate: ReadonlySet<string>;
}

/** With `backwards`, the changes that take the record back. For the record of an undo, those are the patch's own. */
export async function replay({ paths }: Inverse, context: OverlayContext, backwards: boolean): Promise<Replay> {
  const overlay = new Overlay(context);
  const [unknown, approximate] = [new Set<string>(), new Set<string>()];

  async function leftAt({ path, left, excerpts }: InversePath): Promise<Content | undefined> {
    if (left === fingerprint(undefined)) return undefined;
    if (left.startsWith("link:")) return { kind: "link", target: left.slice("link:".length) };
    const now = (await overlay.open(path, false).catch(() => undefined))?.original;
    if (fingerprint(now) === left) return now;
    const attributes = now?.kind === "file" ? now.attributes : undefined;
    if (!excerpts) {
      unknown.add(path);
      return { kind: "large", size: sizeIn(left), modifiedAt: 0, attributes: attributes ?? { mode: 0o644 } };
    }
    // Only the excerpts are shown. What lies between them is needed for its number of lines alone.
    const bytes = Buffer.alloc(sizeIn(left), " ");
    if (now?.kind === "file") now.bytes.copy(bytes);
    for (const { start, bytes: lines } of excerpts) {
      if (start > 0) approximate.add(path);
      bytes.fill("\n", Math.max(0, start - 1), start).set(lines, start);
    }
    return new FileContent([bytes], attributes);
  }

  const left = new Map<string, Content | undefined>();
  for (const step of paths) left.set(step.path, await leftAt(step));
  const restored = new Map<string, Content | undefined>();
  const carried: { from: string; to: string; splices: Splices }[] = [];
  for (const { path, restore } of paths) {
    if (restore?.kind !== "file") {
      restored.set(path, restore);
      continue;
    }
    const { base } = restore;
    const source = base === undefined ? new FileContent([]) : left.get(base);
    const splices = new Splices(restore.splices);
    const known = source?.kind === "file" ? source : undefined;
    restored.set(
      path,
      known ? new FileContent(splices.apply(known.bytes), restore.attributes ?? known.attributes) : source,
    );
    if (base === undefined) continue;
    if (splices.isEmpty) unknown.delete(base);
    if (backwards) carried.push({ from: base, to: path, splices });
    else carried.push({ from: path, to: base, splices: known ? splices.invert(known.bytes) : splices });
  }

  const [befores, afters] = backwards ? [left, restored] : [restored, left];
  const [arrivals, departures] = [
    new Map(carried.map((it) => [it.to, it])),
    new Map(carried.map((it) => [it.from, it.to])),
  ];
  const changes = paths.map(({ path, guarded }): Change => {
    const [before, arrival, destination] = [befores.get(path), arrivals.get(path), departures.get(path)];
    const after = afters.get(path);
    return {
      path,
      via: [],
      before,
      after,
      newMode: after && newModeOf(befores.get(arrival?.from ?? path), after),
      fate: before && (destination === undefined ? "deleted" : destination === path ? "kept" : "moved"),
      origin: arrival?.from,
      splices: arrival?.splices ?? Splices.NONE,
      shared: false,
      quotable: !guarded && context.mayQuote(path, []),
      byNumber: false,
    };
  });
  // The overlay knows of links and hard links too.
  const hidden = new Set([...overlay.opened].flatMap(({ path, quotable }) => (quotable ? [] : path)));
  return {
    changes: changes.map((it) => (hidden.has(it.path) ? { ...it, quotable: false } : it)),
    unknown,
    approximate,
  };
}
