import { basename, dirname, resolve } from "node:path";
import { type Look, settled } from "../fs/look.js";
import { childOf, type Lookup, resolvePath, shownPath, withAncestors } from "../fs/paths.js";
import { type Attributes, type Entry, type FileReader, hasOtherNames, type Storage } from "../fs/port.js";
import { retrier } from "../fs/retrying.js";
import { entryOf } from "../fs/simple.js";
import { StoredNames } from "../fs/stored-names.js";
import type { Limits } from "../limits.js";
import type { Survey } from "../policy/survey.js";
import { PatchError } from "../problem.js";
import { Splices } from "../text/splice.js";
import { readContent } from "./content.js";
import { newModeOf } from "./modes.js";
import { type Change, type Content, type Fate, FileContent, type Plan, sameContent } from "./plan.js";

export interface OverlayContext {
  readonly storage: Storage;
  /** Reads the storage. */
  readonly fs: FileReader;
  /** Canonical. */
  readonly cwd: string;
  readonly limits: Limits;
  /** Is shown each path before `mayQuote` is asked about it. The overlay shares its `look`. */
  readonly survey: Survey;
  /** Whether a message may show what is at a canonical path, which was reached through these links. */
  mayQuote(path: string, via: readonly string[], entry?: Entry): boolean;
  /** Leaves the files that may not be quoted unread, as large ones are. */
  readonly blind?: boolean;
}

/** Content, and where it came from. */
export interface Version {
  readonly content: Content;
  readonly origin?: Slot | undefined;
  /** From the origin's bytes on disk to these. Empty without an origin. */
  readonly splices: Splices;
}

/** What a new folder takes after. With neither, it gets the defaults. */
export interface FolderSource {
  readonly attributes?: Attributes | undefined;
  /** The folder on disk that it is under a new name. */
  readonly path?: string | undefined;
}

/** One canonical path: what the disk has there, and what the operations so far have left. */
export interface Slot {
  readonly path: string;
  readonly entry: Entry | undefined;
  readonly via: string[];
  kind: Entry["kind"] | undefined;
  /** Whether a model may see `original`. Decided here for every message, preview and diagnostic, when the slot is opened. */
  quotable?: boolean;
  /** Both are set once the slot is opened. */
  original?: Content | undefined;
  current?: Version | undefined;
  /** Set once the patch has made a folder here. */
  made?: FolderSource;
  overwritten?: boolean;
  byNumber?: boolean;
}

/** The file system as it would be after the operations so far. It writes nothing. */
export class Overlay {
  /** The slots that operations have named, in order. */
  readonly opened = new Set<Slot>();
  private readonly slots = new Map<string, Slot>();
  private readonly look: Look;
  private readonly storedNames: StoredNames;
  private readonly readContent = retrier(this)(readContent);
  private readonly firstNames = new Map<string, Slot>();
  /** The slots that have been given or have lost something, by the path of their folder. */
  private readonly changed = new Map<string, Set<Slot>>();
  /** The folders out of which a file has been taken, and all above them. */
  private readonly losing = new Set<string>();

  readonly cwd: string;

  private readonly reader: FileReader;

  constructor(private readonly context: OverlayContext) {
    this.reader = context.fs;
    this.cwd = context.cwd;
    this.look = context.survey.look;
    this.storedNames = new StoredNames(this.look);
  }

  /** The slot that a path names, with its content read. */
  async open(spelled: string, followLast: boolean): Promise<Slot> {
    if (this.reader.filesOnly) this.assumeFoldersAbove(resolve(this.cwd, spelled));
    const slot = await settled(() => this.reach(spelled, followLast));
    const { path } = slot;
    if (!this.opened.has(slot)) {
      this.opened.add(slot);
      const maxBytes = this.context.blind && !slot.quotable ? -1 : this.context.limits.fileBytes;
      if (slot.entry?.kind === "file") this.fill(slot, await this.readContent(this.reader, path, slot.entry, maxBytes));
    }
    return slot;
  }

  /** The slot of a canonical path, unread. */
  async slotAt(path: string): Promise<Slot> {
    return settled(() => this.discover(path));
  }

  /** The names that a folder has or has had, sorted. */
  async namesIn({ path, entry }: Slot): Promise<string[]> {
    const stored = entry?.kind === "folder" ? await this.reader.list(path) : [];
    return [...new Set([...stored, ...[...(this.changed.get(path) ?? [])].map((slot) => basename(slot.path))])].sort();
  }

  /** Whether the operations so far have deleted or moved anything under this folder. */
  losesFiles(folder: string): boolean {
    return this.losing.has(folder);
  }

