import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { applyPatch, disk, recover } from "patchgate";
import { describe, expect, test } from "vitest";
import { intercepted, ioError } from "../support/power-loss.js";
import { add, cli, envelope, move, PROJECT, remove, treeOf, update, workspace } from "../support/workspace.js";

const TREE = { "one/a": "a\n", "two/b": "b\n", "two/gone": "gone\n", z: "z\n" };
const PATCH = envelope(
  update("one/a", "a", "A"),
  update("two/b", "b", "B"),
  remove("two/gone"),
  add("new/c", "c"),
  update("z", "z", "Z"),
);
const codes = (list) => list.map(({ code }) => code);
const read = (...parts) => fs.readFileSync(join(...parts), "utf8");
const workFile = (folder, ending) =>
  join(
    folder,
    ".patchgate",
    fs.readdirSync(join(folder, ".patchgate")).find((name) => name.endsWith(ending)),
  );

/** A workspace in which the storage died for good just before the last file, z, was written. */
async function crashed(tree = TREE, patch = PATCH, options = {}) {
  const cwd = workspace(tree);
  let dead = false;
  const dying = intercepted(disk, (name, path) => {
    dead ||= name === "overwrite" && path === join(cwd, "z");
    if (dead) throw ioError("EIO");
  });
  expect((await applyPatch(patch, { cwd, fs: dying, yes: true, ...options })).status).toBe("broken");
  // Other processes would take this one for the holder.
  fs.rmSync(workFile(cwd, "lock"));
  return cwd;
}

/** Seals a journal, which only someone who can run code as its owner is able to. */
function seal(journal) {
  const { ino, ctimeMs, size } = fs.statSync(journal);
  fs.writeFileSync(journal.replace(/journal$/, `${ino}-${Math.round(ctimeMs * 1000)}-${size}.seal`), "");
}

function forge(home, change) {
  const journal = workFile(home, "journal");
  fs.rmSync(workFile(home, "seal"));
  fs.writeFileSync(
    journal,
    read(journal).replace(/.*/, (header) => JSON.stringify(change(JSON.parse(header)))),
  );
  seal(journal);
}

