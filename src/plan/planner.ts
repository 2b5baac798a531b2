import { basename, dirname, isAbsolute, resolve } from "node:path";
import { foldedName, shownPath } from "../fs/paths.js";
import type { FileReader } from "../fs/port.js";
import { pastLimit } from "../limits.js";
import type { AddFile, Operation, Patch, UpdateFile } from "../patch/patch.js";
import { type Landing, updateBytes } from "../place/update.js";
import { fail, failureOf, type Note, PatchError, type Problem, type Result, succeed } from "../problem.js";
import { type Codec, encodeExactly } from "../text/encoding.js";
import { oneOf } from "../text/words.js";
import { type Purpose, throughHardLinks } from "./hard-links.js";
import { NearNames } from "./near-names.js";
import { updateNotes } from "./notes.js";
import { Overlay, type OverlayContext, type Slot, type Version } from "./overlay.js";
import { type Content, FileContent, type Plan, type PlannedOperation } from "./plan.js";
import { checkSpelling } from "./spelling.js";

export interface PlanContext extends OverlayContext {
  /** The folder that relative paths count from. */
  readonly base: string;
  readonly strict: boolean;
  readonly codec: Codec | undefined;
  progress(stage: "plan", done: number, total: number): void;
}

/** A plan or a refusal, and the slots that it rests on. */
export interface Draft {
  readonly result: Result<Plan>;
  readonly looked: readonly Pick<Slot, "path" | "entry" | "quotable">[];
  /** Present if it rests on a guarded file: the same draft, made without reading that file. */
  readonly blind?: Draft;
}

/** Runs a patch's operations in order on an overlay, and reports every one that does not fit. */
export async function draftPatch(patch: Patch, context: PlanContext, reader: FileReader = context.fs): Promise<Draft> {
  const { operations } = patch;
  if (operations.length > context.limits.operations) {
    return { result: fail(pastLimit("the patch", "operations", context.limits)), looked: [] };
  }
  const planner = new Planner(context, reader);
  const planned: PlannedOperation[] = [];
  const problems: Problem[] = [];
  if (operations.length === 0) {
    problems.push({
      code: "empty-patch",
      message: "the patch has no operations",
      help: "add an Add, Update or Delete section",
    });
  }
  /** What a failed operation would have left is unknown, so later ones on its paths would only add noise. */
  const spoiled = new Set<string>();
  for (const [index, operation] of operations.entries()) {
    const paths =
      operation.kind === "update" && operation.moveTo ? [operation.path, operation.moveTo] : [operation.path];
    try {
      if (!paths.some((path) => spoiled.has(path))) planned.push(await planner.run(operation));
    } catch (error) {
      for (const problem of failureOf(error).problems) problems.push({ path: operation.path, ...problem });
      for (const path of paths) spoiled.add(path);
    }
    context.progress("plan", index + 1, operations.length);
  }
  const { overlay, notes } = planner;
  const result =
    problems.length > 0 ? { ok: false as const, problems } : succeed(overlay.toPlan({ operations: planned, notes }));
  return { result, looked: [...overlay.opened] };
}

const isSameText = (a: Content, b: Content): boolean => a.kind === "file" && b.kind === "file" && a.holds(b.bytes);

class Planner {
  readonly overlay: Overlay;
  readonly notes: Note[] = [];
  private readonly nearNames: NearNames;
  private readonly respelled = new Set<string>();

  constructor(
    private readonly context: PlanContext,
    reader: FileReader,
  ) {
    this.overlay = new Overlay(context, reader);
    this.nearNames = new NearNames(context.fs, context.cwd);
  }

  async run(operation: Operation): Promise<PlannedOperation> {
    const { kind, path } = operation;
    if (kind === "add") await this.add(operation);
    if (kind === "delete") this.overlay.set(await this.existing(path, "delete"), undefined);
    if (kind !== "update") return { kind, path };
    const { moveTo } = operation;
    if (operation.chunks.length === 0 && moveTo === undefined) {
      throw new PatchError({ code: "empty-patch", message: `the Update of ${path} has no chunks and no Move` });
    }
    const chunks = operation.chunks.length > 0 ? await this.update(operation) : [];
    if (moveTo === undefined) return { kind, path, chunks };
    await this.move(path, moveTo);
    return { kind, path, moveTo, chunks };
  }

  private async add({ path, content }: AddFile): Promise<void> {
    const { codec } = this.context;
    const slot = await this.open(path, "write");
    const bytes = codec ? encodeExactly(content, codec, path) : Buffer.from(content);
    const replaced = slot.current;
    if (replaced?.content.kind === "file" && replaced.content.holds(bytes)) return;
    if (replaced) this.requireWritable(slot, path);
    this.displace(slot, new FileContent([bytes]), path);
    await this.makeParents(slot);
    // A rewrite keeps the mode, so that a script stays executable and a secret stays private.
    const previous = replaced?.content ?? slot.original;
    const attributes = previous?.kind === "link" ? undefined : previous?.attributes;
    this.overlay.set(slot, { content: new FileContent([bytes], attributes), origin: replaced?.origin });
  }

