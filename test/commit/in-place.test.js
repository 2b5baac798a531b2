import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { applyPatch, disk, undo } from "patchgate";
import { describe, expect, test } from "vitest";
import { intercepted, ioError, PowerLossFileSystem } from "../support/power-loss.js";
import { add, envelope, move, remove, treeOf, update, workspace } from "../support/workspace.js";

describe("a file stays the same file, so it keeps its ACL, owner and watchers", () => {
  test.each([
    ["an Update", [update("a", "one", "a longer line")], "a"],
    ["an Add over it", [add("a", "a longer line")], "a"],
    ["a Delete and an Add", [remove("a"), add("a", "a longer line")], "a"],
    ["a Move with an edit", [`${move("a", "d/b")}@@\n-one\n+a longer line\n`], "d/b"],
  ])("through %s, and its undo", async (_, sections, path) => {
    const cwd = workspace({ a: "one\n" });
    const reader = fs.openSync(join(cwd, "a"), "r");
    const seen = () => {
      const bytes = Buffer.alloc(64);
      return bytes.toString("utf8", 0, fs.readSync(reader, bytes, 0, 64, 0));
    };
    const options = { cwd, yes: true, history: true };
    await applyPatch(envelope(...sections), options);
    expect([seen(), treeOf(cwd)]).toEqual(["a longer line\n", { [path]: "a longer line\n" }]);
    await undo(options);
    expect([seen(), treeOf(cwd)]).toEqual(["one\n", { a: "one\n" }]);
    fs.closeSync(reader);
  });

  test("through a rollback", async () => {
    const cwd = workspace({ a: "a\n", b: "b\n", c: "c\n", z: "z\n" });
    const inodes = () => ["a", "b", "c"].map((name) => fs.statSync(join(cwd, name)).ino);
    const before = inodes();
    const failing = intercepted(disk, (name, path) => {
      if (name === "overwrite" && path === join(cwd, "z")) throw ioError("EIO");
    });
    const patch = envelope(update("a", "a", "A"), remove("b"), move("c", "d/c"), update("z", "z", "Z"));
    expect((await applyPatch(patch, { cwd, fs: failing })).status).toBe("refused");
    expect(inodes()).toEqual(before);
  });
});

test("a move within a mounted folder is a rename, though the work folder is on another device", async () => {
  const fs = new PowerLossFileSystem({ "/a": "a\n", "/sub/b": "b\n" }, { mount: "/sub" });
  const { id } = fs.stat("/sub/b");
  await applyPatch(envelope(update("a", "a", "A"), move("sub/b", "sub/c")), { fs });
  expect(fs.stat("/sub/c").id).toBe(id);
});

test("a folder stays the same folder through a move, its undo and a rollback", async () => {
  const cwd = workspace({ "lib/sub/f": "f\n", z: "z\n" });
  const held = fs.openSync(join(cwd, "lib/sub"), "r");
  const isHeld = (path) => fs.statSync(join(cwd, path)).ino === fs.fstatSync(held).ino;
  await applyPatch(envelope(move("lib/", "new/core/")), { cwd, history: true });
  expect(isHeld("new/core/sub")).toBe(true);
  await undo({ cwd });
  expect(isHeld("lib/sub")).toBe(true);
  const failing = intercepted(disk, (name, path) => {
    if (name === "overwrite" && path === join(cwd, "z")) throw ioError("EIO");
  });
  for (const section of [move("lib/", "core/"), remove("lib/")]) {
    const { problems } = await applyPatch(envelope(section, update("z", "z", "Z")), { cwd, fs: failing, yes: true });
    expect([problems[0].code, isHeld("lib/sub"), treeOf(cwd)]).toEqual(["io", true, { "lib/sub/f": "f\n", z: "z\n" }]);
  }
  fs.closeSync(held);
});

