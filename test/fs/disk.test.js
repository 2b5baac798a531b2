import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { applyPatch, disk, MemoryFileSystem, openWorkspace } from "patchgate";
import { afterEach, describe, expect, test, vi } from "vitest";
import { ioError } from "../support/power-loss.js";
import { add, envelope, move, remove, treeOf, update, workspace } from "../support/workspace.js";

afterEach(() => vi.restoreAllMocks());

const withoutHardLinks = () =>
  vi.spyOn(fs, "linkSync").mockImplementation(() => {
    throw ioError("EPERM");
  });

test.each([true, false])("no copy of a private file is ever open to others (hard links: %s)", async (links) => {
  const secret = { text: "secret\n", mode: "600" };
  const cwd = workspace({ a: secret, b: secret, c: secret, d: secret, twin: { hardlink: "d" } });
  if (!links) withoutHardLinks();
  // Looked at as soon as it exists: a reader who opens it while it is empty could read it later.
  const modes = [];
  const { openSync } = fs;
  vi.spyOn(fs, "openSync").mockImplementation((path, ...rest) => {
    const fd = openSync(path, ...rest);
    if (/\.(new|old|journal)$/.test(path)) modes.push(fs.fstatSync(fd).mode & 0o777);
    return fd;
  });
  const sections = [update("a", "secret", "A"), move("b", "e"), remove("c"), add("c", "C"), update("d", "secret", "D")];
  expect((await applyPatch(envelope(...sections), { cwd, yes: true })).status).toBe("applied");
  expect(new Set(modes)).toEqual(new Set([0o600]));
  expect(Object.values(treeOf(cwd)).map(({ mode }) => mode)).toEqual(Array(5).fill("600"));
});

test("without hard links, a duplicate is a copy with the same bytes, mode and time", () => {
  const file = { text: "x".repeat(2_500_000), mode: "444" };
  const cwd = workspace({ file, empty: "", link: { symlink: "file" } });
  fs.utimesSync(join(cwd, "file"), 1000, 1000);
  withoutHardLinks();
  for (const name of ["file", "empty", "link"])
    expect(disk.duplicate(join(cwd, name), join(cwd, `${name}2`))).toBe("copied");
  expect(treeOf(cwd)).toMatchObject({ file2: file, empty2: "", link2: { symlink: "file" } });
  expect(disk.stat(join(cwd, "file2"))).toMatchObject({ modifiedAt: 1_000_000, links: 1 });
});

test.each([
  ["links are forbidden, as on Android", { linkSync: "EACCES" }],
  ["there are no links, and times cannot be set, as on some shares", { linkSync: "EPERM", futimesSync: "EPERM" }],
])("a patch is applied where %s", async (_, errors) => {
  const cwd = workspace({ a: "a\n" });
  for (const [call, code] of Object.entries(errors))
    vi.spyOn(fs, call).mockImplementation(() => {
      throw ioError(code);
    });
  expect((await applyPatch(envelope(update("a", "a", "A")), { cwd })).problems).toEqual([]);
  expect(treeOf(cwd)).toEqual({ a: "A\n" });
});

test("a patch of many files holds few of them open", async () => {
  const names = Array.from({ length: 100 }, (_, n) => `f${n}`);
  const cwd = workspace(Object.fromEntries(names.map((name) => [name, "a\n"])));
  const { fsync } = fs;
  let [open, most] = [0, 0];
  vi.spyOn(fs, "fsync").mockImplementation((fd, done) => {
    most = Math.max(most, ++open);
    fsync(fd, (error) => {
      open--;
      done(error);
    });
  });
  const sections = names.flatMap((name) => [update(name, "a", "A"), add(`${name}.new`, "n")]);
  expect((await applyPatch(envelope(...sections), { cwd, yes: true })).status).toBe("applied");
  expect(most).toBeLessThanOrEqual(32);
});

test("a file written in parts holds them, from any offset and at any size", async () => {
  const path = join(workspace(), "f");
  const size = fc.oneof(fc.nat(20), fc.nat(400_000), fc.constant(256 * 1024));
  await fc.assert(
    fc.property(size, size, fc.array(size, { maxLength: 5 }), async (kept, dropped, sizes) => {
      const parts = [kept, ...sizes].map((length, at) => Buffer.alloc(length, `part ${at}, `));
      fs.writeFileSync(path, Buffer.concat([parts[0], Buffer.alloc(dropped, "old")]));
      await disk.overwriteParts(path, { parts, unchanged: kept }).flush;
      expect(fs.readFileSync(path).equals(Buffer.concat(parts))).toBe(true);
    }),
  );
});

