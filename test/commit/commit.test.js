import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { basename, join } from "node:path";
import {
  applyPatch,
  approve,
  assess,
  commit,
  disk,
  loadRuleset,
  parsePatch,
  planPatch,
  recover,
  undo,
} from "patchgate";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { intercepted, ioError, PowerLossFileSystem } from "../support/power-loss.js";
import { add, CLI, cli, envelope, move, remove, treeOf, update, workspace } from "../support/workspace.js";

const TREE = { a: "a\n", b: "b\n", c: "c\n" };
const AFTER = { a: "A\n", b: "B\n", c: "C\n" };
const PATCH = envelope(update("a", "a", "A"), update("b", "b", "B"), update("c", "c", "C"));
const codes = (list) => list.map(({ code }) => code);

/** An approver that lets something happen before it says yes. */
const approvingAfter = (act) => ({
  policy: { approval: "always" },
  approver() {
    act();
    return true;
  },
});

describe("a file that changes between plan and commit", () => {
  test("is planned on again, if it changes while the journal is flushed and nobody was asked", async () => {
    const cwd = workspace(TREE);
    let flushes = 0;
    const racing = intercepted(disk, (name) => {
      if (name === "flush" && flushes++ === 0) fs.appendFileSync(join(cwd, "b"), "mine\n");
    });
    expect((await applyPatch(PATCH, { cwd, fs: racing })).status).toBe("applied");
    expect(treeOf(cwd)).toEqual({ ...AFTER, b: "B\nmine\n" });
  });

  test.each([
    ["edited", (path) => fs.writeFileSync(path, "x\n")],
    ["deleted", (path) => fs.rmSync(path)],
    ["made private", (path) => fs.chmodSync(path, 0o600)],
    ["given a hard link", (path) => fs.linkSync(path, `${path}2`)],
    ["created", (path) => fs.writeFileSync(`${path}new`, "x\n")],
  ])("is refused if it was %s after a person saw the plan", async (_, change) => {
    const cwd = workspace(TREE);
    let left;
    const options = approvingAfter(() => {
      change(join(cwd, "b"));
      left = treeOf(cwd);
    });
    const outcome = await applyPatch(PATCH + envelope(add("bnew", "n")), { cwd, ...options });
    expect(codes(outcome.problems)).toEqual(["plan-changed"]);
    expect(treeOf(cwd)).toEqual(left);
  });

  test("is refused by the commit stage alone", async () => {
    const cwd = workspace(TREE);
    const plan = (await planPatch(parsePatch(PATCH).value, { cwd })).value;
    const approved = approve(plan, assess(plan, (await loadRuleset({ cwd })).value));
    fs.writeFileSync(join(cwd, "c"), "x\n");
    expect(codes((await commit(approved)).problems)).toEqual(["plan-changed"]);
    fs.writeFileSync(join(cwd, "c"), "c\n");
    expect((await commit(approved)).value.files).toHaveLength(3);
    expect(treeOf(cwd)).toEqual(AFTER);
  });
});

test.each(["d", "d/e"])("%s, swapped for a symlink after approval, is not followed", async (folder) => {
  const cwd = workspace({ "d/e/a": "a\n" });
  let left;
  const options = approvingAfter(() => {
    fs.renameSync(join(cwd, folder), join(cwd, "../outside"));
    fs.symlinkSync(join(cwd, "../outside"), join(cwd, folder));
    left = treeOf(cwd);
  });
  const outcome = await applyPatch(envelope(update("d/e/a", "a", "A"), add("d/e/f/n", "n")), { cwd, ...options });
  expect(codes(outcome.problems)).toEqual(["plan-changed"]);
  expect(treeOf(cwd)).toEqual(left);
});

test("a link to a folder can make way for a folder with the same subfolders", async () => {
  const cwd = workspace({ "real/sub/a": "a\n", link: { symlink: "real" } });
  await applyPatch(envelope(remove("link"), add("link/sub/a", "new")), { cwd });
  expect(treeOf(cwd)).toEqual({ "real/sub/a": "a\n", "link/sub/a": "new\n" });
});

