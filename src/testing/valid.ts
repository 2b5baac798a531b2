import * as fc from "fast-check";
import { literally } from "../patch/debris/find.js";
import type { FileProperties, Operation, UpdateFile } from "../patch/patch.js";
import { printPatch } from "../patch/print.js";
import { editText, type LineEdit, lineEdits, type TrueChunk } from "./edits.js";
import { filePaths, fileTexts, fileTrees, type Tree, type TreeOptions } from "./trees.js";

/** Applying `patch` to `before` should give `after`. */
export interface PatchCase {
  readonly before: Tree;
  readonly patch: string;
  readonly after: Tree;
  /** The files of `after` that are executable. None of `before` is. */
  readonly executable: readonly string[];
}

/** An operation, and for an Update the text that its chunks were written against. */
export type TrueOperation =
  | Exclude<Operation, { kind: "update" }>
  | (Omit<UpdateFile, "chunks"> & { readonly chunks: readonly TrueChunk[]; readonly text: string });

export interface Scenario extends Omit<PatchCase, "patch"> {
  readonly operations: readonly TrueOperation[];
}

interface Step {
  readonly kind: (typeof CODEX_STEPS)[number] | (typeof OWN_STEPS)[number];
  readonly pick: number;
  readonly fresh: string;
  readonly content: string;
  readonly edits: readonly LineEdit[];
  readonly executable: boolean | undefined;
}

const CODEX_STEPS = ["update", "update", "update", "add", "delete", "edit and move"] as const;
const OWN_STEPS = ["move", "mode", "delete folder", "move folder"] as const;

/** A tree, and the operations that have changed it. A step that does not fit the tree is skipped. */
class Story {
  readonly operations: TrueOperation[] = [];
  readonly executable = new Set<string>();

  constructor(readonly tree: Map<string, Tree[string]>) {}

  take(step: Step): void {
    const { kind, pick, fresh, content, executable } = step;
    const path = [...this.tree.keys()][pick % this.tree.size];
    if (kind === "add" || path === undefined) {
      if (this.tree.has(fresh)) return;
      this.tree.set(fresh, content);
      this.operations.push({ kind: "add", path: fresh, content, ...this.setMode(fresh, executable) });
    } else if (kind === "delete") {
      this.move(path, undefined);
      this.operations.push({ kind: "delete", path });
    } else if (kind === "delete folder" || kind === "move folder") this.changeFolder(path, step);
    else this.update(path, step);
  }

  private update(path: string, { kind, fresh, edits, executable }: Step): void {
    const entry = this.tree.get(path);
    const target = typeof entry === "object" ? entry.symlink : path;
    const text = this.tree.get(target);
    if (typeof text !== "string") return;
    const { after, chunks } = kind === "move" || kind === "mode" ? { after: text, chunks: [] } : editText(text, edits);
    const moves = kind.endsWith("move") && !this.tree.has(fresh) && target === path;
    if (chunks.length === 0 && kind !== "mode" && !(kind === "move" && moves)) return;
    this.tree.set(target, after);
    const mode = this.setMode(target, kind === "mode" ? !this.executable.has(target) : executable);
    if (moves) this.move(path, fresh);
    this.operations.push({ kind: "update", path, chunks, text, ...(moves ? { moveTo: fresh } : {}), ...mode });
  }

  private changeFolder(file: string, { kind, fresh, pick }: Step): void {
    const folder = file.slice(0, (pick % 2 ? file.indexOf("/") : file.lastIndexOf("/")) + 1);
    const moveTo = kind === "move folder" ? `${fresh.slice(0, fresh.lastIndexOf("/") + 1)}moved/` : undefined;
    const paths = [...this.tree.keys()];
    if (folder === "" || (moveTo && paths.some((path) => path.startsWith(moveTo)))) return;
    for (const path of paths)
      if (path.startsWith(folder)) this.move(path, moveTo && moveTo + path.slice(folder.length));
    this.operations.push(
      moveTo ? { kind: "update", path: folder, moveTo, chunks: [], text: "" } : { kind: "delete", path: folder },
    );
  }

  private move(from: string, to: string | undefined): void {
    const entry = this.tree.get(from) as Tree[string];
    this.tree.delete(from);
    if (this.executable.delete(from) && to) this.executable.add(to);
    if (to) this.tree.set(to, entry);
  }

  private setMode(path: string, executable: boolean | undefined): FileProperties {
    if (executable === undefined) return {};
    this.executable[executable ? "add" : "delete"](path);
    return { executable };
  }
}

export function scenarios(options: TreeOptions): fc.Arbitrary<Scenario> {
  const step = fc.record({
    kind: fc.constantFrom(...CODEX_STEPS, ...(options.plain ? [] : OWN_STEPS)),
    pick: fc.nat(20),
    fresh: filePaths(),
    content: fileTexts(options),
    edits: lineEdits(),
    executable: fc.constantFrom(undefined, ...(options.plain ? [] : [undefined, undefined, true, false])),
  });
  return fc
    .tuple(fileTrees(options), fc.array(step, { minLength: 1, maxLength: 4 }))
    .map(([before, steps]) => {
      const story = new Story(new Map(Object.entries(before)));
      for (const it of steps) story.take(it);
      // The content has lines such as "*** End Patch", which only "\ As written" lets through.
      const operations = story.operations.map((it) => literally(it, () => ""));
      return { before, operations, after: Object.fromEntries(story.tree), executable: [...story.executable].sort() };
    })
    .filter(
      ({ operations }) => operations.length > 0 && !(options.plain && operations.some((it) => "asWritten" in it)),
    );
}

/** Patches that any right engine applies. None needs approval, and each chunk fits in one place. */
export function validPatches(options: TreeOptions = {}): fc.Arbitrary<PatchCase> {
  return scenarios(options).map(({ operations, ...trees }) => ({ ...trees, patch: printPatch({ operations }) }));
}