test("a file that cannot grow keeps every old byte", () => {
  const path = join(workspace({ f: "old\n" }), "f");
  const { writeSync } = fs;
  vi.spyOn(fs, "writeSync").mockImplementation((fd, bytes, offset, length, position) => {
    if (position + length <= 7) return writeSync(fd, bytes, offset, length, position);
    if (position < 7) return writeSync(fd, bytes, offset, 7 - position, position);
    throw ioError("ENOSPC");
  });
  expect(() => disk.overwrite(path, Buffer.from("new and longer\n"))).toThrow("ENOSPC");
  expect(fs.readFileSync(path, "utf8")).toBe("old\n");
});

describe.each([
  ["the disk", () => [disk, workspace()]],
  ["memory", () => [new MemoryFileSystem(), "/"]],
])("%s keeps the port's contract", (_, open) => {
  function filled() {
    const [storage, root] = open();
    const at = (name) => join(root, name);
    storage.makeFolder(at("d"));
    storage.create(at("d/a"), [Buffer.from("long "), Buffer.from("text")], { mode: 0o640 });
    return { storage, at };
  }

  test.each([
    ["EEXIST", "create", "d/a", [Buffer.alloc(0)]],
    ["ENOENT", "create", "none/a", [Buffer.alloc(0)]],
    ["EEXIST", "makeFolder", "d/a"],
    ["ENOTEMPTY", "removeFolder", "d"],
    ["ENOTDIR", "removeFolder", "d/a"],
    ["ENOENT", "remove", "none"],
    ["ENOENT", "list", "none"],
  ])("%s from %s %s", (code, call, name, bytes) => {
    const { storage, at } = filled();
    expect(() => storage[call](at(name), bytes)).toThrow(expect.objectContaining({ code }));
  });

  test("a write in place reaches every name, and a rename only one", () => {
    const { storage, at } = filled();
    storage.duplicate(at("d/a"), at("b"));
    storage.overwrite(at("b"), Buffer.from("short"));
    expect(storage.stat(at("d/a"))).toMatchObject({ links: 2, size: 5, mode: 0o640 });
    storage.createLink(at("c"), "d");
    storage.rename(at("c"), at("b"));
    expect([storage.readLink(at("b")), String(storage.read(at("d/a")))]).toEqual(["d", "short"]);
    expect(storage.stat(at("d/a/below"))).toBeUndefined();
  });
});