describe("a rollback that fails", () => {
  test("reports what is restored and what is not, and a later run finishes it", async () => {
    const cwd = workspace(TREE);
    const failing = intercepted(disk, (name, path, bytes) => {
      if (name === "overwrite" && (path === join(cwd, "c") || String(bytes) === "b\n")) throw ioError("EIO");
    });
    const { status, problems, rollback } = await applyPatch(PATCH, { cwd, fs: failing });
    expect([status, codes(problems)]).toEqual(["broken", ["rollback-failed"]]);
    expect(rollback).toEqual({
      cause: "EIO: injected",
      restored: [join(cwd, "a")],
      kept: [],
      notRestored: [{ path: join(cwd, "b"), reason: "EIO: injected" }],
    });
    expect((await recover({ cwd, fs: failing })).status).toBe("broken");
    expect((await recover({ cwd })).status).toBe("applied");
    expect(treeOf(cwd)).toEqual(TREE);
  });

  test("exits with 5", () => {
    const fault = `const fs = require("node:fs"), { openSync } = fs;
      let edits = 0;
      fs.openSync = (path, flags, mode) => {
        if (flags & fs.constants.O_RDWR && ++edits > 1) throw Object.assign(new Error("EIO: injected"), { code: "EIO" });
        return openSync(path, flags, mode);
      };`;
    const cwd = workspace({ ...TREE, "../fault.cjs": fault });
    const env = { ...process.env, NODE_OPTIONS: "--require ../fault.cjs" };
    const { status, stdout } = cli(cwd, ["--json"], PATCH, { env });
    expect(status).toBe(5);
    expect(JSON.parse(stdout).rollback.notRestored).toMatchObject([{ path: join(cwd, "a") }]);
    expect(cli(cwd, ["recover"]).status).toBe(0);
    expect(treeOf(cwd)).toEqual({ ...TREE, "../fault.cjs": fault });
  });

  test("because someone edited a patched file does not claim that nothing changed", async () => {
    const cwd = workspace(TREE);
    const failing = intercepted(disk, (name, path) => {
      if (name !== "overwrite" || path !== join(cwd, "c")) return;
      fs.appendFileSync(join(cwd, "a"), "mine\n");
      throw ioError("EIO");
    });
    const { status, rollback, problems } = await applyPatch(PATCH, { cwd, fs: failing });
    expect(status).toBe("broken");
    const [{ original }] = rollback.kept;
    expect(problems[0].evidence.join()).toContain(original);
    const saved = {
      ".patchgate/.gitignore": "*\n",
      [`.patchgate/${basename(original)}`]: { text: "a\n", mode: "600" },
    };
    expect(treeOf(cwd)).toEqual({ ...TREE, a: "A\nmine\n", ...saved });
  });
});

describe("a file that is busy", () => {
  const start = new PowerLossFileSystem({ "/a": "a\n", "/b": "b\n", "/c": "c\n", "/twin": { hardlink: "/c" } });

  test.each(["EPERM", "EBUSY"])("for a moment (%s) is waited for, at every kind of write", async (code) => {
    const [storage, refused] = [start.fork(), new Set(["stat", "list", "read"])];
    const busy = intercepted(storage, (name) => {
      if (refused.has(name)) return;
      refused.add(name);
      throw ioError(code);
    });
    expect((await applyPatch(PATCH, { fs: busy, yes: true })).status).toBe("applied");
    expect(Object.keys(storage.tree()).sort()).toEqual(["/a", "/b", "/c", "/twin"]);
    expect(storage.snapshot()).toEqual({ "/a": "A\n", "/b": "B\n", "/c": "C\n", "/twin": "C\n" });
  });

  test("for good is given up on, and the rest rolled back", async () => {
    const storage = start.fork();
    const busy = intercepted(storage, (name, path) => {
      if (name === "overwrite" && path === "/b") throw ioError("EBUSY");
    });
    const { problems } = await applyPatch(PATCH, { fs: busy, yes: true });
    expect(problems).toMatchObject([{ code: "io", message: expect.stringContaining("/b is in use") }]);
    expect(storage.tree()).toEqual(start.tree());
  });
});

describe("where case is ignored", () => {
  async function applied(...sections) {
    const storage = new PowerLossFileSystem({ "/readme": "one\ntwo\n" }, { ignoresCase: true });
    const { problems } = await applyPatch(envelope(...sections), { fs: storage });
    return { problems: codes(problems), names: Object.keys(storage.tree()), files: storage.snapshot() };
  }

  test("a file can be renamed by case alone", async () => {
    expect((await applied(move("readme", "README"))).files).toEqual({ "/README": "one\ntwo\n" });
  });

  test("edits under two spellings of one file both count", async () => {
    const { files } = await applied(update("readme", "one", "1"), update("README", "two", "2"));
    expect(files).toEqual({ "/readme": "1\n2\n" });
  });

  test.each([
    ["new", "NEW"],
    ["new/a", "NEW/b"],
  ])("the new files %s and %s are refused as one name", async (first, second) => {
    const result = await applied(add(first, "1"), add(second, "2"));
    expect(result).toMatchObject({ problems: ["file-exists"], names: ["/readme"] });
  });
});

