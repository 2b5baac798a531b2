// Storage that fails, or loses power, at a chosen call, and the checks that hold a transaction to its promise on it.
import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import { MemoryFileSystem, recover } from "patchgate";

const WRITES = [
  "create",
  "createLink",
  "duplicate",
  "overwrite",
  "setMode",
  "rename",
  "remove",
  "discard",
  "makeFolder",
  "moveFolder",
  "removeFolder",
];
const CALLS = ["stat", "read", "readLink", "list", "matches", "flush", ...WRITES];
const SECTOR = 512;

export const ioError = (code) => Object.assign(new Error(`${code}: injected`), { code });

/** `fs`, with `before(name, ...args)` run ahead of each call. It may throw, or act as another writer. */
export function intercepted(fs, before) {
  const call =
    (name) =>
    async (...args) => {
      await before(name, ...args);
      return fs[name](...args);
    };
  return { name: fs.name, ...Object.fromEntries(CALLS.filter((name) => fs[name]).map((name) => [name, call(name)])) };
}

/**
 * A file's bytes, and the names in a folder, are durable only once flushed. Until then a power loss keeps any subset of
 * the changes, with these limits: a rename is atomic and orphans no file, changes to one name keep their order, a
 * folder goes only after what was in it, and bytes are kept or lost by the sector.
 */
export class PowerLossFileSystem extends MemoryFileSystem {
  /** Forks share one history. */
  name = "power-loss";
  /** Changes to names, oldest first: `{ edits: [{ folder, name, old, node }], needs, durable }`. */
  #changes = [];
  /** For each file with unflushed bytes, the flushed ones. */
  #flushedBytes = new Map();
  #flushedModes = new Map();
  #traits;

  constructor(entries, traits = {}) {
    super(entries);
    this.#traits = traits;
    this.ignoresCase = traits.ignoresCase;
  }

  storedName(folder, name) {
    if (!this.ignoresCase) return name;
    return [...folder.children.keys()].find((stored) => stored.toLowerCase() === name.toLowerCase()) ?? name;
  }

  create(path, bytes, attributes) {
    this.#logged([path], () => super.create(path, bytes, attributes));
    this.#flushedBytes.set(this.find(path), Buffer.alloc(0));
  }

  createLink(path, target) {
    this.#logged([path], () => super.createLink(path, target));
  }