describe("an edit in place", () => {
  const TREE = { a: "a\nend\n", b: "long\nend\n" };
  const PATCH = envelope(update("a", "a", "A"), update("b", "long", "b"));
  const failOnce = (call, syscall, when = () => true) => {
    const real = fs[call];
    const spy = vi.spyOn(fs, call).mockImplementation((...args) => {
      if (!when(...args)) return real(...args);
      spy.mockRestore();
      throw Object.assign(ioError("EBUSY"), { syscall });
    });
  };

  test("waits for a file that will not open", async () => {
    const cwd = workspace(TREE);
    failOnce("openSync", "open", (_, flags) => flags & fs.constants.O_RDWR);
    expect((await applyPatch(PATCH, { cwd })).status).toBe("applied");
    expect(treeOf(cwd)).toEqual({ a: "A\nend\n", b: "b\nend\n" });
  });

  test("is rolled back if its file turns busy once it has begun", async () => {
    const cwd = workspace(TREE);
    failOnce("ftruncateSync", "ftruncate");
    expect((await applyPatch(PATCH, { cwd })).problems).toMatchObject([{ code: "io" }]);
    expect(treeOf(cwd)).toEqual(TREE);
  });

  test("leaves a file that cannot be read out of the rollback", async () => {
    const cwd = workspace(TREE);
    const { readFileSync, readSync } = fs;
    const onProgress = ({ stage, done }) => {
      if (stage !== "write" || done !== 1) return;
      const { ino } = fs.statSync(join(cwd, "b"));
      const failing =
        (real) =>
        (file, ...rest) => {
          if ((typeof file === "number" ? fs.fstatSync(file) : fs.statSync(file)).ino !== ino)
            return real(file, ...rest);
          throw Object.assign(ioError("EIO"), { syscall: "read" });
        };
      vi.spyOn(fs, "readSync").mockImplementation(failing(readSync));
      vi.spyOn(fs, "readFileSync").mockImplementation(failing(readFileSync));
    };
    expect((await applyPatch(PATCH, { cwd, onProgress })).status).toBe("refused");
    vi.restoreAllMocks();
    expect(treeOf(cwd)).toEqual(TREE);
  });

  test("asks about a hard link that is made while earlier files are written", async () => {
    const cwd = workspace(TREE);
    const onProgress = ({ stage, done }) => {
      if (stage === "write" && done === 1) fs.linkSync(join(cwd, "b"), join(cwd, ".env"));
    };
    expect((await applyPatch(PATCH, { cwd, onProgress })).status).toBe("ask");
    expect(["a", ".env"].map((name) => fs.readFileSync(join(cwd, name), "utf8"))).toEqual([TREE.a, TREE.b]);
  });

  test("notices a change that left the file's size and times as they were", async () => {
    const cwd = workspace(TREE);
    const coarse = Object.create(disk, {
      stat: { value: (path, entry = disk.stat(path)) => entry && { ...entry, changedAt: 1 } },
    });
    const proposal = await (await openWorkspace({ cwd, fs: coarse })).prepare(PATCH);
    fs.writeFileSync(join(cwd, "b"), "long\nEND\n");
    expect((await proposal.commit()).problems).toMatchObject([{ code: "plan-changed" }]);
    expect(treeOf(cwd)).toEqual({ ...TREE, b: "long\nEND\n" });
  });

  test("writes no file if another has plainly changed", async () => {
    const cwd = workspace(TREE);
    const proposal = await (await openWorkspace({ cwd })).prepare(PATCH);
    fs.appendFileSync(join(cwd, "b"), "more\n");
    fs.utimesSync(join(cwd, "a"), 1, 1);
    expect((await proposal.commit()).problems).toMatchObject([{ code: "plan-changed" }]);
    expect(fs.statSync(join(cwd, "a")).mtimeMs).toBe(1000);
  });
});

test.each([
  ["a new file", "writevSync", "write", add("new", "text"), /\/new$/],
  ["a copy on another device", "writeFileSync", "write", move("a", "d/moved"), /\/moved$/],
])("%s that turns busy once it is made is taken away again", async (_, call, syscall, section, made) => {
  const tree = { a: "a\n", "d/b": "b\n" };
  const cwd = workspace(tree);
  const { openSync, [call]: write } = fs;
  let target;
  withoutHardLinks();
  vi.spyOn(fs, "renameSync").mockImplementation(() => {
    throw ioError("EXDEV");
  });
  vi.spyOn(fs, "openSync").mockImplementation((path, ...rest) => {
    const fd = openSync(path, ...rest);
    if (made.test(path)) target ??= fd;
    return fd;
  });
  vi.spyOn(fs, call).mockImplementation((fd, ...rest) => {
    if (fd !== target) return write(fd, ...rest);
    target = -1;
    throw Object.assign(ioError("EBUSY"), { syscall });
  });
  const { problems } = await applyPatch(envelope(section), { cwd });
  expect(problems).toMatchObject([{ code: "io", message: expect.stringContaining("is in use") }]);
  expect(treeOf(cwd)).toEqual(tree);
});

describe("a work file that is discarded", () => {
  const openFiles = () => fs.readdirSync("/proc/self/fd").length;

  test.skipIf(process.platform !== "linux")("loses its name at once, and is not left open", async () => {
    const cwd = workspace({ "work/f": "x".repeat(100_000) });
    const before = openFiles();
    const done = disk.discard([join(cwd, "work/f")]);
    fs.rmdirSync(join(cwd, "work"));
    await done;
    await expect.poll(openFiles).toBeLessThanOrEqual(before);
  });

  test("is not held open on NFS, which would keep a name for it", async () => {
    const cwd = workspace({ f: "x" });
    vi.spyOn(fs, "statfsSync").mockReturnValue({ type: 0x6969 });
    const open = vi.spyOn(fs, "openSync");
    await disk.discard([join(cwd, "f")]);
    expect([open.mock.calls, fs.readdirSync(cwd)]).toEqual([[], []]);
  });

  test.each(["link", "missing"])("may be a %s one", async (name) => {
    const cwd = workspace({ target: "x", link: { symlink: "target" } });
    await disk.discard([join(cwd, name)]);
    expect(fs.readdirSync(cwd).sort()).toEqual(["link", "target"].filter((it) => it !== name));
  });
});
