import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { applyPatch, disk, redo, undo } from "patchgate";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { intercepted, ioError } from "../support/power-loss.js";
import { lacks } from "../support/programs.js";
import { add, cli, envelope, move, remove, update, workspace } from "../support/workspace.js";

/** Lets one more user write, and shuts the file's group out. Its mode then reads 660. */
const SHUTS_OUT_GROUP = "u:12345:rw,g::-,o::-";

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" });
const accessTo = (cwd, path) => run(cwd, "getfacl", "--numeric", "--absolute-names", path).replace(/^# file.*/, "");

describe.skipIf(lacks("setfacl"))("a file that is made anew lets in nobody new", () => {
  function guarded(tree = { a: "a\n", b: "b\n" }) {
    const cwd = workspace(tree);
    run(cwd, "setfacl", "-m", SHUTS_OUT_GROUP, "a");
    return { cwd, before: accessTo(cwd, "a"), options: { cwd, yes: true, history: true } };
  }

  test.each([
    ["a Delete", [remove("a")]],
    ["an edit and a Delete", [update("a", "a", "A"), remove("a")]],
    ["a Move over it", [move("b", "a")]],
    ["a Move of a rewritten file over it", [remove("b"), add("b", "B"), move("b", "a")]],
    ["a Move and a Delete", [move("a", "c"), remove("c")]],
  ])("when %s is undone", async (_, sections) => {
    const { cwd, before, options } = guarded();
    expect((await applyPatch(envelope(...sections), options)).status).toBe("applied");
    for (const step of [undo, redo, undo]) expect((await step(options)).status).toBe("applied");
    expect(accessTo(cwd, "a")).toBe(before);
  });

  test.skipIf(lacks("python3"))("beside an attribute whose name is not UTF-8", async () => {
    const { cwd, before, options } = guarded();
    run(cwd, "python3", "-c", "import os; os.setxattr('a', b'user.caf\\xe9', b'x')");
    await applyPatch(envelope(remove("a")), options);
    await undo(options);
    expect(accessTo(cwd, "a")).toBe(before);
  });

  test("through the command", () => {
    const { cwd, before } = guarded();
    expect([cli(cwd, [], envelope(remove("a"))).status, cli(cwd, ["undo"]).status]).toEqual([0, 0]);
    expect(accessTo(cwd, "a")).toBe(before);
  });

  test.each([
    ["moved and edited", [`${move("a", "c")}@@\n-a\n+A\n`], "c"],
    ["deleted and added", [remove("a"), add("a", "A")], "a"],
  ])("when a hard-linked file is %s", async (_, sections, path) => {
    const { cwd, before, options } = guarded();
    fs.linkSync(join(cwd, "a"), join(cwd, "twin"));
    await applyPatch(envelope(...sections), options);
    expect([fs.readFileSync(join(cwd, path), "utf8"), accessTo(cwd, path)]).toEqual(["A\n", before]);
  });

  test.each([
    ["deleted, added and moved", [remove("a"), add("a", "A"), move("a", "c")], "c"],
    ["deleted, added and moved over another", [remove("a"), add("a", "A"), move("a", "b")], "b"],
    ["too large to read, and added over", [add("a", "A")], "a", 1],
    ["too large to read, and deleted and added", [remove("a"), add("a", "A")], "a", 1],
    ["too large to read, and moved and added over", [move("a", "c"), add("c", "A")], "c", 1],
  ])("when it is %s", async (_, sections, path, fileBytes) => {
    const { cwd, before, options } = guarded();
    await applyPatch(envelope(...sections), { ...options, policy: fileBytes && { limits: { fileBytes } } });
    expect([fs.readFileSync(join(cwd, path), "utf8"), accessTo(cwd, path)]).toEqual(["A\n", before]);
  });

  test("when it is copied to another device", async () => {
    const { cwd, before, options } = guarded();
    const other = fs.mkdtempSync("/dev/shm/patchgate-test-");
    try {
      expect((await applyPatch(envelope(move("a", `${other}/a`)), options)).status).toBe("applied");
      expect(accessTo(cwd, `${other}/a`)).toBe(before);
    } finally {
      fs.rmSync(other, { recursive: true });
    }
  });

  test("when a rollback finds its work folder gone", async () => {
    const { cwd, before } = guarded();
    const failing = intercepted(disk, (name, path) => {
      if (name !== "overwrite" || path !== join(cwd, "b")) return;
      fs.rmSync(join(cwd, ".patchgate"), { recursive: true, force: true });
      throw ioError("EIO");
    });
    const storage = { ...failing, extendedAttributes: disk.extendedAttributes };
    const outcome = await applyPatch(envelope(remove("a"), update("b", "b", "B")), { cwd, fs: storage });
    expect([outcome.status, accessTo(cwd, "a")]).toEqual(["refused", before]);
  });

  test("in a folder whose default ACL it never had", async () => {
    const cwd = workspace({ a: "a\n" });
    fs.chmodSync(join(cwd, "a"), 0o640);
    run(cwd, "setfacl", "-d", "-m", "u:12345:rw", ".");
    const before = accessTo(cwd, "a");
    await applyPatch(envelope(remove("a")), { cwd, history: true });
    await undo({ cwd });
    expect(accessTo(cwd, "a")).toBe(before);
  });

  test("and nor does a folder, which gets its group and default ACL back too", async () => {
    const { cwd, options } = guarded({ "a/f": "f\n" });
    run(cwd, "setfacl", "-m", "u::rwx,d:u:54321:r", "a");
    fs.chownSync(join(cwd, "a"), -1, process.getuid() === 0 ? 4242 : process.getgroups().at(-1));
    const access = () => [accessTo(cwd, "a"), accessTo(cwd, "a/f")];
    const before = access();
    await applyPatch(envelope(remove("a/")), options);
    await undo(options);
    expect(access()).toEqual(before);
  });

  test("without its group it has no ACL, and still its other attributes", () => {
    const { cwd } = guarded();
    const others = { "user.note": "eA==" };
    const extended = { ...disk.extendedAttributes(join(cwd, "a")), ...others };
    const refusing = vi.spyOn(fs, "fchownSync").mockImplementation(() => {
      throw ioError("EPERM");
    });
    onTestFinished(() => refusing.mockRestore());
    const path = join(cwd, "c");
    disk.create(path, [], { mode: 0o660, owner: { uid: 4242, gid: 4242 }, extended });
    expect([fs.statSync(path).mode & 0o777, disk.extendedAttributes(path)]).toEqual([0o600, others]);
  });

  test("only its owner gets in if its ACL cannot be set", () => {
    const path = join(workspace(), "a");
    disk.create(path, [], { mode: 0o664, extended: { "system.posix_acl_access": "AAAA" } });
    expect(fs.statSync(path).mode & 0o777).toBe(0o600);
  });
});

test.each([
  [0o604, 0o600],
  [0o640, 0o600],
  [0o664, 0o644],
])("with another group, a file gives both groups only what both had (case %#)", (mode, expected) => {
  const path = join(workspace(), "a");
  const chown = vi.spyOn(fs, "fchownSync").mockImplementation(() => {
    throw ioError("EPERM");
  });
  onTestFinished(() => chown.mockRestore());
  disk.create(path, [], { mode, owner: { uid: 4242, gid: 4242 } });
  expect(fs.statSync(path).mode & 0o777).toBe(expected);
});

test.each(["private/a", "private/"])("while %s is being deleted, no other user can reach its content", async (path) => {
  const cwd = workspace({ "private/a": "secret\n", z: "z\n" });
  const holders = (folder) =>
    fs.readdirSync(folder).flatMap((name) => {
      const [child, stats] = [join(folder, name), fs.statSync(join(folder, name))];
      if ((stats.mode & 0o077) === 0) return [];
      return stats.isDirectory() ? holders(child) : fs.readFileSync(child, "utf8").includes("secret") ? [child] : [];
    });
  fs.chmodSync(join(cwd, "private"), 0o700);
  const exposed = [];
  const watching = intercepted(disk, () => exposed.push(...holders(cwd)));
  const outcome = await applyPatch(envelope(remove(path), update("z", "z", "Z")), { cwd, fs: watching });
  expect([outcome.status, exposed]).toEqual(["applied", []]);
});