  duplicate(from, to) {
    if (!this.#traits.lacksHardLinks && !this.#crossesDevices(from, to))
      return this.#logged([to], () => super.duplicate(from, to));
    const entry = this.stat(from);
    if (entry?.kind === "link") this.createLink(to, this.readLink(from));
    else this.create(to, [this.read(from)], entry);
    this.find(to).modifiedAt = entry.modifiedAt;
    return "copied";
  }

  overwrite(path, bytes) {
    const [node, old] = [this.find(path), this.read(path)];
    if (!this.#flushedBytes.has(node)) this.#flushedBytes.set(node, old);
    super.overwrite(path, bytes);
  }

  setMode(path, mode) {
    const node = this.find(path);
    if (!this.#flushedModes.has(node)) this.#flushedModes.set(node, node.mode);
    super.setMode(path, mode);
  }

  rename(from, to) {
    if (this.#crossesDevices(from, to)) throw ioError("EXDEV");
    this.#logged([from, to], () => super.rename(from, to));
  }

  remove(path) {
    this.#logged([path], () => super.remove(path));
  }

  makeFolder(path, mode) {
    this.#logged([path], () => super.makeFolder(path, mode));
  }

  removeFolder(path) {
    this.#logged([path], () => super.removeFolder(path));
  }

  flush(files, folders) {
    super.flush(files, folders);
    for (const path of files) for (const map of [this.#flushedBytes, this.#flushedModes]) map.delete(this.find(path));
    const flushed = folders.map((path) => this.find(path));
    const settle = (change) => {
      if (change.durable) return;
      change.durable = true;
      change.needs.forEach(settle);
    };
    for (const change of this.#changes) if (change.edits.some(({ folder }) => flushed.includes(folder))) settle(change);
    this.#changes = this.#changes.filter((change) => !change.durable);
  }

  /** A separate storage in the same state, with the same changes still unflushed: what a killed process leaves. */
  fork() {
    const copy = new PowerLossFileSystem({}, this.#traits);
    const twins = new Map([[this.root, copy.root]]);
    const twin = (node) => {
      if (node && !twins.has(node)) twins.set(node, { ...node });
      return twins.get(node);
    };
    const changes = new Map();
    for (const change of this.#changes) {
      changes.set(change, {
        edits: change.edits.map((it) => ({ ...it, folder: twin(it.folder), old: twin(it.old), node: twin(it.node) })),
        needs: change.needs.flatMap((need) => changes.get(need) ?? []),
      });
    }
    copy.#changes = [...changes.values()];
    copy.#flushedBytes = new Map([...this.#flushedBytes].map(([node, bytes]) => [twin(node), bytes]));
    copy.#flushedModes = new Map([...this.#flushedModes].map(([node, mode]) => [twin(node), mode]));
    for (const [node, other] of twins)
      other.children = new Map([...node.children].map(([name, child]) => [name, twin(child)]));
    return Object.assign(copy, { nodeCount: this.nodeCount, clock: this.clock });
  }

  /** The storage after a power loss in which `keeps()` decides the fate of each unflushed change. */
  afterPowerLoss(keeps = () => false) {
    const copy = this.fork();
    const lost = new Set();
    for (const change of copy.#changes) if (change.needs.some((need) => lost.has(need)) || !keeps()) lost.add(change);
    for (const { edits } of [...lost].reverse()) {
      for (const { folder, name, oldName, old } of edits.toReversed()) {
        folder.children.delete(name);
        if (old) folder.children.set(oldName, old);
      }
    }
    for (const [node, flushed] of copy.#flushedBytes) node.bytes = torn(flushed, node.bytes, keeps);
    for (const [node, flushed] of copy.#flushedModes) if (!keeps()) node.mode = flushed;
    copy.#flushedModes.clear();
    copy.#changes = [];
    copy.#flushedBytes.clear();
    const nodes = [...copy.#walk()].map(([, node]) => node);
    for (const node of nodes) node.links = 0;
    for (const node of nodes) node.links++;
    return copy;
  }

  /** Every name, with all that a transaction must keep of it. Work folders show, so litter does. */
  tree() {
    const describe = ({ kind, mode, bytes }) => `${kind} ${mode.toString(8)} ${bytes.toString("latin1")}`;
    return Object.fromEntries([...this.#walk()].map(([path, node]) => [path, describe(node)]));
  }

  *#walk(path = "/", folder = this.root) {
    for (const [name, node] of folder.children) {
      yield [join(path, name), node];
      yield* this.#walk(join(path, name), node);
    }
  }

  #crossesDevices(from, to) {
    const { mount } = this.#traits;
    return mount !== undefined && from.startsWith(`${mount}/`) !== to.startsWith(`${mount}/`);
  }

  #logged(paths, act) {
    const look = (path) => {
      const folder = this.find(dirname(path));
      return { folder, name: folder && this.storedName(folder, basename(path)), node: this.find(path) };
    };
    const before = paths.map(look);
    const result = act();
    const edits = paths.map((path, at) => ({ ...look(path), oldName: before[at].name, old: before[at].node }));
    const follows = (edit, earlier) =>
      (edit.folder === earlier.folder && edit.name.toLowerCase() === earlier.name.toLowerCase()) ||
      edit.old === earlier.folder ||
      ((edits.length === 2 || edit.node?.kind === "folder") && edit.folder === earlier.node);
    const needs = this.#changes.filter((it) => it.edits.some((earlier) => edits.some((e) => follows(e, earlier))));
    this.#changes.push({ edits, needs });
    return result;
  }
}

function torn(flushed, written, keeps) {
  const bytes = Buffer.alloc(keeps() ? written.length : flushed.length);
  flushed.copy(bytes);
  for (let at = 0; at < Math.min(bytes.length, written.length); at += SECTOR)
    if (keeps()) written.copy(bytes, at, at, at + SECTOR);
  return bytes;
}

/** A repeatable coin that mostly says yes, since a lost change takes those that need it along. */
export function coin(seed) {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32 < 0.65;
  };
}

/** Runs `act(fs)` once. Returns its outcome, and the storage as a crash at each write or flush would find it. */
export async function crashPoints(fs, act) {
  const points = [];
  const outcome = await act(
    intercepted(fs, (name, path) => {
      if (name === "flush" || WRITES.includes(name)) points.push({ at: `${name} ${path}`, fs: fs.fork() });
    }),
  );
  return { outcome, points };
}

/** `fs`, on which call number `nth` fails, and every later one too if the fault `stays`. A write fails halfway. */
export function failingAt(fs, nth, { code = "EIO", stays = false, only = CALLS } = {}) {
  let calls = 0;
  const faulty = intercepted(fs, (name, path, bytes, attributes) => {
    if (!only.includes(name) || ++calls < nth || (calls > nth && !stays)) return;
    faulty.failed = true;
    if (calls === nth && name === "create" && !fs.stat(path)) {
      // Only a process that goes on can clear up after a cut within a sector.
      const half = Buffer.concat(bytes).length >> 1;
      fs.create(path, [Buffer.concat(bytes, stays && only === CALLS ? half - (half % SECTOR) : half)], attributes);
    }
    if (calls === nth && name === "overwrite")
      fs.overwrite(
        path,
        Buffer.concat([bytes.subarray(0, SECTOR), fs.read(path).subarray(Math.min(bytes.length, SECTOR))]),
      );
    throw ioError(code);
  });
  return faulty;
}

const recovering = (fs) => recover({ fs, cwd: "/" });

function assertOneOf(fs, trees, when) {
  const tree = fs.tree();
  const same = (other) =>
    Object.keys(other).length === Object.keys(tree).length &&
    Object.keys(other).every((key) => other[key] === tree[key]);
  if (!trees.some(same)) assert.deepEqual({ when, tree }, { when, tree: trees[0] });
}

async function assertRecovers(fs, trees, when) {
  const { status, notes, problems } = await recovering(fs);
  const surprises = notes.filter(({ code }) => code !== "recovered");
  assert.deepEqual({ when, status, surprises, problems }, { when, status: "applied", surprises: [], problems: [] });
  assertOneOf(fs, trees, when);
}

/** A kill, a power loss that keeps nothing unflushed, and some that keep part. */
const aftermaths = (fs, keeps, subsets) => [
  fs.fork(),
  fs.afterPowerLoss(),
  ...Array.from({ length: subsets }, () => fs.afterPowerLoss(keeps)),
];

/**
 * Crashes `act` at every step, and with `twice` every step of each recovery too. The tree must recover to all before or
 * all after, and a reported success must outlast a power loss. `act(fs)` may run only once. Returns the crashes tried.
 */
export async function checkCrashes(start, act, { seed = 1, subsets = 2, twice = false } = {}) {
  const [fs, keeps] = [start.fork(), coin(seed)];
  const { outcome, points } = await crashPoints(fs, act);
  assert.deepEqual([outcome.status, outcome.problems], ["applied", []]);
  const [before, after] = [start.tree(), fs.tree()];
  for (const state of aftermaths(fs, keeps, subsets)) await assertRecovers(state, [after], "after success");

  let crashes = 0;
  for (const point of points) {
    for (const state of aftermaths(point.fs, keeps, subsets)) {
      crashes++;
      const again = twice ? (await crashPoints(state.fork(), recovering)).points : [];
      await assertRecovers(state, [before, after], point.at);
      for (const second of again) {
        crashes++;
        const next = aftermaths(second.fs, keeps, 1)[crashes % 3];
        await assertRecovers(next, [before, after], `${point.at}, then ${second.at}`);
      }
    }
  }
  return crashes;
}

const withoutWorkFolders = (tree) =>
  Object.fromEntries(Object.entries(tree).filter(([path]) => !path.includes("/.patchgate")));

/**
 * Fails each call of `act` in turn, as `failingAt` does. The status must tell the truth about the files, at once and
 * after a power loss. Returns the statuses seen.
 */
export async function checkFailures(start, act, fault = {}) {
  const clean = start.fork();
  assert.equal((await act(clean)).status, "applied");
  const [before, after] = [start.tree(), clean.tree()];
  const statuses = new Set();
  for (let nth = 1; ; nth++) {
    const fs = start.fork();
    const faulty = failingAt(fs, nth, fault);
    const { status, notes } = await act(faulty);
    if (!faulty.failed) return statuses;
    statuses.add(status);
    const when = `${status} after a fault at call ${nth}`;
    const promised = status === "applied" ? after : before;
    if (status !== "broken") assert.deepEqual({ when, ...withoutWorkFolders(fs.tree()) }, { when, ...promised });
    const unflushed = notes.some(({ code }) => code === "unfinished");
    await assertRecovers(fs.afterPowerLoss(), unflushed ? [before, after] : [promised], `${when} and a power loss`);
    await assertRecovers(fs, [promised], when);
  }
}