  private async update(operation: UpdateFile): Promise<readonly Landing[]> {
    const { path, chunks, moveTo } = operation;
    const { limits, strict, codec } = this.context;
    const slot = await this.existing(path, moveTo === undefined ? "write" : "edit and move");
    const { content, origin, splices: earlier } = slot.current as Version;
    const mayQuote = [slot, origin ?? slot].every((it) => it.quotable);
    this.requireWritable(slot, path);
    if (this.context.blind && !mayQuote && content.kind === "large") {
      // The chunks are taken to fit, and to leave some other unread content.
      this.overlay.set(slot, { content: { ...content, size: content.size + 1 }, origin });
      return [];
    }
    if (content.kind !== "file") throw new PatchError(pastLimit(path, "fileBytes", limits));

    const { parts, splices, landings } = updateBytes(content.bytes, chunks, { path, strict, codec, mayQuote });
    this.overlay.set(slot, {
      content: new FileContent(parts, content.attributes),
      origin,
      splices: earlier?.length === 0 ? splices : undefined,
    });
    this.notes.push(...updateNotes(operation, landings));
    return landings;
  }

  private async move(from: string, to: string): Promise<void> {
    const source = await this.existing(from, "move");
    const version = source.current as Version;
    // Taken away first, so that "a" can move to "a/b".
    this.overlay.set(source, undefined);
    let destination = await this.open(to, "move");
    const [name, oldName] = [basename(to), basename(source.path)];
    if (destination === source && name !== oldName && foldedName(name) === foldedName(oldName)) {
      destination = this.overlay.respell(source, name);
    }
    if (version.content.kind === "link" && destination !== source) {
      const { target } = version.content;
      if (resolve(dirname(source.path), target) === destination.path) {
        throw new PatchError({
          code: "bad-path",
          message: `${from} is a link to ${to}, and cannot replace it`,
          help: `delete ${from} instead`,
        });
      }
      if (!isAbsolute(target) && dirname(source.path) !== dirname(destination.path)) {
        this.notes.push({
          code: "link-moved",
          path: to,
          message: `${to} is a link to ${target}, which now counts from its new folder`,
        });
      }
    }
    this.displace(destination, version.content, to);
    await this.makeParents(destination);
    // New text that repeats a file on disk leaves that file there, so that overwriting it later still asks.
    const there = destination.current;
    const repeats = !version.origin && there?.origin && isSameText(there.content, version.content);
    if (!repeats) this.overlay.set(destination, version);
  }

  /** Records that what `slot` holds is about to be lost to `incoming`, unless that loses nothing. */
  private displace({ current }: Slot, incoming: Content, path: string): void {
    if (!current) return;
    const { content, origin } = current;
    if ((content.kind === "file" && content.size === 0) || isSameText(content, incoming)) return;
    if (origin) origin.overwritten = true;
    else
      this.notes.push({
        code: "rewrite",
        path,
        message: `${path} is written twice in this patch; the last one counts`,
      });
  }

  private async open(spelled: string, purpose: Purpose): Promise<Slot> {
    const { fs, base } = this.context;
    const path = await checkSpelling(fs, base, spelled);
    if (path !== spelled && !this.respelled.has(spelled)) {
      this.respelled.add(spelled);
      this.notes.push({ code: "path-respelled", path: spelled, message: `${spelled} was read as ${path}` });
    }
    const slot = await this.overlay.open(resolve(base, path), purpose === "write" || purpose === "edit and move");
    if (slot.kind === "folder" || slot.kind === "special") {
      const what = slot.kind === "folder" ? "a folder" : "a device, pipe or socket";
      throw new PatchError({
        code: "not-a-file",
        message: `${spelled} is ${what}, not a file`,
        help: "name each file by itself",
      });
    }
    return throughHardLinks(this.overlay, slot, purpose);
  }

  private async existing(spelled: string, purpose: Purpose): Promise<Slot> {
    const slot = await this.open(spelled, purpose);
    if (slot.current) return slot;
    const { cwd, mayQuote } = this.context;
    const hinted = !slot.entry && mayQuote(slot.path, slot.via);
    const near = hinted ? (await this.nearNames.filesLike(slot.path)).map((path) => shownPath(cwd, path)) : [];
    const advice =
      purpose === "write"
        ? 'to create it, use "*** Add File:"'
        : "if it is already moved or gone, leave this section out";
    throw new PatchError({
      code: "file-not-found",
      message: `${spelled} ${slot.entry ? "was deleted or moved earlier in this patch" : "does not exist"}`,
      help: near.length > 0 ? `did you mean ${oneOf(near)}?` : advice,
    });
  }

  private requireWritable({ current }: Slot, spelled: string): void {
    if (current?.origin?.entry?.writable !== false) return;
    throw new PatchError({
      code: "no-permission",
      message: `no permission to write ${spelled}`,
      help: "it is read-only; ask its owner",
    });
  }

  private async makeParents(slot: Slot): Promise<void> {
    const [top] = await this.overlay.makeParents(slot);
    if (!top || !this.context.mayQuote(top.path, [])) return;
    const near = await this.nearNames.folderLike(top.path);
    if (!near) return;
    const [path, other] = [shownPath(this.context.cwd, top.path), shownPath(this.context.cwd, near)];
    this.notes.push({
      code: "similar-folder",
      path,
      message: `the new folder ${path}/ is nearly the name of ${other}/; is it a typo?`,
    });
  }
}