  /** The folders that may not be written, and in which the operations so far add or remove a name. */
  closedFolders(): string[] {
    const isClosed = (folder: Slot | undefined) => folder?.entry?.kind === "folder" && !folder.entry.writable;
    return [...this.changed].flatMap(([path, slots]) =>
      isClosed(this.slots.get(path)) && [...slots].some(({ kind, entry }) => kind !== entry?.kind) ? path : [],
    );
  }

  /** Of the hard links of one file, the slot that was asked about first. */
  firstNameOf(slot: Slot): Slot {
    if (slot.entry?.kind !== "file" || slot.entry.links === 1) return slot;
    // Files on two devices may have one id.
    return this.firstNames.getOrInsert(`${slot.entry.id} ${slot.entry.changedAt}`, slot);
  }

  /** All that a file or folder on the storage needs to be made anew. */
  attributesOf({ path, entry }: Slot): Attributes | undefined {
    return entry && { mode: entry.mode, owner: entry.owner, extended: this.reader.extendedAttributes?.(path) };
  }

  /** A new slot for another spelling of `slot`'s name, which a case-insensitive disk takes for the same file. */
  respell(slot: Slot, name: string): Slot {
    const path = childOf(dirname(slot.path), name);
    const respelled: Slot = { path, entry: undefined, via: [], kind: undefined, quotable: slot.quotable ?? false };
    this.slots.set(respelled.path, respelled);
    this.opened.add(respelled);
    return respelled;
  }

  /** Without a version, it removes a file, or a folder that holds nothing any more. */
  set(slot: Slot, version: Version | undefined): void {
    slot.current = version;
    this.setKind(slot, version && (version.content.kind === "link" ? "link" : "file"));
  }

  /** Makes the folders above `slot`, and returns the new ones, parents first. */
  async makeParents(slot: Slot): Promise<Slot[]> {
    const path = dirname(slot.path);
    return path === this.cwd ? [] : this.makeFolder(await this.slotAt(path), {}, slot);
  }

  /** Makes a folder unless it is there, and returns the new ones, parents first. `purpose` is named in a refusal. */
  async makeFolder(folder: Slot, source: FolderSource, purpose = folder): Promise<Slot[]> {
    const missing: Slot[] = [];
    for (let at = folder; at.kind !== "folder"; at = await this.slotAt(dirname(at.path))) {
      // A simple storage could not remove the folder again, to put back the file whose place it took.
      if (at.kind !== undefined || at.path === dirname(at.path) || this.reader.filesOnly) {
        const [shown, child] = [shownPath(this.cwd, at.path), shownPath(this.cwd, purpose.path)];
        const message = `cannot create ${child}: ${shown} is not a folder`;
        throw new PatchError({ code: "not-a-folder", path: child, message });
      }
      missing.unshift(at);
      if (dirname(at.path) === this.cwd) break;
    }
    for (const slot of missing) {
      this.setKind(slot, "folder");
      slot.made = slot === folder ? source : {};
    }
    return missing;
  }

  /** Removes a folder if the operations so far have emptied it. */
  async removeIfEmpty(path: string): Promise<void> {
    const folder = await this.slotAt(path);
    if (folder.kind !== "folder") return;
    const isGone = (child: Slot | undefined) => child !== undefined && child.kind === undefined;
    const names = await this.namesIn(folder);
    if (names.every((name) => isGone(this.slots.get(childOf(path, name))))) this.set(folder, undefined);
  }

  toPlan(rest: Pick<Plan, "operations" | "notes">): Plan {
    const survivors = new Set([...this.opened].map((slot) => slot.current?.origin));
    const changes: Change[] = [];
    const unchanged: Change[] = [];
    for (const slot of this.opened) {
      const { path, via, original: before, current, quotable = false } = slot;
      // Folders have lists of their own, and a file may have passed through one that never comes to be.
      const inNoFolder = this.slots.has(dirname(path)) && this.slots.get(dirname(path))?.entry?.kind !== "folder";
      if (!before && !current && (slot.kind === "folder" || slot.entry?.kind === "folder" || inNoFolder)) continue;
      const same = sameContent(before, current?.content) && (current?.origin === slot || !current?.origin);
      let fate: Fate = slot.overwritten
        ? "overwritten"
        : current?.origin === slot
          ? "kept"
          : survivors.has(slot)
            ? "moved"
            : "deleted";
      if (same && fate !== "moved") fate = "kept";
      (same && fate === "kept" ? unchanged : changes).push({
        path,
        via,
        before: this.withExtended(before, slot),
        after: this.withExtended(current?.content, current?.origin ?? slot),
        fate: before && fate,
        changedAt: slot.entry?.changedAt,
        shared: hasOtherNames(slot.entry),
        quotable,
        origin: current?.origin?.path,
        splices: current?.splices ?? Splices.NONE,
        newMode: current && newModeOf(current.origin?.original ?? before, current.content),
        byNumber: slot.byNumber === true,
      });
    }
    return {
      storage: this.context.storage,
      cwd: this.cwd,
      changes,
      unchanged,
      ...this.folderChanges(),
      surroundings: this.context.survey,
      ...rest,
    };
  }