describe("a file over the size limit", () => {
  const BIG = "big\n".repeat(10);
  const policy = { limits: { fileBytes: 20 } };

  test("is moved, moved back and deleted without being read", async () => {
    const cwd = workspace({ big: BIG });
    const reads = [];
    const watched = intercepted(disk, (name, path) => name === "read" && reads.push(path));
    const options = { cwd, policy, fs: watched, history: true };
    await applyPatch(envelope(move("big", "d/big")), options);
    expect(treeOf(cwd)).toEqual({ "d/big": BIG });
    await undo(options);
    expect(treeOf(cwd)).toEqual({ big: BIG });
    expect(codes((await applyPatch(envelope(remove("big")), options)).notes)).toEqual(["no-history"]);
    expect([treeOf(cwd), reads]).toEqual([{}, []]);
  });

  test("is not written in place, where no rollback could restore it", async () => {
    const cwd = workspace({ big: BIG, twin: { hardlink: "big" } });
    const outcome = await applyPatch(envelope(add("big", "small")), { cwd, policy, yes: true });
    expect(codes(outcome.problems)).toEqual(["too-large"]);
    expect(treeOf(cwd)).toEqual({ big: BIG, twin: BIG });
  });
});

const hasOtherDevice = fs.existsSync("/dev/shm") && fs.statSync("/dev/shm").dev !== fs.statSync(workspace()).dev;

test.skipIf(!hasOtherDevice)("a root on another device takes part in commit, rollback and undo", async () => {
  const root = fs.mkdtempSync("/dev/shm/patchgate-test-");
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const tree = { run: { text: "run\n".repeat(300_000), mode: "750" }, link: { symlink: "run" }, z: "z\n" };
  const cwd = workspace(tree);
  const patch = envelope(move("run", join(root, "d/run")), move("link", join(root, "link")), update("z", "z", "Z"));
  const options = { cwd, policy: { roots: [root] }, history: true };
  const failing = intercepted(disk, (name, path) => {
    if (name === "overwrite" && path === join(cwd, "z")) throw ioError("EIO");
  });
  expect((await applyPatch(patch, { ...options, fs: failing })).status).toBe("refused");
  expect([treeOf(cwd), treeOf(root, root)]).toEqual([tree, {}]);
  await applyPatch(patch, options);
  expect([treeOf(cwd), treeOf(root, root)]).toEqual([{ z: "Z\n" }, { "d/run": tree.run, link: tree.link }]);
  await undo(options);
  expect([treeOf(cwd), treeOf(root, root)]).toEqual([tree, {}]);
});

test.skipIf(process.platform === "win32")("5,000 files need no more than 256 descriptors", () => {
  const names = Array.from({ length: 5000 }, (_, n) => `d${n % 300}/f${n}`);
  const cwd = workspace(Object.fromEntries(names.map((name) => [name, "old\n"])));
  const input = envelope(names.map((name) => update(name, "old", "new")).join(""));
  const run = spawnSync("sh", ["-c", 'ulimit -n 256 && exec "$0" "$1"', process.execPath, CLI], { cwd, input });
  expect([run.status, String(run.stderr)]).toEqual([0, ""]);
  expect(treeOf(cwd)).toEqual(Object.fromEntries(names.map((name) => [name, "new\n"])));
});

test.each([
  ["a file", "text\n"],
  ["a link", { symlink: "../outside" }],
])("a .patchgate that is %s is refused, and left alone", async (_, entry) => {
  const tree = { ...TREE, ".patchgate": entry, "../outside/elsewhere-1-1-a-a.0.old": "precious\n" };
  const cwd = workspace(tree);
  expect(codes((await applyPatch(PATCH, { cwd })).problems)).toEqual(["not-a-folder"]);
  await recover({ cwd });
  expect(treeOf(cwd)).toEqual(tree);
});

test.each([
  ["flush", "refused", TREE],
  ["overwrite", "applied", AFTER],
])("a signal that arrives at the first %s ends as %s", async (call, status, tree) => {
  const [cwd, signal] = [workspace(TREE), { aborted: false }];
  const watched = intercepted(disk, (name) => {
    signal.aborted ||= name === call;
  });
  expect((await applyPatch(PATCH, { cwd, fs: watched, signal })).status).toBe(status);
  expect(treeOf(cwd)).toEqual(tree);
});

test("the library takes over neither its host's signals nor its exit", async () => {
  const added = vi.fn();
  process.on("newListener", added);
  onTestFinished(() => process.off("newListener", added));
  vi.resetModules();
  const library = await import("../../src/index.js");
  const options = { cwd: workspace(TREE), history: true };
  const outcomes = [
    await library.applyPatch(PATCH, options),
    await library.undo(options),
    await library.recover(options),
  ];
  expect(outcomes.map(({ status }) => status)).toEqual(["applied", "applied", "applied"]);
  expect(added).not.toHaveBeenCalled();
  expect(process.exitCode).toBeUndefined();
});
