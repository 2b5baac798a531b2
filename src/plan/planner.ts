import { basename, dirname, isAbsolute, resolve } from "node:path";
import { foldedName, shownPath } from "../fs/paths.js";
import { pastLimit } from "../limits.js";
import { IN_A_PATCH, refuseDebris } from "../patch/debris/find.js";
import { KnownLines } from "../patch/debris/passage.js";
import type { AddFile, Operation, Patch, UpdateFile } from "../patch/patch.js";
import type { Landing } from "../place/update.js";
import { attempt, fail, failureOf, type Note, PatchError, type Problem, type Result, succeed } from "../problem.js";
import { type Codec, encodeExactly, textOf } from "../text/encoding.js";
import { Splices } from "../text/splice.js";
import { oneOf } from "../text/words.js";
import { deleteFolder, moveFolder, namesFolder } from "./folders.js";
import { type Purpose, throughHardLinks } from "./hard-links.js";
import { hasExecutableBits, isExecutable, withExecutable } from "./modes.js";
import { NearNames } from "./near-names.js";
import { misplacedFolder } from "./new-folders.js";
import { updateNotes } from "./notes.js";
import { OpenFile, type Sought } from "./open-file.js";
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
  readonly looked: readonly Pick<Slot, "path" | "entry" | "quotable" | "original">[];
  /** Present if it rests on a guarded file: the same draft, made without reading that file. */
  readonly blind?: Draft;
}

/** Runs a patch's operations in order on an overlay, and reports every one that does not fit. */
export async function draftPatch({ operations }: Patch, context: PlanContext): Promise<Draft> {
  if (operations.length > context.limits.operations)
    return { result: fail(pastLimit("the patch", "operations", context.limits)), looked: [] };
  if (operations.length === 0) {
    const help = "add an Add, Update or Delete section";
    return { result: fail({ code: "empty-patch", message: "the patch has no operations", help }), looked: [] };
  }
  const planner = new Planner(context, {
    howToCreate: 'to create it, use "*** Add File:"',
    howToInsist: IN_A_PATCH,
    soughtIn: (path) => operations.flatMap((it) => (it.kind === "update" && it.path === path ? it.chunks : [])),
  });
  await planner.preload(operations.flatMap(pathsOf));
  const planned: PlannedOperation[] = [];
  for (const [index, operation] of operations.entries()) {
    await planner.attempt(pathsOf(operation), async () => planned.push(await planner.run(operation)));
    context.progress("plan", index + 1, operations.length);
  }
  return planner.finish(planned);
}

const pathsOf = (operation: Operation): [string, ...string[]] =>
  operation.kind === "update" && operation.moveTo ? [operation.path, operation.moveTo] : [operation.path];

const isSameText = (a: Content, b: Content): boolean => a.kind === "file" && b.kind === "file" && a.holds(b.bytes);

const mayQuote = (slot: Slot): boolean => [slot, slot.current?.origin ?? slot].every(({ quotable }) => quotable);

const SOME_CHANGE = new Splices([{ start: 0, end: 0, bytes: Buffer.from("\n") }]);

/** What differs between planning a patch and planning edits. */
interface Input {
  /** The advice for a file that is not there. */
  readonly howToCreate: string;
  /** How to say that text or a path which looks like a slip is meant. */
  readonly howToInsist: string;
  /** All that the input looks for in a file, so that one pass can find it. */
  soughtIn(path: string): Sought;
}

/** The rules for paths and files that patches and edits share. Call `attempt` for each step, and then `finish`. */
export class Planner {
  readonly overlay: Overlay;
  readonly notes: Note[] = [];
  private readonly problems: Problem[] = [];
  /** What a failed step would have left is unknown, so later ones on its paths would only add noise. */
  private readonly spoiled = new Set<string>();
  /** The overlay learns of their changes when they are closed. */
  private readonly openFiles = new Map<Slot, OpenFile>();
  private readonly nearNames: NearNames;
  private readonly respelled = new Set<string>();