test("a file that appears in a folder as it is deleted is not lost", async () => {
  const cwd = workspace({ "lib/f": "f\n" });
  const writing = intercepted(disk, (name, path) => {
    if (name === "rename" && path === join(cwd, "lib/f")) fs.writeFileSync(join(cwd, "lib/late"), "late\n");
  });
  const { problems } = await applyPatch(envelope(remove("lib/")), {
    cwd,
    fs: writing,
    approver: () => true,
    policy: { approval: "always" },
  });
  expect([problems[0].code, treeOf(cwd)]).toEqual(["plan-changed", { "lib/f": "f\n", "lib/late": "late\n" }]);
});

test("a Move with an edit leaves the file's other hard links alone", async () => {
  const cwd = workspace({ a: "one\n", twin: { hardlink: "a" } });
  await applyPatch(envelope(`${move("a", "b")}@@\n-one\n+two\n`), { cwd, yes: true });
  expect(treeOf(cwd)).toEqual({ b: "two\n", twin: "one\n" });
});

describe("while a commit runs", () => {
  const TREE = { ".gitignore": ".env\n", ".env": "KEY=canary\n", a: "a\n", gone: "gone\n", old: "old\n" };
  const PATCH = envelope(
    update(".env", "KEY=canary", "KEY=x"),
    update("a", "a", "A"),
    remove("gone"),
    move("old", "new"),
  );
  const AFTER = { ".gitignore": ".env\n", ".env": "KEY=x\n", a: "A\n", new: "old\n" };

  test("git sees no work file", async () => {
    const cwd = workspace(TREE);
    const git = (...args) => execFileSync("git", args, { cwd, encoding: "utf8" });
    git("init", "-q");
    const listings = [];
    const watched = intercepted(
      disk,
      (name) => name === "flush" && listings.push(git("status", "--porcelain", "-uall")),
    );
    expect((await applyPatch(PATCH, { cwd, fs: watched, yes: true })).status).toBe("applied");
    expect(listings.map((listing) => listing.includes(".patchgate"))).toEqual([false, false, false]);
  });

  test("a file that an editor saves is not mixed with the patch, which is planned again", async () => {
    const cwd = workspace({ a: "a\n", b: "top\nb\n" });
    let saves = 0;
    const onProgress = ({ stage, done }) => {
      if (stage === "write" && done === 1 && saves++ === 0) fs.writeFileSync(join(cwd, "b"), "a new top\nb\n");
    };
    await applyPatch(envelope(update("a", "a", "A"), update("b", "b", "B")), { cwd, onProgress });
    expect(treeOf(cwd)).toEqual({ a: "A\n", b: "a new top\nB\n" });
  });

  test("its work folder may be removed at any moment, and the outcome is still true", async () => {
    const statuses = new Set();
    for (let nth = 1, calls = Infinity; nth <= calls; nth++) {
      const cwd = workspace(TREE);
      calls = 0;
      const cleaning = intercepted(disk, () => {
        if (++calls === nth) fs.rmSync(join(cwd, ".patchgate"), { recursive: true, force: true });
      });
      const { status } = await applyPatch(PATCH, { cwd, fs: cleaning, yes: true });
      statuses.add(status);
      expect({ nth, ...treeOf(cwd) }).toEqual({ nth, ...(status === "applied" ? AFTER : TREE) });
    }
    expect([...statuses].sort()).toEqual(["applied", "refused"]);
  });
});

test("20 files in 20 folders take one work folder, three rounds of flushes, and one flush each plus five", async () => {
  const paths = Array.from({ length: 20 }, (_, n) => `src/d${n}/f`);
  const cwd = workspace(Object.fromEntries(paths.map((path) => [path, "old\n"])));
  const [rounds, made] = [[], []];
  const counted = intercepted(disk, (name, first, second) => {
    if (name === "flush") rounds.push(first.length + second.length);
    if (name === "makeFolder") made.push(first);
  });
  await applyPatch(envelope(...paths.map((path) => update(path, "old", "new"))), { cwd, fs: counted });
  expect({ rounds, made }).toEqual({ rounds: [4, 20, 1], made: [join(cwd, "src/.patchgate")] });
});
