import { applyPatch, MemoryFileSystem } from "patchgate";
import { expect, test } from "vitest";
import { envelope, move, remove, update } from "../support/workspace.js";

/** Ignores case and Unicode form, and knows short names. With `idPerSpelling` it numbers files as exFAT does. */
class OddDisk extends MemoryFileSystem {
  storedName(folder, name) {
    const fold = (it) => it.normalize("NFC").toLowerCase();
    const long = { "CLAUDE~1": ".claude", "PATCHG~1.JSO": "patchgate.json" }[name] ?? name;
    return [...folder.children.keys()].find((stored) => fold(stored) === fold(long)) ?? name;
  }

  stat(path) {
    const entry = super.stat(path);
    return entry && this.idPerSpelling ? { ...entry, id: path } : entry;
  }
}

async function run(files, sections, traits) {
  const fs = Object.assign(new OddDisk(files), traits);
  const { status, problems } = await applyPatch(envelope(...sections), { fs, cwd: "/" });
  return { code: problems[0]?.code ?? status, files: fs.snapshot() };
}

test.each([
  ["Src/Read.md", "src/read.md"],
  ["が.txt".normalize("NFD"), "が.txt".normalize("NFC")],
])("edits to %s and %s both reach the one file, whatever its inode numbers", async (stored, other) => {
  const sections = [update(other, "a", "A"), update(stored, "b", "B")];
  expect(await run({ [stored]: "a\nb\n" }, sections, { idPerSpelling: true })).toEqual({
    code: "applied",
    files: { [`/${stored}`]: "A\nB\n" },
  });
});

test("a move changes the case of a file's name, and is refused where it could only change a folder's", async () => {
  const moved = (to) => run({ "Src/a": "a\n" }, [move("Src/a", to)], { idPerSpelling: true });
  expect(await moved("Src/A")).toEqual({ code: "applied", files: { "/Src/A": "a\n" } });
  expect(await moved("src/a")).toEqual({ code: "bad-path", files: { "/Src/a": "a\n" } });
});

test("a name that is gone, and that only a cache still answers for, is free", async () => {
  let cached;
  function stat(path) {
    const entry = OddDisk.prototype.stat.call(this, path);
    if (path === "/A") cached ??= entry;
    return entry ?? (path === "/A" && this.asked ? cached : undefined);
  }
  function rename(from, to) {
    this.asked = from === "/a";
    OddDisk.prototype.rename.call(this, from, to);
  }
  expect(await run({ a: "a\n" }, [move("a", "A")], { stat, rename })).toEqual({
    code: "applied",
    files: { "/A": "a\n" },
  });
});

test.each(["CLAUDE~1/settings.json", "PATCHG~1.JSO"])("%s is guarded as its long name is", async (path) => {
  const files = { "/.claude/settings.json": "{}\n", "/patchgate.json": "{}\n" };
  expect(await run(files, [remove(path)])).toEqual({ code: "needs-approval", files });
  expect(await run(files, [remove(path)], { idPerSpelling: true })).toEqual({ code: "bad-path", files });
});