  constructor(
    readonly context: PlanContext,
    private readonly input: Input,
  ) {
    this.overlay = new Overlay(context);
    this.nearNames = new NearNames(context.fs, context.cwd);
  }

  /** Lets a remote storage fetch all the files in one round trip. */
  async preload(paths: readonly string[]): Promise<void> {
    const { survey, base, fs } = this.context;
    if (fs.preload) await survey.preload(paths.map((path) => resolve(base, path)));
  }

  /** Runs one step on these paths, and keeps its problems for `finish`. */
  async attempt(paths: readonly [string, ...string[]], step: () => Promise<unknown>, label?: string): Promise<void> {
    try {
      if (!paths.some((path) => this.spoiled.has(path))) await step();
    } catch (error) {
      for (const { message, ...problem } of failureOf(error).problems)
        this.problems.push({ path: paths[0], ...problem, message: label ? `${label}: ${message}` : message });
      for (const path of paths) this.spoiled.add(path);
    }
  }

  finish(operations: readonly PlannedOperation[]): Draft {
    const { overlay, notes, problems } = this;
    for (const slot of this.openFiles.keys()) {
      const closed = attempt(() => this.close(slot));
      if (!closed.ok) problems.push(...closed.problems);
    }
    for (const folder of overlay.closedFolders()) {
      const path = shownPath(overlay.cwd, folder);
      const message = `no permission to add or remove files in the folder ${path}`;
      problems.push({ code: "no-permission", path, message, help: "it is read-only; ask its owner" });
    }
    const looked = [...overlay.opened];
    if (problems.length > 0) return { result: { ok: false, problems }, looked };
    return { result: succeed(overlay.toPlan({ operations, notes })), looked };
  }

  async run(operation: Operation): Promise<PlannedOperation> {
    const { kind, path } = operation;
    if (kind === "add") await this.add(operation);
    if (kind === "delete" && namesFolder(path)) await deleteFolder(this, path);
    else if (kind === "delete") this.overlay.set(await this.existing(path, "delete"), undefined);
    if (kind !== "update") return { kind, path };

    const { moveTo, executable } = operation;
    const changesFile = operation.chunks.length > 0 || executable !== undefined;
    if (!changesFile && moveTo === undefined)
      throw new PatchError({ code: "empty-patch", message: `the Update of ${path} has no chunks, Move or Mode` });
    let chunks: readonly Landing[] = [];
    if (namesFolder(path)) await moveFolder(this, operation);
    else {
      const slot = changesFile && (await this.existing(path, moveTo === undefined ? "write" : "edit and move"));
      if (slot && operation.chunks.length > 0) chunks = this.update(slot, operation);
      if (slot && executable !== undefined) this.setExecutable(slot, executable, path);
      this.notes.push(...updateNotes(operation, chunks));
      if (moveTo !== undefined) await this.move(path, moveTo, operation.asWritten);
    }
    return { kind, path, ...(moveTo === undefined ? {} : { moveTo }), chunks };
  }

  /** `subject` is what messages call the chunk, if not "chunk 1". */
  update(slot: Slot, operation: UpdateFile, subject?: string): readonly Landing[] {
    const { path, chunks } = operation;
    const file = this.edit(slot, path);
    if (!file) return [];
    refuseDebris(operation, file.known, this.input.howToInsist);
    return file.update(chunks, { path, subject, strict: this.context.strict, mayQuote: mayQuote(slot) });
  }

  /**
   * The text of a file that exists. It stays open for the next section or edit.
   * Undefined for a guarded file in a blind draft: the change is then taken to fit, and to leave other unread content.
   */
  edit(slot: Slot, path: string): OpenFile | undefined {
    const open = this.openFiles.get(slot);
    if (open) return open;
    const { limits, codec, blind } = this.context;
    const version = slot.current as Version;
    this.requireWritable(slot, path);
    if (blind && !mayQuote(slot) && version.content.kind === "large") {
      const content = { ...version.content, size: version.content.size + 1 };
      this.overlay.set(slot, { content, origin: version.origin, splices: SOME_CHANGE });
      return undefined;
    }
    if (version.content.kind !== "file") throw new PatchError(pastLimit(path, "fileBytes", limits));
    const file = new OpenFile(path, version, version.content, codec, () => this.input.soughtIn(path));
    this.openFiles.set(slot, file);
    return file;
  }

