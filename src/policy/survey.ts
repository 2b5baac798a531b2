// Finds the files that are guarded under names which do not show it: what `.env` links to, the folder in
// `core.hooksPath`, a repository that is not called `.git`. It looks at the workspace's top, the user's home, and the
// folders above each path of a patch, since no cheap search could cover more.
import { readdirSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { childOf, isInside, type Lookup, type Resolved, resolvePath, withAncestors } from "../fs/paths.js";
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

export class Survey implements Surroundings {
  readonly aliases = new Map<string, Set<string>>();
  readonly places = new Map<string, Guard>();
  private readonly visited = new Set<string>();
  private readonly listed = new Set<string>();
  private readonly lookup: Lookup;

  /** `top` is the root of the workspace's repository, or else the workspace. */
  constructor(
    private readonly fs: FileReader,
    private readonly top: string,
    private readonly home: string | undefined,
  ) {
    this.lookup = lookupIn(fs);
  }

  async begin(): Promise<void> {
    const { top, home } = this;
    await Promise.all([this.linksIn(top), this.repository(top)]);
    if (home !== undefined) await Promise.all([this.linksIn(home, false), this.movedFrom(home)]);
    if (!this.fs.onDisk) return;
    // A repository further up may keep its hooks in this one, as in a submodule.
    for (const folder of withAncestors([dirname(top)]))
      if (await this.stat(childOf(folder, ".git"))) await this.repository(folder);
  }

  /** What a variable such as CODEX_HOME points to is judged as if it lay in its usual place. */
  private async movedFrom(home: string): Promise<void> {
    for (const [variable, usual] of Object.entries(MOVED_BY))
      for (const path of process.env[variable]?.split(delimiter) ?? [])
        if (path !== "") await this.alias(join(home, usual), resolve(this.top, path));
  }

  /** Lets a remote storage fetch these files, and all that `visit` will read around them, in one round trip. */
  async preload(paths: readonly string[]): Promise<void> {
    if (!this.fs.preload) return;
    const heads = [...withAncestors(paths)].filter(isGitEntry).map((path) => childOf(dirname(path), "HEAD"));
    await this.fs.preload([...paths, ...heads]);
  }

  /** Looks around a canonical path, which was reached through these links. */
  async visit(path: string, via: readonly string[]): Promise<void> {
    for (const link of via) await this.alias(link);
    const unseen: string[] = [];
    for (let at = path; !this.visited.has(at); at = dirname(at)) unseen.push(at) && this.visited.add(at);
    for (const at of unseen.reverse()) {
      if (isGitEntry(at) && (await this.hasHead(dirname(at)))) this.places.set(at, GIT_FOLDER);
      if (at === path || !this.fs.onDisk || isInside(at, this.top)) continue;
      await this.linksIn(at);
      if (await this.stat(childOf(at, ".git"))) await this.repository(at);
    }
    // A later path may lie in this one.
    this.visited.delete(path);
  }

  /** Follows the links in an absolute path, if they lead anywhere. */
  async resolve(path: string): Promise<Resolved> {
    const from = isInside(this.top, path) ? this.top : (this.home ?? this.top);
    const resolved = this.fs.filesOnly ? undefined : await seen(() => resolvePath(this.lookup, from, path, true));
    return resolved ?? { path, via: [] };
  }

  /** Takes note of the links in a folder, and in those below it that tools keep their settings in. */
  private async linksIn(folder: string, withHidden = true): Promise<void> {
    if (this.fs.filesOnly || this.listed.has(folder)) return;
    this.listed.add(folder);
    const entries = await this.entriesOf(folder);
    if (!entries) {
      const names = OFTEN_LINKED.map((name) => childOf(folder, name));
      await Promise.all(names.map(async (name) => (await this.stat(name))?.kind === "link" && this.alias(name)));
      return;
    }
    const anchors = { workspace: this.top, home: this.home };
    const inSettings = !withHidden || basename(folder)[0] === ".";
    let links = 0;
    for (const entry of entries) {
      const hidden = entry.name[0] === ".";
      if (entry.isSymbolicLink()) {
        const path = childOf(folder, entry.name);
        if (++links <= MAX_LINKS || hidden || guardsOn(path, anchors).length > 0) await this.alias(path);
      } else if (entry.isDirectory() && entry.name !== ".git") {
        if ((hidden && withHidden) || (inSettings && HOLDS_LINKS.has(entry.name)))
          await this.linksIn(childOf(folder, entry.name), false);
      }
    }
  }

  private async entriesOf(folder: string) {
    if (!this.fs.onDisk) return undefined;
    const entry = await this.stat(folder);
    if (entry?.kind !== "folder") return [];
    return entry.size > MAX_LISTED_BYTES ? undefined : seen(() => readdirSync(folder, { withFileTypes: true }));
  }

  private async alias(name: string, to = name): Promise<void> {
    const target = await this.real(to);
    if (target !== name) this.aliases.set(target, (this.aliases.get(target) ?? new Set()).add(name));
  }

  private async hasHead(folder: string): Promise<boolean> {
    const head = childOf(folder, "HEAD");
    return (await this.stat(head))?.kind === "link" || isGitHead(await this.read(head));
  }

  /** Guards the hooks and settings of the repository whose work tree is `root`. */
  private async repository(root: string): Promise<void> {
    const dotGit = childOf(root, ".git");
    const pointer = /^gitdir: (.+)/.exec((await this.read(dotGit)).toString())?.[1];
    const own = pointer === undefined ? dotGit : resolve(root, pointer);
    // A linked work tree shares the hooks and settings of the main one.
    const common = pointer ? resolve(own, (await this.read(join(own, "commondir"))).toString().trim()) : own;
    const files = [join(common, "config")];
    if (this.home !== undefined) files.push(join(own, "config.worktree"), ...globalFiles(this.home));
    await Promise.all([
      this.alias(dotGit, own),
      this.hookFolder(join(common, "hooks"), root),
      ...files.map((file) => this.settingsFile(file, root, 0)),
      this.fs.onDisk && this.settings(settingsInEnvironment(), root, root, 0),
    ]);
  }

  private async settingsFile(file: string, root: string, depth: number): Promise<void> {
    const key = `${root}\0${file}`;
    if (depth > MAX_INCLUDE_DEPTH || this.listed.has(key)) return;
    this.listed.add(key);
    const text = (await this.read(file, MAX_SETTINGS_BYTES)).toString();
    // One that is included is guarded before it exists.
    if (depth > 0 || text !== "" || file === process.env.GIT_CONFIG_GLOBAL)
      this.places.set(await this.real(file), GIT_SETTINGS);
    if (/hook|fsmonitor|include|template|command|helper|filter|diff|driver/i.test(text))
      await this.settings(settingsIn(text), dirname(file), root, depth);
  }

  /** Every value counts, also one that is overridden or whose condition fails: that can change with the branch. */
  private async settings(settings: Iterable<[string, string]>, folder: string, root: string, depth: number) {
    for (const [key, value] of settings) {
      const from = (base: string, path = value) =>
        resolve(
          base,
          path.replace(/^~(?=\/|$)/, () => this.home ?? "~"),
        );
      if (value === "") continue;
      if (key === "core.hookspath") await this.hookFolder(from(root), root);
      else if (key === "init.templatedir") await this.hookFolder(join(from(root), "hooks"), root);
      else if (/^include(?:if)?\.path$/.test(key)) await this.settingsFile(from(folder), root, depth + 1);
      else if (COMMAND_KEYS.has(key)) for (const file of filesInCommand(value)) await this.program(from(root, file));
    }
  }

  private async program(spelled: string): Promise<void> {
    const path = await this.real(spelled);
    // In `eslint ./src`, the folder is what the command works on.
    if ((await this.stat(path))?.kind !== "folder") this.places.set(path, GIT_COMMAND).set(spelled, GIT_COMMAND);
  }

  private async hookFolder(spelled: string, root: string): Promise<void> {
    const folder = await this.real(spelled);
    // With `hooksPath = .`, the rest of the project is not a hook.
    const hooks = isInside(folder, root) ? GIT_HOOKS.split(/\s+/).map((name) => childOf(folder, name)) : [folder];
    const links = hooks.length > 1 ? [] : ((await this.entriesOf(folder))?.filter((it) => it.isSymbolicLink()) ?? []);
    for (const hook of [...hooks, ...links.map(({ name }) => childOf(folder, name))])
      this.places.set(hook === folder ? hook : await this.real(hook), GIT_HOOK);
    // A patch could put a folder in place of a link on the way.
    if (hooks.length === 1) this.places.set(spelled, GIT_HOOK);
  }

  private stat(path: string) {
    return seen(() => this.fs.stat(path));
  }

  private async real(path: string): Promise<string> {
    return (await this.resolve(path)).path;
  }

  /** Empty unless the path leads to a small file. */
  private async read(path: string, maxBytes = MIB): Promise<Buffer> {
    const entry = await this.stat(path);
    if (entry?.kind === "link") {
      const target = await this.real(path);
      return target === path ? Buffer.alloc(0) : this.read(target, maxBytes);
    }
    const bytes = entry?.kind === "file" && entry.size <= maxBytes ? await seen(() => this.fs.read(path)) : undefined;
    return bytes ? asBuffer(bytes) : Buffer.alloc(0);
  }
}

const OUT_OF_SIGHT = [
  ...["EACCES", "EPERM", "ENOENT", "ENOTDIR", "EISDIR", "ELOOP", "ENAMETOOLONG", "ERR_INVALID_ARG_VALUE"],
  ...["bad-path", "no-permission"],
];

/** What we may not read, or is lost in a loop of links, no other program of this user's reads either. Other errors stop the patch. */
async function seen<T>(look: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await look();
  } catch (error) {
    const code = error instanceof PatchError ? error.problems[0]?.code : errorCode(error);
    if (OUT_OF_SIGHT.includes(code ?? "")) return undefined;
    throw error;
  }
}
