// Finds the files that are guarded under names which do not show it: what `.env` links to, the folder in
// `core.hooksPath`, a repository that is not called `.git`. It looks at the workspace's top, the user's home, and the
// folders above each path of a patch, since no cheap search could cover more.
import { type Dirent, readdirSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import type { Look } from "../fs/look.js";
import { childOf, foldedName, isInside, type Lookup, type Resolved, resolvePath, withAncestors } from "../fs/paths.js";
import type { FileReader } from "../fs/port.js";
import { lookupIn } from "../fs/real-path.js";
import { MIB } from "../limits.js";
import { errorCode, PatchError } from "../problem.js";
import { asBuffer } from "../text/encoding.js";
import {
  COMMAND_KEYS,
  filesInCommand,
  globalFiles,
  isGitHead,
  settingsIn,
  settingsInEnvironment,
} from "./git-config.js";
import { guardsOn, plainSpelling } from "./guarded-names.js";
import { GIT_COMMAND, GIT_ENTRIES, GIT_FOLDER, GIT_HOOK, GIT_HOOKS, GIT_SETTINGS, type Guard } from "./guards.js";
import { HOLDS_LINKS, MOVED_BY } from "./names/homes.js";
import type { Surroundings } from "./policy.js";

/** Where a listing is slow, only these names are tried. */
const OFTEN_LINKED = [".env", ".mcp.json", ".codex", ".claude"];
/** The size of a folder of some 2,000 entries. */
const MAX_LISTED_BYTES = 64 * 1024;
/** Past this many links in a folder, only those with a guarded name are followed. */
const MAX_LINKS = 200;
const MAX_SETTINGS_BYTES = 64 * MIB;
/** git's own limit. */
const MAX_INCLUDE_DEPTH = 10;

const isGitEntry = (path: string): boolean => GIT_ENTRIES.has(plainSpelling(basename(path)));

/** Its methods ask a `Look`, so call them inside `settled`. */
export class Survey implements Surroundings {
  readonly aliases = new Map<string, Set<string>>();
  readonly places = new Map<string, Guard>();
  private readonly visited = new Set<string>();
  private readonly queued = new Set<string>();
  /** Each is short, since it is run again if the storage makes it wait. */
  private readonly tasks: (() => void)[] = [];
  private finished = 0;
  private hasPlanned = false;
  private readonly listings = new Map<string, Dirent[] | undefined>();
  private readonly fs: FileReader;
  private readonly lookup: Lookup;

  /** `top` is the root of the workspace's repository, or else the workspace. */
  constructor(
    readonly look: Look,
    private readonly top: string,
    private readonly home: string | undefined,
  ) {
    this.fs = look.reader;
    this.lookup = lookupIn(look);
  }

  begin(): void {
    const { top, home } = this;
    this.linksIn(top);
    this.repository(top);
    if (home !== undefined) {
      this.linksIn(home, false);
      this.movedFrom(home);
    }
    // A repository further up may keep its hooks in this one, as in a submodule.
    for (const folder of this.fs.onDisk ? withAncestors([dirname(top)]) : [])
      if (this.stat(childOf(folder, ".git"))) this.repository(folder);
    this.runTasks();
  }

  /** What a variable such as CODEX_HOME points to is judged as if it lay in its usual place. */
  private movedFrom(home: string): void {
    for (const variable in MOVED_BY) {
      const paths = process.env[variable];
      if (!paths) continue;
      for (const path of paths.split(delimiter))
        if (path !== "") this.alias(join(home, MOVED_BY[variable] as string), resolve(this.top, path));
    }
  }

  /** Lets a remote storage fetch these files, and all that `visit` will read around them, in one round trip. */
  async preload(paths: readonly string[]): Promise<void> {
    if (!this.fs.preload) return;
    const heads = [...withAncestors(paths)].filter(isGitEntry).map((path) => childOf(dirname(path), "HEAD"));
    await this.fs.preload([...paths, ...heads]);
  }

  /** Lets the next plan see what has changed around its paths since an earlier one. What is guarded stays so. */
  lookAgain(): void {
    const isFresh = !this.hasPlanned && this.visited.size === 0;
    this.hasPlanned = true;
    if (isFresh) return;
    this.look.forget();
    for (const known of [this.visited, this.queued, this.listings]) known.clear();
  }

  /** Looks around a canonical path, which was reached through these links. */
  visit(path: string, via: readonly string[]): void {
    for (const link of via) this.alias(link);
    const unseen: string[] = [];
    for (let at = dirname(path); !this.visited.has(at) && at !== unseen.at(-1); at = dirname(at)) unseen.push(at);
    for (const at of unseen.reverse()) {
      this.guardIfGitEntry(at);
      if (this.fs.onDisk && !isInside(at, this.top)) {
        this.linksIn(at);
        const mayHoldGit = this.entriesOf(at)?.some(({ name }) => name[0] === ".") ?? true;
        if (mayHoldGit && this.stat(childOf(at, ".git"))) this.repository(at);
      }
      this.visited.add(at);
    }
    this.guardIfGitEntry(path);
    this.runTasks();
  }

  guard(path: string, guard: Guard): void {
    this.places.set(foldedName(path), guard);
  }

  /** Follows the links in an absolute path, if they lead anywhere. */
  resolve(path: string): Resolved {
    const from = isInside(this.top, path) ? this.top : (this.home ?? this.top);
    const resolved = this.fs.filesOnly ? undefined : seen(() => resolvePath(this.lookup, from, path, true));
    return resolved ?? { path, via: [] };
  }

  /** Takes note of the links in a folder, and in those below it that tools keep their settings in. */
  private linksIn(folder: string, withHidden = true): void {
    if (!this.fs.filesOnly) this.queue(folder, () => this.followLinksIn(folder, withHidden));
  }

  private followLinksIn(folder: string, withHidden: boolean): void {
    const entries = this.entriesOf(folder);
    if (!entries) {
      const names = OFTEN_LINKED.map((name) => childOf(folder, name));
      for (const name of names) if (this.stat(name)?.kind === "link") this.alias(name);
      return;
    }
    const anchors = { workspace: this.top, home: this.home };
    const inSettings = !withHidden || basename(folder)[0] === ".";
    let links = 0;
    for (const entry of entries) {
      const hidden = entry.name[0] === ".";
      if (entry.isSymbolicLink()) {
        const path = childOf(folder, entry.name);
        if (++links <= MAX_LINKS || hidden || guardsOn(path, anchors).length > 0) this.alias(path);
      } else if (entry.isDirectory() && entry.name !== ".git") {
        if ((hidden && withHidden) || (inSettings && HOLDS_LINKS.has(entry.name)))
          this.linksIn(childOf(folder, entry.name), false);
      }
    }
  }

  private entriesOf(folder: string) {
    if (!this.fs.onDisk) return undefined;
    const entry = this.stat(folder);
    if (entry?.kind !== "folder") return [];
    if (entry.size <= MAX_LISTED_BYTES && !this.listings.has(folder))
      this.listings.set(
        folder,
        seen(() => readdirSync(folder, { withFileTypes: true })),
      );
    return this.listings.get(folder);
  }

  private alias(name: string, to = name): void {
    const target = this.real(to);
    if (target !== name) this.aliases.getOrInsert(target, new Set()).add(name);
  }

  private guardIfGitEntry(path: string): void {
    if (!isGitEntry(path)) return;
    const head = childOf(dirname(path), "HEAD");
    if (this.stat(head)?.kind === "link" || isGitHead(this.read(head))) this.guard(path, GIT_FOLDER);
  }

  /** Guards the hooks and settings of the repository whose work tree is `root`. */
  private repository(root: string): void {
    const dotGit = childOf(root, ".git");
    const pointer = /^gitdir: (.+)/.exec(this.read(dotGit).toString())?.[1];
    const own = pointer === undefined ? dotGit : resolve(root, pointer);
    // A linked work tree shares the hooks and settings of the main one.
    const common = pointer ? resolve(own, this.read(join(own, "commondir")).toString().trim()) : own;
    const files = [join(common, "config")];
    if (this.home !== undefined) files.push(join(own, "config.worktree"), ...globalFiles(this.home));
    this.alias(dotGit, own);
    this.hookFolder(join(common, "hooks"), root);
    for (const file of files) this.settingsFile(file, root, 0);
    if (this.fs.onDisk) this.queue(`${root}\0`, () => this.settings(settingsInEnvironment(), root, root, 0));
  }

  private settingsFile(file: string, root: string, depth: number): void {
    if (depth > MAX_INCLUDE_DEPTH) return;
    this.queue(`${root}\0${file}`, () => {
      const text = this.read(file, MAX_SETTINGS_BYTES).toString();
      // One that is included is guarded before it exists.
      if (depth > 0 || text !== "" || file === process.env.GIT_CONFIG_GLOBAL) this.guard(this.real(file), GIT_SETTINGS);
      if (/hook|fsmonitor|include|template|command|helper|filter|diff|driver/i.test(text))
        this.settings(settingsIn(text), dirname(file), root, depth);
    });
  }

  /** Every value counts, also one that is overridden or whose condition fails: that can change with the branch. */
  private settings(settings: Iterable<[string, string]>, folder: string, root: string, depth: number) {
    const { tasks, home = "~" } = this;
    for (const [key, value] of settings) {
      const from = (base: string, path = value) =>
        resolve(
          base,
          path.replace(/^~(?=\/|$)/, () => home),
        );
      if (value === "") continue;
      if (key === "core.hookspath") tasks.push(() => this.hookFolder(from(root), root));
      else if (key === "init.templatedir") tasks.push(() => this.hookFolder(join(from(root), "hooks"), root));
      else if (/^include(?:if)?\.path$/.test(key)) this.settingsFile(from(folder), root, depth + 1);
      else if (COMMAND_KEYS.has(key))
        for (const file of filesInCommand(value)) tasks.push(() => this.program(from(root, file)));
    }
  }

  private program(spelled: string): void {
    const path = this.real(spelled);
    // In `eslint ./src`, the folder is what the command works on.
    if (this.stat(path)?.kind !== "folder") for (const name of [path, spelled]) this.guard(name, GIT_COMMAND);
  }

  private hookFolder(spelled: string, root: string): void {
    const folder = this.real(spelled);
    // With `hooksPath = .`, the rest of the project is not a hook.
    const hooks = isInside(folder, root) ? GIT_HOOKS.split(/\s+/).map((name) => childOf(folder, name)) : [folder];
    const links = hooks.length > 1 ? [] : (this.entriesOf(folder)?.filter((it) => it.isSymbolicLink()) ?? []);
    for (const hook of [...hooks, ...links.map(({ name }) => childOf(folder, name))])
      this.guard(hook === folder ? hook : this.real(hook), GIT_HOOK);
    // A patch could put a folder in place of a link on the way.
    if (hooks.length === 1) this.guard(spelled, GIT_HOOK);
  }

  private queue(key: string, task: () => void): void {
    if (!this.queued.has(key)) this.tasks.push(task);
    this.queued.add(key);
  }

  private runTasks(): void {
    for (; this.finished < this.tasks.length; this.finished++) this.tasks[this.finished]?.();
  }

  private stat(path: string) {
    return seen(() => this.look.stat(path));
  }

  private real(path: string): string {
    return this.resolve(path).path;
  }

  /** Empty unless the path leads to a small file. */
  private read(path: string, maxBytes = MIB): Buffer {
    const entry = this.stat(path);
    if (entry?.kind === "link") {
      const target = this.real(path);
      return target === path ? Buffer.alloc(0) : this.read(target, maxBytes);
    }
    const bytes = entry?.kind === "file" && entry.size <= maxBytes ? seen(() => this.look.read(path)) : undefined;
    return bytes ? asBuffer(bytes) : Buffer.alloc(0);
  }
}

const OUT_OF_SIGHT = [
  ...["EACCES", "EPERM", "ENOENT", "ENOTDIR", "EISDIR", "ELOOP", "ENAMETOOLONG", "ERR_INVALID_ARG_VALUE"],
  ...["bad-path", "no-permission"],
];

/** What we may not read, or is lost in a loop of links, no other program of this user's reads either. Other errors stop the patch. */
function seen<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    const code = error instanceof PatchError ? error.problems[0]?.code : errorCode(error);
    if (OUT_OF_SIGHT.includes(code ?? "")) return undefined;
    throw error;
  }
}
