import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { applyPatch, disk, MemoryFileSystem, recover } from "patchgate";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { beginHolding, endHolding, isRunning } from "../../src/fs/holder.js";
import { coin, intercepted, ioError } from "../support/power-loss.js";
import { add, CLI, cli, envelope, move, remove, treeOf, update, workspace } from "../support/workspace.js";

const numbers = (count) => Array.from({ length: count }, (_, n) => n);
const lines = (count, word) =>
  numbers(count)
    .map((n) => `${word} ${n}\n`)
    .join("");
const pair = (count, word) => ({ "x/a": lines(count, word), "y/b": lines(count, word) });
/** Half of the writers name the files in the other order. */
const writer = (n) =>
  envelope(...(n % 2 ? ["x/a", "y/b"] : ["y/b", "x/a"]).map((path) => update(path, `old ${n}`, `new ${n}`)));

test("50 concurrent calls in one process all apply", async () => {
  const cwd = workspace(pair(50, "old"));
  const outcomes = await Promise.all(numbers(50).map((n) => applyPatch(writer(n), { cwd })));
  expect(outcomes.flatMap(({ problems }) => problems)).toEqual([]);
  expect(treeOf(cwd)).toEqual(pair(50, "new"));
});

test.each([1, 2, 3])("writers whose every call may be overtaken lose no edit (seed %i)", async (seed) => {
  const [storage, flip] = [new MemoryFileSystem(pair(12, "old")), coin(seed)];
  const slow = intercepted(storage, async () => {
    while (flip()) await new Promise(setImmediate);
  });
  const outcomes = await Promise.all(numbers(12).map((n) => applyPatch(writer(n), { fs: slow })));
  expect(outcomes.flatMap(({ problems }) => problems)).toEqual([]);
  expect(storage.snapshot()).toEqual({ "/x/a": lines(12, "new"), "/y/b": lines(12, "new") });
});

test("a rival that steps back and announces itself again keeps its lock", async () => {
  const rival = await beginHolding();
  const lock = `/.patchgate/${rival}.lock`;
  const storage = new MemoryFileSystem({ [lock]: "" });
  // The rival is listed, then gone when looked at, then back.
  let looks = 0;
  const stat = (path) => (path === lock && ++looks === 1 ? undefined : storage.stat(path));
  await applyPatch(envelope(add("a", "a")), { fs: { ...intercepted(storage, () => {}), stat } });
  endHolding(rival);
  expect(storage.snapshot()).toEqual({ [lock]: "", "/a": "a\n" });
});

const NOBODY = { uid: 65534, gid: 65534 };
const isRoot = process.getuid?.() === 0;
const ordinaryUser = isRoot ? NOBODY : {};
const canRun = process.platform !== "win32" && cli("/", ["--version"], "", ordinaryUser).status === 0;

function ownedWorkspace(tree) {
  const cwd = workspace(tree);
  fs.chmodSync(join(cwd, ".."), 0o755);
  if (isRoot)
    for (const name of ["", ...fs.readdirSync(cwd, { recursive: true })]) fs.chownSync(join(cwd, name), 65534, 65534);
  return cwd;
}

