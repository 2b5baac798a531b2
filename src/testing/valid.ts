import fc from "fast-check";
import type { Operation } from "../patch/patch.js";
import { printPatch } from "../patch/print.js";
import { editText, lineEdits, type TrueChunk } from "./edits.js";
import { filePaths, fileTexts, fileTrees, type Tree, type TreeOptions } from "./trees.js";

/** Applying `patch` to `before` should give `after`. */
export interface PatchCase {
  readonly before: Tree;
  readonly patch: string;
  readonly after: Tree;
}

/** An operation, and for an Update the text that its chunks were written against. */
export type TrueOperation =
  | Exclude<Operation, { kind: "update" }>
  | {
      readonly kind: "update";
      readonly path: string;
      readonly moveTo?: string;
      readonly chunks: readonly TrueChunk[];
      readonly text: string;
    };

export interface Scenario {
  readonly before: Tree;
  readonly operations: readonly TrueOperation[];
  readonly after: Tree;
}

export function scenarios(options: TreeOptions): fc.Arbitrary<Scenario> {
  const step = fc.record({
    kind: fc.constantFrom("update", "update", "update", "add", "delete", "move", "edit and move"),
    pick: fc.nat(20),
    fresh: filePaths(),
    content: fileTexts(options),
    edits: lineEdits(),
  });
  return fc
    .tuple(fileTrees(options), fc.array(step, { minLength: 1, maxLength: 4 }))
    .map(([before, steps]) => {
      const tree = new Map(Object.entries(before));
      const operations: TrueOperation[] = [];
      for (const { kind, pick, fresh, content, edits } of steps) {
        const [path, entry] = [...tree][pick % tree.size] ?? [];
        const isFree = !tree.has(fresh);
        if (kind === "add" || path === undefined || entry === undefined) {
          if (!isFree) continue;
          tree.set(fresh, content);
          operations.push({ kind: "add", path: fresh, content });
        } else if (kind === "delete") {
          tree.delete(path);
          operations.push({ kind: "delete", path });
        } else {
          const target = typeof entry === "string" ? path : entry.symlink;
          const text = tree.get(target);
          if (typeof text !== "string") continue;
          const { after, chunks } =
            kind === "move" && !options.plain ? { after: text, chunks: [] } : editText(text, edits);
          const moves = kind !== "update" && isFree && target === path;
          if (chunks.length === 0 && (!moves || options.plain)) continue;
          if (moves) tree.delete(path);
          tree.set(moves ? fresh : target, after);
          operations.push({ kind: "update", path, chunks, text, ...(moves ? { moveTo: fresh } : {}) });
        }
      }
      return { before, operations, after: Object.fromEntries(tree) };
    })
    .filter(({ operations }) => operations.length > 0);
}

/** Patches that any right engine applies. None needs approval, and each chunk fits in one place. */
export function validPatches(options: TreeOptions = {}): fc.Arbitrary<PatchCase> {
  return scenarios(options).map(({ before, operations, after }) => ({
    before,
    patch: printPatch({ operations }),
    after,
  }));
}