  private close(slot: Slot): void {
    const file = this.openFiles.get(slot);
    this.openFiles.delete(slot);
    if (file) this.overlay.set(slot, file.close());
  }

  private setExecutable(slot: Slot, executable: boolean, path: string): void {
    if (this.context.fs.filesOnly) {
      const message = `the mode of ${path} cannot be set: this storage holds only the content of files`;
      throw new PatchError({ code: "inexpressible", message, help: "leave the Mode out" });
    }
    this.close(slot);
    const version = slot.current as Version;
    if (hasExecutableBits(this.context.storage))
      this.overlay.set(slot, { ...version, content: withExecutable(version.content, executable) });
    else if (executable)
      this.notes.push({
        code: "not-executable",
        path,
        message: `the Mode of ${path} was not set: this storage keeps none`,
      });
  }

  private async add(operation: AddFile): Promise<void> {
    const { path, content, executable } = operation;
    const slot = await this.open(path, "write");
    this.close(slot);
    await this.write(slot, operation);
    if (executable !== undefined) this.setExecutable(slot, executable, path);
    else if (
      !slot.entry &&
      /^#! ?\//.test(content) &&
      !isExecutable(slot.current?.content) &&
      hasExecutableBits(this.context.storage)
    ) {
      const message = `${path} starts with "#!" but is not executable; if it should be, send an Update with "*** Mode: 755"`;
      this.notes.push({ code: "not-executable", path, message });
    }
  }

  private async write(slot: Slot, operation: AddFile): Promise<void> {
    const { path, content, asWritten } = operation;
    const { codec } = this.context;
    const bytes = codec ? encodeExactly(content, codec, path) : Buffer.from(content);
    const replaced = slot.current;
    if (replaced?.content.kind === "file" && replaced.content.holds(bytes)) return;
    if (replaced) this.requireWritable(slot, path);
    const previous = replaced?.content ?? slot.original;
    const known = new KnownLines(() => (previous?.kind === "file" ? textOf(previous.bytes, codec) : ""));
    refuseDebris(operation, known, this.input.howToInsist);
    this.displace(slot, new FileContent([bytes]), path);
    await this.checkNewFolders(await this.overlay.makeParents(slot), slot, asWritten);
    // A rewrite keeps the mode, so that a script stays executable and a secret stays private.
    let attributes = previous?.kind === "link" ? undefined : previous?.attributes;
    const origin = replaced?.origin;
    // Such a rewrite may become a new file, and the plan could not tell whose ACL goes with its mode.
    if (attributes && (!replaced || previous?.kind === "large"))
      attributes = { ...attributes, extended: this.overlay.attributesOf(origin ?? slot)?.extended };
    const end = origin?.entry?.size ?? 0;
    const splices =
      origin?.original?.kind === "file"
        ? Splices.between(origin.original.bytes, bytes)
        : new Splices(origin ? [{ start: 0, end, bytes }] : []);
    this.overlay.set(slot, { content: new FileContent([bytes], attributes), origin, splices });
  }