describe.skipIf(!canRun)("as a user other than root", () => {
  const run = (cwd, ...sections) => cli(cwd, ["--no-history"], envelope(...sections), ordinaryUser);

  test("a read-only file is not edited, but can be moved", () => {
    const tree = { a: "a\n", fixed: { text: "f\n", mode: "444" } };
    const cwd = ownedWorkspace(tree);
    const refused = run(cwd, update("a", "a", "A"), update("fixed", "f", "F"));
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("error[no-permission]") });
    expect(treeOf(cwd)).toEqual(tree);
    expect(run(cwd, move("fixed", "moved")).status).toBe(0);
    expect(treeOf(cwd)).toEqual({ a: "a\n", moved: tree.fixed });
  });

  test.each([
    ["d", [update("d/e/b", "b", "B"), update("d/f/c", "c", "C")]],
    ["d/e", [update("d/e/b", "b", "B")]],
    [".", [update("a/a", "a", "A"), update("d/e/b", "b", "B")]],
  ])("files are edited though the folder %s is read-only", (folder, sections) => {
    const cwd = ownedWorkspace({ "a/a": "a\n", "d/e/b": "b\n", "d/f/c": "c\n" });
    fs.chmodSync(join(cwd, folder), 0o555);
    expect(run(cwd, ...sections)).toMatchObject({ status: 0, stderr: "" });
    fs.chmodSync(join(cwd, folder), 0o755);
    expect(Object.keys(treeOf(cwd)).sort()).toEqual(["a/a", "d/e/b", "d/f/c"]);
    expect(treeOf(cwd)["d/e/b"]).toBe("B\n");
  });

  test.each([add("d/e/n", "n"), remove("d/b")])("a read-only folder refuses %j", (section) => {
    const tree = { a: "a\n", "d/b": "b\n" };
    const cwd = ownedWorkspace(tree);
    fs.chmodSync(join(cwd, "d"), 0o555);
    const refused = run(cwd, update("a", "a", "A"), section);
    fs.chmodSync(join(cwd, "d"), 0o755);
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("error[no-permission]") });
    expect(treeOf(cwd)).toEqual(tree);
  });
});

describe.skipIf(!isRoot || !canRun)("with two users in one folder", () => {
  async function runAs(uid, cwd, patch) {
    const child = spawn(process.execPath, [CLI, "--no-history", "--json"], { cwd, uid, gid: 65534 });
    const output = child.stdout.toArray();
    child.stdin.end(patch);
    await once(child, "close");
    return JSON.parse(Buffer.concat(await output));
  }

  function sharedWorkspace(tree) {
    const cwd = ownedWorkspace(tree);
    for (const name of ["", ...fs.readdirSync(cwd, { recursive: true })]) fs.chmodSync(join(cwd, name), 0o775);
    return cwd;
  }

  test("racing writers queue up", async () => {
    const cwd = sharedWorkspace(pair(6, "old"));
    const outcomes = await Promise.all(numbers(6).map((n) => runAs(65533 + (n % 2), cwd, writer(n))));
    expect(outcomes.flatMap(({ problems }) => problems)).toEqual([]);
    const file = { text: lines(6, "new"), mode: "775" };
    expect(treeOf(cwd)).toEqual({ "x/a": file, "y/b": file });
  });

  test("one does not plan on what the other has half written", async () => {
    const cwd = sharedWorkspace(pair(2, "old"));
    let second;
    const pausing = intercepted(disk, async (name) => {
      if (name !== "overwrite" || second) return;
      second = runAs(65534, cwd, writer(1));
      await new Promise((resolve) => setTimeout(resolve, 500));
    });
    await applyPatch(writer(0), { cwd, fs: pausing });
    expect((await second).problems).toEqual([]);
    expect(treeOf(cwd)["y/b"].text).toBe(lines(2, "new"));
  });

  test("one waits for the other, even if it cannot look into the other's work folder", async () => {
    const cwd = sharedWorkspace({ a: "1\n2\n" });
    let second;
    const pausing = intercepted(disk, async (name) => {
      if (name !== "overwrite") return;
      fs.chmodSync(join(cwd, ".patchgate"), 0o700);
      second = runAs(65534, cwd, envelope(update("a", "2", "two")));
      await new Promise((resolve) => setTimeout(resolve, 500));
    });
    await applyPatch(envelope(update("a", "1", "one")), { cwd, fs: pausing });
    expect((await second).problems).toEqual([]);
    expect(treeOf(cwd)).toEqual({ a: { text: "one\ntwo\n", mode: "775" } });
  });

  test("what the other has left is named, and not touched", async () => {
    const cwd = sharedWorkspace({ a: "a\n" });
    fs.mkdirSync(join(cwd, ".patchgate"));
    fs.writeFileSync(join(cwd, ".patchgate/elsewhere-1-1-a-a.0.old"), "theirs\n");
    const left = treeOf(cwd);
    const { problems } = await runAs(65534, cwd, envelope(update("a", "a", "A")));
    expect(problems).toMatchObject([{ code: "locked", path: join(cwd, ".patchgate") }]);
    expect(treeOf(cwd)).toEqual(left);
  });

  test("an edit keeps another user's ownership", async () => {
    const cwd = sharedWorkspace({ a: "a\n" });
    await runAs(65533, cwd, envelope(update("a", "a", "A")));
    expect([fs.statSync(join(cwd, "a")), treeOf(cwd).a.text]).toMatchObject([NOBODY, "A\n"]);
  });

  test("where a deleted file's group cannot be restored, its rights do not pass to another", async () => {
    const cwd = sharedWorkspace({ a: "a\n", "../state": { dir: true } });
    fs.chownSync(join(cwd, "a"), 65534, 0);
    fs.chownSync(join(cwd, "../state"), 65534, 0);
    fs.chmodSync(join(cwd, "a"), 0o640);
    const options = { ...NOBODY, env: { ...process.env, XDG_STATE_HOME: join(cwd, "../state") } };
    cli(cwd, [], envelope(remove("a")), options);
    cli(cwd, ["undo"], "", options);
    expect(treeOf(cwd).a).toEqual({ text: "a\n", mode: "600" });
  });
});