describe("after a crash", () => {
  test.each([
    ["small", TREE],
    ["large", { ...TREE, "one/a": `a\n${"more\n".repeat(500_001)}` }],
  ])("`patchgate recover` rolls back a %s patch that was really killed, and can be repeated", (_, tree) => {
    const cwd = workspace(tree);
    const script = `
      import { applyPatch, disk } from ${JSON.stringify(pathToFileURL(join(PROJECT, "dist/lib/index.js")))};
      const overwriteParts = (path, ...rest) =>
        path.endsWith("z") ? process.kill(process.pid, "SIGKILL") : disk.overwriteParts(path, ...rest);
      await applyPatch(process.argv[1], { cwd: process.cwd(), fs: { ...disk, overwriteParts } });`;
    expect(spawnSync(process.execPath, ["--input-type=module", "-e", script, PATCH], { cwd }).signal).toBe("SIGKILL");
    expect(read(cwd, "one/a").slice(0, 2)).toBe("A\n");
    expect(cli(cwd, ["recover"]).stdout).toContain("rolled back");
    expect(treeOf(cwd)).toEqual(tree);
    expect(cli(cwd, ["recover"]).stdout).toBe("No file needed changing.\n");
  });

  test("recovery needs no free block, so it can mend a disk that the patch has filled", async () => {
    const cwd = await crashed();
    const full = intercepted(disk, (name, path, parts) => {
      if (name !== "create" || parts.length === 0) return;
      disk.create(path, []);
      throw ioError("ENOSPC");
    });
    expect((await recover({ cwd, fs: full })).problems).toEqual([]);
    expect(treeOf(cwd)).toEqual(TREE);
  });

  test.each(["one", "two", "."])("the next run, from %s, recovers every folder first", async (from) => {
    const cwd = await crashed();
    const outcome = await applyPatch(envelope(add("next", "n")), { cwd: join(cwd, from) });
    expect(codes(outcome.notes)).toEqual(["recovered"]);
    expect(treeOf(cwd)).toEqual({ ...TREE, [join(from, "next")]: "n\n" });
  });

  test("the same patch, which no longer fits the half-written files, applies", async () => {
    const cwd = await crashed();
    expect((await applyPatch(PATCH, { cwd })).status).toBe("applied");
    expect(treeOf(cwd)).toEqual({ "one/a": "A\n", "two/b": "B\n", "new/c": "c\n", z: "Z\n" });
  });

  test("a dry run repairs nothing, and says so", async () => {
    const cwd = await crashed();
    const left = treeOf(cwd);
    expect(codes((await applyPatch(envelope(add("n", "n")), { cwd, dryRun: true })).notes)).toEqual(["unfinished"]);
    expect(treeOf(cwd)).toEqual(left);
  });

  test("a staged link that outlived its journal is not taken for the user's hard link", async () => {
    const cwd = workspace({ a: "a\n", ".patchgate/elsewhere-1-1-a-a.0.old": { hardlink: "a" } });
    expect((await applyPatch(envelope(update("a", "a", "A")), { cwd })).status).toBe("applied");
    expect(treeOf(cwd)).toEqual({ a: "A\n" });
  });

  test.each(["one/a", "two/gone", "new/c", "z"])("an edit to %s survives recovery", async (path) => {
    const cwd = await crashed();
    fs.writeFileSync(join(cwd, path), "mine\n");
    const { notes } = await recover({ cwd });
    const files = Object.entries(treeOf(cwd));
    const isUsers = ([name]) => !name.startsWith(".patchgate/");
    expect(Object.fromEntries(files.filter(isUsers))).toEqual({ ...TREE, [path]: "mine\n" });
    expect(codes(notes)).toEqual(["recovered", "edit-kept"]);
    const originals = files.filter(([name]) => name.startsWith(".patchgate/original-"));
    expect(originals.map(([, { text }]) => text)).toEqual(TREE[path] ? [TREE[path]] : []);
  });

  test("a moved file that was edited since stays, and its original comes back", async () => {
    const cwd = await crashed({ a: "a\n", z: "z\n" }, envelope(move("a", "b"), update("z", "z", "Z")));
    fs.appendFileSync(join(cwd, "b"), "mine\n");
    await recover({ cwd });
    expect(treeOf(cwd)).toEqual({ a: "a\n", b: "a\nmine\n", z: "z\n" });
  });

  test("a mode that was set since stays", async () => {
    const cwd = await crashed();
    fs.chmodSync(join(cwd, "one/a"), 0o700);
    await recover({ cwd });
    expect(treeOf(cwd)).toEqual({ ...TREE, "one/a": { text: "a\n", mode: "700" } });
  });

  test.each([
    ["inode numbers, as on exFAT after a reboot", (entry) => ({ ...entry, id: `7${entry.id}`, createdAt: 0 })],
    ["change times, as after `chmod -R`", (entry) => ({ ...entry, changedAt: entry.changedAt + 5 })],
  ])("a journal is still the real one with other %s", async (_, change) => {
    const cwd = await crashed();
    const stat = (path) => disk.stat(path) && change(disk.stat(path));
    expect(codes((await recover({ cwd, fs: { ...disk, stat } })).notes)).toEqual(["recovered"]);
    expect(treeOf(cwd)).toEqual(TREE);
  });

  test("a run in a second root finds the journal in the first", async () => {
    const tree = { z: "z\n", "../root/b": "b\n" };
    const patch = envelope(update("../root/b", "b", "B"), update("z", "z", "Z"));
    const cwd = await crashed(tree, patch, { policy: { roots: ["../root"] } });
    expect(codes((await recover({ cwd: join(cwd, "../root") })).notes)).toEqual(["recovered"]);
    expect(treeOf(cwd)).toEqual(tree);
  });

  test("a second root that is gone is not reported as recovered, and its originals are kept", async () => {
    const patch = envelope(update("a", "a", "A"), update("../root/b", "b", "B"), update("z", "z", "Z"));
    const cwd = await crashed({ a: "a\n", z: "z\n", "../root/b": "b\n" }, patch, { policy: { roots: ["../root"] } });
    fs.renameSync(join(cwd, "../root"), join(cwd, "../moved"));
    const { status, notes } = await recover({ cwd });
    expect([status, codes(notes)]).toEqual(["broken", ["recovered", "edit-kept"]]);
    expect([read(cwd, "a"), read(workFile(cwd, "-b"))]).toEqual(["a\n", "b\n"]);
  });

  test.each(["x=2\ny=1\nend\nmore\n", "x=2\ny=2\nend\nmo"])(
    "an edit survives though each byte is from before or after: %j",
    async (edit) => {
      const sections = [update("h", "x=1", "x=2"), update("h", "y=1", "y=2"), update("h", "end", "end\n+more")];
      const tree = { h: "x=1\ny=1\nend\n", z: "z\n" };
      const cwd = await crashed(tree, envelope(...sections, update("z", "z", "Z")));
      fs.writeFileSync(join(cwd, "h"), edit);
      expect(codes((await recover({ cwd })).notes)).toContain("edit-kept");
      expect(read(cwd, "h")).toBe(edit);
    },
  );

  test("a workspace that was renamed recovers", async () => {
    const cwd = await crashed();
    const renamed = join(dirname(cwd), "renamed");
    fs.renameSync(cwd, renamed);
    expect(codes((await recover({ cwd: renamed })).notes)).toEqual(["recovered"]);
    expect(treeOf(renamed)).toEqual(TREE);
  });

  test("the originals of a folder that was renamed are saved, and named", async () => {
    const cwd = await crashed();
    fs.renameSync(join(cwd, "two"), join(cwd, "three"));
    const { notes } = await recover({ cwd });
    expect(codes(notes)).toEqual(["recovered", "edit-kept", "edit-kept"]);
    expect(read(cwd, "one/a")).toBe("a\n");
    expect([read(workFile(cwd, "-b")), read(workFile(cwd, "-gone"))]).toEqual(["b\n", "gone\n"]);
  });

  test("a folder that became a link is not followed", async () => {
    const cwd = await crashed();
    fs.renameSync(join(cwd, "new"), join(cwd, "../outside"));
    fs.symlinkSync("../outside", join(cwd, "new"));
    await recover({ cwd });
    expect(treeOf(cwd)).toEqual({ ...TREE, new: { symlink: "../outside" }, "../outside/c": "c\n" });
  });

  test("one transaction that cannot be recovered does not stop the others", async () => {
    const [stuck, cwd] = [await crashed(), workspace()];
    forge(stuck, (journal) => ({ ...journal, version: 3 }));
    fs.renameSync(await crashed(), join(cwd, "a"));
    fs.renameSync(stuck, join(cwd, "b"));
    fs.renameSync(await crashed(), join(cwd, "c"));
    expect(codes((await recover({ cwd })).problems)).toEqual(["newer-format"]);
    expect(["a", "b", "c"].map((name) => read(cwd, name, "one/a"))).toEqual(["a\n", "A\n", "a\n"]);
  });
});