  /** `source` is where the content's attributes were read. Unless that file stays, it may have to be made anew. */
  private withExtended(content: Content | undefined, source: Slot): Content | undefined {
    if (source.current?.origin === source || source.original?.kind !== "file") return content;
    if (content?.kind !== "file" || !content.attributes || content.attributes.extended) return content;
    const extended = this.reader.extendedAttributes?.(source.path);
    return extended ? new FileContent(content.parts, { ...content.attributes, extended }) : content;
  }

  /** A simple storage makes folders as it writes, and cannot be asked about them. */
  private assumeFoldersAbove(file: string): void {
    for (const path of withAncestors([dirname(file)]))
      if (!this.slots.has(path))
        this.slots.set(path, { path, entry: entryOf(path, "folder"), via: [], kind: "folder" });
  }

  /** A folder that is removed and then made again stays as it is. */
  private folderChanges(): Pick<Plan, "newFolders" | "removedFolders" | "folderAttributes" | "movedFolders"> {
    const folders = [...this.changed.values()]
      .flatMap((slots) => [...slots])
      .filter(({ kind, entry }) => (kind === "folder") !== (entry?.kind === "folder"))
      .sort((a, b) => (a.path < b.path ? -1 : 1));
    const [folderAttributes, movedFolders] = [new Map<string, Attributes>(), new Map<string, string>()];
    for (const slot of folders) {
      const { path, kind, made } = slot;
      const attributes = kind === "folder" ? made?.attributes : this.attributesOf(slot);
      if (attributes) folderAttributes.set(path, attributes);
      if (kind === "folder" && made?.path && this.slots.get(made.path)?.kind !== "folder")
        movedFolders.set(path, made.path);
    }
    const paths = (made: boolean) => folders.flatMap(({ kind, path }) => ((kind === "folder") === made ? path : []));
    return { newFolders: paths(true), removedFolders: paths(false).reverse(), folderAttributes, movedFolders };
  }

  private setKind(slot: Slot, kind: Slot["kind"]): void {
    const folder = dirname(slot.path);
    if (kind === undefined) for (let at = folder; !this.losing.has(at); at = dirname(at)) this.losing.add(at);
    if (kind !== slot.kind) this.changed.getOrInsert(folder, new Set()).add(slot);
    slot.kind = kind;
  }

  /** Follows a path to its slot, and decides whether that may be quoted. */
  private reach(spelled: string, followLast: boolean): Slot {
    const { path, via } = resolvePath(this.lookup, this.cwd, spelled, followLast);
    const slot = this.discover(path);
    const newLinks = via.filter((link) => !slot.via.includes(link));
    if (slot.quotable !== undefined && newLinks.length === 0) return slot;
    this.context.survey.visit(slot.path, newLinks);
    for (const link of newLinks) if (!slot.via.includes(link)) slot.via.push(link);
    slot.quotable = this.context.mayQuote(slot.path, slot.via, slot.entry);
    return slot;
  }

  private readonly lookup: Lookup = (at) => {
    const { path, current } = this.discover(at);
    return { path, target: current?.content.kind === "link" ? current.content.target : undefined };
  };

  private discover(path: string): Slot {
    const known = this.slots.get(path);
    if (known) return known;
    // Below a link or file that the patch has removed, the disk would show what is no longer there.
    const parent = this.slots.get(dirname(path));
    const entry = parent && parent.entry?.kind !== "folder" ? undefined : this.look.stat(path);
    const stored = entry ? this.storedNames.of(path, entry) : path;
    let slot = this.slots.get(stored);
    if (!slot) {
      slot = { path: stored, entry, via: [], kind: entry?.kind };
      if (entry?.kind === "link") this.fill(slot, { kind: "link", target: this.look.readLink(stored) });
      this.slots.set(stored, slot);
    }
    this.slots.set(path, slot);
    return slot;
  }

  private fill(slot: Slot, content: Content | undefined): void {
    slot.original = content;
    slot.current = content && { content, origin: slot, splices: Splices.NONE };
  }
}