test("writers whose work folders are at different depths exclude each other", async () => {
  const [storage, flip] = [new MemoryFileSystem(pair(12, "old")), coin(4)];
  const slow = intercepted(storage, async () => {
    while (flip()) await new Promise(setImmediate);
  });
  const alone = (n) => ["x/a", "y/b"].map((path) => envelope(update(path, `old ${n}`, `new ${n}`)));
  const patches = numbers(12).flatMap((n) => (n % 3 ? alone(n) : writer(n)));
  const outcomes = await Promise.all(patches.map((patch) => applyPatch(patch, { fs: slow })));
  expect(outcomes.flatMap(({ problems }) => problems)).toEqual([]);
  expect(storage.snapshot()).toEqual({ "/x/a": lines(12, "new"), "/y/b": lines(12, "new") });
});

test("a lock that cannot be traced to its process counts only while it is renewed", async () => {
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
  onTestFinished(() => vi.useRealTimers());
  const storage = new MemoryFileSystem({ "/a": "a\n" });
  const believed = [];
  const stalling = intercepted(storage, async (name, path) => {
    if (name !== "overwrite" || path !== "/a") return;
    const lock = `/.patchgate/${storage.list("/.patchgate").find((it) => it.endsWith(".lock"))}`;
    const { changedAt } = storage.stat(lock);
    await vi.advanceTimersByTimeAsync(45_000);
    for (const time of [changedAt, storage.stat(lock).changedAt]) believed.push(await isRunning("other-1-0-a-a", time));
  });
  await applyPatch(envelope(update("a", "a", "A")), { fs: stalling });
  expect(believed).toEqual([false, true]);
});

test("a lock that has lapsed does not count again when its seal is removed", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const storage = new MemoryFileSystem({ "/a": "a\n" });
  let dead = false;
  const dying = intercepted(storage, (name) => {
    dead ||= name === "overwrite";
    if (dead) throw ioError("EIO");
  });
  await applyPatch(envelope(update("a", "a", "A")), { fs: dying });
  // As if it had run in another container.
  for (const name of storage.list("/.patchgate"))
    storage.rename(`/.patchgate/${name}`, `/.patchgate/${name.replace(/^\w+-/, "other-")}`);
  vi.setSystemTime(Date.now() + 45_000);
  await recover({ fs: storage, trustCopies: true, signal: AbortSignal.timeout(2000) });
  expect(storage.list("/")).toEqual(["a"]);
});

test("a writer whose earlier lock lingers, as on Windows, takes a new one before it writes", async () => {
  const storage = new MemoryFileSystem({ "/a": "a\n" });
  let locks = 0;
  const lingering = intercepted(storage, (name, path) => {
    if (name === "create" && path.endsWith(".lock") && ++locks < 3) throw ioError("EEXIST");
  });
  const { status } = await applyPatch(envelope(update("a", "a", "A")), { fs: lingering });
  expect([status, locks, storage.snapshot()]).toEqual(["applied", 3, { "/a": "A\n" }]);
});