describe("a journal is not acted on", () => {
  async function expectIgnored(cwd) {
    const left = treeOf(cwd);
    const { status, notes } = await recover({ cwd });
    expect([status, codes(notes)]).toEqual(["broken", ["foreign-journal"]]);
    expect((await applyPatch(envelope(add("next", "n")), { cwd })).status).toBe("applied");
    const visible = (tree) => Object.entries(tree).filter(([path]) => !path.endsWith(".lock"));
    expect(visible(treeOf(cwd)).sort()).toEqual(visible({ ...left, next: "n\n" }).sort());
  }

  test("if it was copied in from elsewhere", async () => {
    const cwd = workspace();
    fs.cpSync(await crashed(), cwd, { recursive: true, preserveTimestamps: true });
    await expectIgnored(cwd);
    expect([cli(cwd, ["recover"]).status, cli(cwd, ["recover", "--trust-copies"]).status]).toEqual([5, 0]);
    expect(treeOf(cwd)).toEqual({ ...TREE, next: "n\n" });
  });

  test("if it came in an archive to a disk where that sets every time, as on exFAT", async () => {
    const [source, cwd] = [await crashed(), workspace()];
    fs.cpSync(source, cwd, { recursive: true });
    const journal = workFile(cwd, "journal");
    const { changedAt, createdAt } = disk.stat(workFile(source, "journal"));
    const stat = (path) => (path === journal ? { ...disk.stat(path), changedAt, createdAt } : disk.stat(path));
    expect(codes((await recover({ cwd, fs: { ...disk, stat } })).notes)).toEqual(["foreign-journal"]);
  });

  test("if it was edited", async () => {
    const cwd = await crashed();
    fs.appendFileSync(workFile(cwd, "journal"), " ");
    await expectIgnored(cwd);
  });

  test("if it is malformed, even when sealed", async () => {
    const cwd = await crashed();
    forge(cwd, () => ({ version: 2, steps: 5 }));
    await expectIgnored(cwd);
  });

  test("in folders where its transaction left nothing, even when sealed", async () => {
    const outside = { "../out/file": "c\n", "../out/empty": { dir: true } };
    const cwd = await crashed({ ...TREE, ...outside });
    forge(cwd, (journal) => ({
      ...journal,
      folders: [...journal.folders, "../out"],
      newFolders: [...journal.newFolders, "../out/empty"],
      removedFolders: [{ path: "../out/made", mode: 0o777 }],
      steps: [
        ...journal.steps,
        { number: 8, to: { ...journal.steps[2].to, path: "../out/file" } },
        { number: 9, from: { ...journal.steps[0].from, path: "../out/planted" } },
      ],
    }));
    await recover({ cwd });
    fs.rmSync(join(cwd, ".patchgate"), { recursive: true });
    expect(treeOf(cwd)).toEqual({ ...TREE, ...outside });
  });

  test("but a copy does not hide the real one", async () => {
    const cwd = workspace();
    fs.renameSync(await crashed(), join(cwd, "b"));
    for (const copy of ["a", "c"]) fs.cpSync(join(cwd, "b"), join(cwd, copy), { recursive: true });
    await recover({ cwd });
    expect(["a", "b", "c"].map((name) => read(cwd, name, "one/a"))).toEqual(["A\n", "a\n", "A\n"]);
  });

  test("and a folder named like a work file stops nothing", async () => {
    const litter = { ".patchgate/elsewhere-1-1-a-a.0.new/file": "x\n" };
    const cwd = workspace(litter);
    expect((await applyPatch(envelope(add("a", "a")), { cwd })).status).toBe("applied");
    expect(treeOf(cwd)).toMatchObject({ ...litter, a: "a\n" });
  });
});

test.each([1, 2])("a stored journal of version %i rolls back", async (version) => {
  const cwd = workspace();
  fs.cpSync(join(PROJECT, `test/fixtures/journal-v${version}`), cwd, { recursive: true });
  for (const folder of [cwd, join(cwd, "sub")].filter((it) => fs.existsSync(join(it, "work"))))
    fs.renameSync(join(folder, "work"), join(folder, ".patchgate"));
  seal(workFile(cwd, "journal"));
  expect(codes((await recover({ cwd: join(cwd, "sub") })).notes)).toEqual(["recovered"]);
  expect(Object.keys(treeOf(cwd)).sort()).toEqual(["a", "shared", "sub/gone", "z"]);
  for (const path of ["a", "shared", "sub/gone", "z"]) expect(read(cwd, path)).toBe(`${path} before\n`);
});