  private async move(from: string, to: string, asWritten?: boolean): Promise<void> {
    const source = await this.existing(from, "move");
    const version = source.current as Version;
    // Taken away first, so that "a" can move to "a/b".
    this.overlay.set(source, undefined);
    let destination = await this.open(to, "move");
    const [name, oldName] = [basename(to), basename(source.path)];
    if (destination === source && name !== oldName && foldedName(name) === foldedName(oldName)) {
      destination = this.overlay.respell(source, name);
    }
    const [oldFolder, newFolder] = [dirname(from), dirname(to)];
    if (
      dirname(destination.path) === dirname(source.path) &&
      foldedName(name) === foldedName(oldName) &&
      oldFolder !== newFolder &&
      foldedName(oldFolder) === foldedName(newFolder)
    ) {
      throw new PatchError({
        code: "bad-path",
        message: `${oldFolder} and ${newFolder} are one folder on this file system, so ${from} cannot move between them`,
        help: `to rename the folder, write "*** Update File: ${oldFolder}/" and "*** Move to: ${newFolder}/"`,
      });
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
    await this.putMoved(version, destination, to, asWritten);
  }

  async putMoved(version: Version, destination: Slot, spelled: string, asWritten?: boolean): Promise<void> {
    this.displace(destination, version.content, spelled);
    await this.checkNewFolders(await this.overlay.makeParents(destination), destination, asWritten);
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

  /** The absolute path for what a patch spelled. Its links are not yet followed. */
  async locate(spelled: string): Promise<string> {
    const { fs, base } = this.context;
    const path = await checkSpelling(fs, base, spelled);
    if (path !== spelled && !this.respelled.has(spelled)) {
      this.respelled.add(spelled);
      this.notes.push({ code: "path-respelled", path: spelled, message: `${spelled} was read as ${path}` });
    }
    return resolve(base, path);
  }

  /** The slot of the file that a path names. Unless it is opened to write, it holds all the edits so far. */
  async open(spelled: string, purpose: Purpose): Promise<Slot> {
    if (namesFolder(spelled))
      throw new PatchError({ code: "bad-path", message: `${spelled} names a folder`, help: "name the file itself" });
    return this.openAt(await this.locate(spelled), purpose, spelled);
  }

  async openAt(path: string, purpose: Purpose, spelled = shownPath(this.context.cwd, path)): Promise<Slot> {
    const slot = await this.overlay.open(path, purpose === "write" || purpose === "edit and move");
    if (slot.kind === "folder" || slot.kind === "special") {
      const [what, help] =
        slot.kind === "folder"
          ? ["a folder", "name a file in it; to delete or move all of a folder, end its path in a slash"]
          : ["a device, pipe or socket", "change it by other means"];
      throw new PatchError({ code: "not-a-file", message: `${spelled} is ${what}, not a file`, help });
    }
    if (purpose !== "write") for (const name of [slot, this.overlay.firstNameOf(slot)]) this.close(name);
    return throughHardLinks(this.overlay, slot, purpose);
  }

  async existing(spelled: string, purpose: Purpose): Promise<Slot> {
    const slot = await this.open(spelled, purpose);
    if (slot.current) return slot;
    const { cwd } = this.context;
    const hinted = !slot.entry && slot.quotable;
    const near = hinted ? (await this.nearNames.filesLike(slot.path)).map((path) => shownPath(cwd, path)) : [];
    const advice =
      purpose === "write" ? this.input.howToCreate : "if it is already moved or gone, leave this section out";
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

  /** Refuses or notes the folders that were just made for `slot`, if they look like a slip. */
  async checkNewFolders(made: readonly Slot[], slot: Slot, asWritten?: boolean): Promise<void> {
    const [top] = made;
    if (!top || top.entry || asWritten || !this.context.mayQuote(top.path, [])) return;
    const slip = await misplacedFolder(this.overlay, this.nearNames, top, slot);
    if (slip) {
      const help = `${slip.help}. If the path is meant, ${this.input.howToInsist}`;
      throw new PatchError({ code: "bad-path", message: slip.message, help });
    }
    const { cwd } = this.context;
    const path = shownPath(cwd, top.path);
    if (path === basename(cwd)) {
      const message = `the new folder ${path}/ lies inside a folder of the same name; paths count from ${cwd}`;
      this.notes.push({ code: "similar-folder", path, message });
    }
    const near = await this.nearNames.folderLike(top.path);
    if (!near || this.overlay.losesFiles(near)) return;
    const other = shownPath(cwd, near);
    this.notes.push({
      code: "similar-folder",
      path,
      message: `the new folder ${path}/ is nearly the name of ${other}/; is it a typo?`,
    });
  }
}
