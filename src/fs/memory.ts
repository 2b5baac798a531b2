import { basename, dirname, join, resolve, sep } from "node:path";
import type { Attributes, Entry, FileSystem } from "./port.js";

/** Text, bytes, bytes with a mode, a symlink, a second name of another file, or a folder. */
export type MemoryEntry =
  | string
  | Uint8Array
  | { readonly content: string | Uint8Array; readonly mode: number }
  | { readonly symlink: string }
  | { readonly hardlink: string }
  | { readonly folder: true };

export interface MemoryNode {
  readonly kind: "file" | "folder" | "link";
  readonly id: number;
  /** A file's content, or a link's target. */
  bytes: Buffer;
  children: Map<string, MemoryNode>;
  mode: number;
  links: number;
  modifiedAt: number;
  changedAt: number;
}

const UMASK = 0o022;

function refuse(code: string, path: string): never {
  throw Object.assign(new Error(`${code}: '${path}'`), { code });
}

/** Storage in memory, for tests and virtual workspaces. Its keys are absolute paths. */
export class MemoryFileSystem implements FileSystem {
  private nodeCount = 0;
  private clock = 0;
  protected readonly root = this.newNode("folder");

  constructor(entries: Readonly<Record<string, MemoryEntry>> = {}) {
    for (const [name, entry] of Object.entries(entries)) {
      const path = resolve(sep, name);
      this.ensureFolder(dirname(path));
      if (typeof entry === "string" || entry instanceof Uint8Array) this.attach(path, this.newNode("file", entry));
      else if ("content" in entry) this.attach(path, this.newNode("file", entry.content, entry.mode));
      else if ("symlink" in entry) this.attach(path, this.newNode("link", entry.symlink));
      else if ("hardlink" in entry) this.attach(path, this.existing(resolve(sep, entry.hardlink)));
      else this.ensureFolder(path);
    }
  }

  /** Every file under `folder` as UTF-8 text, by absolute path. */
  snapshot(folder: string = sep): Record<string, string> {
    const files: Record<string, string> = {};
    const visit = (path: string, node: MemoryNode): void => {
      if (node.kind === "file") files[path] = node.bytes.toString();
      for (const [name, child] of node.children) visit(join(path, name), child);
    };
    visit(folder, this.existing(folder));
    return files;
  }

  stat(path: string): Entry | undefined {
    const node = this.find(path);
    if (!node) return undefined;
    const { kind, mode, links, modifiedAt, changedAt } = node;
    const writable = (mode & 0o200) !== 0;
    return {
      kind,
      mode,
      links,
      modifiedAt,
      changedAt,
      writable,
      size: node.bytes.length,
      id: String(node.id),
      foreign: false,
    };
  }

  read(path: string): Buffer {
    return Buffer.from(this.existing(path, "file").bytes);
  }

  readLink(path: string): string {
    return this.existing(path, "link").bytes.toString();
  }

  list(folder: string): string[] {
    return [...this.existing(folder, "folder").children.keys()];
  }

  matches(path: string, bytes: Uint8Array): boolean {
    return this.read(path).equals(bytes);
  }

  create(path: string, parts: readonly Uint8Array[], attributes?: Attributes): void {
    const mode = attributes?.masked ? attributes.mode & ~UMASK : attributes?.mode;
    this.attach(path, this.newNode("file", Buffer.concat(parts), mode));
  }

  createLink(path: string, target: string): void {
    this.attach(path, this.newNode("link", target));
  }

  duplicate(from: string, to: string): "linked" | "copied" {
    this.attach(to, this.existing(from));
    return "linked";
  }

  overwrite(path: string, bytes: Uint8Array): void {
    const node = this.existing(path, "file");
    node.bytes = Buffer.from(bytes);
    node.modifiedAt = node.changedAt = this.now();
  }

  setMode(path: string, mode: number): void {
    const node = this.existing(path);
    node.mode = mode;
    node.changedAt = this.now();
  }

  rename(from: string, to: string): void {
    const node = this.existing(from);
    const replaced = this.find(to);
    if (replaced === node) return;
    if (replaced?.kind === "folder") refuse("EISDIR", to);
    if (replaced) this.detach(to);
    this.attach(to, node);
    this.detach(from);
  }

  remove(path: string): void {
    if (this.existing(path).kind === "folder") refuse("EISDIR", path);
    this.detach(path);
  }

  discard(paths: readonly string[]): void {
    for (const path of paths) if (this.find(path)) this.remove(path);
  }

  makeFolder(path: string, mode?: number): void {
    this.attach(path, this.newNode("folder", "", mode));
  }

  moveFolder(from: string, to: string): void {
    this.rename(from, to);
  }

  removeFolder(path: string): void {
    if (this.existing(path, "folder").children.size > 0) refuse("ENOTEMPTY", path);
    this.detach(path);
  }

  flush(files: readonly string[], folders: readonly string[]): void {
    for (const path of [...files, ...folders]) this.existing(path);
  }

  /** The name under which `folder` lists `name`. */
  protected storedName(_folder: MemoryNode, name: string): string {
    return name;
  }

  /** Links are never followed: the planner resolves them before it calls. */
  protected find(path: string): MemoryNode | undefined {
    let node: MemoryNode | undefined = this.root;
    for (const name of path.split(sep).slice(1))
      if (name !== "") node = node?.children.get(this.storedName(node, name));
    return node;
  }

  private existing(path: string, kind?: MemoryNode["kind"]): MemoryNode {
    const node = this.find(path) ?? refuse("ENOENT", path);
    return kind && node.kind !== kind ? refuse(kind === "folder" ? "ENOTDIR" : "EINVAL", path) : node;
  }

  private attach(path: string, node: MemoryNode): void {
    if (this.find(path)) refuse("EEXIST", path);
    this.existing(dirname(path), "folder").children.set(basename(path), node);
    node.links++;
    node.changedAt = this.now();
  }

  private detach(path: string): void {
    const [folder, node] = [this.existing(dirname(path)), this.existing(path)];
    folder.children.delete(this.storedName(folder, basename(path)));
    node.links--;
    node.changedAt = this.now();
  }

  private ensureFolder(path: string): void {
    if (this.find(path)) return;
    this.ensureFolder(dirname(path));
    this.attach(path, this.newNode("folder"));
  }

  private newNode(
    kind: MemoryNode["kind"],
    content: string | Uint8Array = "",
    mode = kind === "file" ? 0o644 : 0o755,
  ): MemoryNode {
    const time = this.now();
    const bytes = Buffer.from(content);
    return {
      kind,
      id: ++this.nodeCount,
      bytes,
      children: new Map(),
      mode,
      links: 0,
      modifiedAt: time,
      changedAt: time,
    };
  }

  /** The time, but never the same twice. */
  private now(): number {
    this.clock = Math.max(Date.now(), this.clock + 0.001);
    return this.clock;
  }
}
