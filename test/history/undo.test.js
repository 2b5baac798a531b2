import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { applyPatch, listHistory, MemoryFileSystem, undo } from "patchgate";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { PowerLossFileSystem } from "../support/power-loss.js";
import { add, cli, envelope, move, PROJECT, remove, treeOf, update, workspace } from "../support/workspace.js";

const TREE = {
  text: "one\r\ntwo",
  "bin/run": { text: "echo 1\n", mode: "755" },
  image: { base64: "iVBORw0KGgoA/w==" },
  blob: { base64: "AP/+gA==", mode: "700" },
  link: { symlink: "text" },
};
const PATCH = envelope(
  add("new/deep/file", "n"),
  update("text", "one", "1"),
  `${move("bin/run", "tools/run")}@@\n-echo 1\n+echo 2\n`,
  move("image", "new/image"),
  remove("blob"),
  remove("link"),
);
const codes = (list) => list.map(({ code }) => code);

let folder;
beforeEach(() => {
  vi.stubEnv("XDG_STATE_HOME", workspace());
  folder = join(process.env.XDG_STATE_HOME, "patchgate/history");
});
afterEach(() => vi.unstubAllEnvs());

async function patched(tree = TREE, patch = PATCH) {
  const cwd = workspace(tree);
  expect((await applyPatch(patch, { cwd, history: true, yes: true })).status).toBe("applied");
  return cwd;
}

describe("undo", () => {
  test("restores the tree exactly after adds, updates, moves and deletes", () => {
    const cwd = workspace(TREE);
    const { historyId } = JSON.parse(cli(cwd, ["--json"], PATCH).stdout);
    expect(cli(cwd, ["history"]).stdout).toContain(historyId);
    expect(cli(cwd, ["undo"]).status).toBe(0);
    expect(treeOf(cwd)).toEqual(TREE);
    expect(cli(cwd, ["undo"])).toMatchObject({ status: 1, stderr: expect.stringContaining("nothing-to-undo") });
  });

  test.each(["text", "new/deep/file", "tools/run", "bin/run", "blob"])(
    "refuses to discard a later %s",
    async (path) => {
      const cwd = await patched();
      fs.writeFileSync(join(cwd, path), "later\n");
      const left = treeOf(cwd);
      expect((await undo({ cwd, yes: true })).problems).toMatchObject([{ code: "undo-conflict", path }]);
      expect(treeOf(cwd)).toEqual(left);
      expect(await listHistory({ cwd })).toHaveLength(1);
    },
  );

  test("keeps a new folder that has gained a file", async () => {
    const cwd = await patched();
    fs.writeFileSync(join(cwd, "new/mine"), "mine\n");
    await undo({ cwd });
    expect(treeOf(cwd)).toEqual({ ...TREE, "new/mine": "mine\n" });
  });

  test("refuses when the patch only made a folder, and that has gained a file", async () => {
    const cwd = await patched({}, envelope(add("new/a", "a"), remove("new/a")));
    fs.writeFileSync(join(cwd, "new/mine"), "mine\n");
    expect((await undo({ cwd })).problems).toMatchObject([{ code: "undo-conflict", path: "new" }]);
  });

  test("does not follow a folder that has become a link", async () => {
    const cwd = await patched();
    fs.renameSync(join(cwd, "bin"), join(cwd, "other"));
    fs.symlinkSync("other", join(cwd, "bin"));
    expect(codes((await undo({ cwd })).problems)).toEqual(["undo-conflict"]);
  });

  test("goes back patch by patch, or takes an earlier one by its id", async () => {
    const cwd = await patched({ a: "1\n" }, envelope(update("a", "1", "2")));
    const { historyId: id } = await applyPatch(envelope(add("b", "b")), { cwd, history: true });
    await applyPatch(envelope(update("a", "2", "3")), { cwd, history: true });
    await undo({ cwd, id });
    expect(treeOf(cwd)).toEqual({ a: "3\n" });
    for (const a of ["2\n", "1\n"]) {
      await undo({ cwd });
      expect(treeOf(cwd)).toEqual({ a });
    }
  });

  test("answers to policy and to a dry run, and knows only its own workspace", async () => {
    const cwd = await patched();
    const left = treeOf(cwd);
    expect((await undo({ cwd, policy: { readOnly: true } })).status).toBe("rejected");
    expect((await undo({ cwd, dryRun: true })).status).toBe("previewed");
    expect(codes((await undo({ cwd: workspace(left) })).problems)).toEqual(["nothing-to-undo"]);
    expect(treeOf(cwd)).toEqual(left);
    expect(await listHistory({ cwd })).toHaveLength(1);
  });

  test("takes back a rename of case alone, where case is ignored", async () => {
    const storage = new PowerLossFileSystem({ "/readme": "r\n" }, { ignoresCase: true });
    await applyPatch(envelope(move("readme", "README")), { fs: storage, history: true });
    await undo({ fs: storage });
    expect(storage.snapshot()).toEqual({ "/readme": "r\n" });
  });
});

describe("history", () => {
  const records = () =>
    fs.readdirSync(folder).flatMap((tag) => fs.readdirSync(join(folder, tag)).map((name) => join(folder, tag, name)));
  const sizes = () => records().map((path) => fs.statSync(path).size);

  test("keeps the newest 200 patches", async () => {
    const options = { cwd: workspace(), history: true };
    const ids = [];
    for (let n = 0; n < 205; n++) ids.unshift((await applyPatch(envelope(add(`f${n}`, "x")), options)).historyId);
    expect((await listHistory(options)).map(({ id }) => id)).toEqual(ids.slice(0, 200));
    expect(sizes()).toHaveLength(200);
  });

  /** Stands for the record of a large delete. */
  function plantLarge(cwd, order, mebibytes) {
    const [directory, size] = [join(folder, tagOf(cwd)), mebibytes * 2 ** 20];
    const path = join(directory, `${String(order).padStart(16, "0")}-large${order}-${tagOf(cwd)}-${size}`);
    fs.writeFileSync(path, "");
    fs.truncateSync(path, size);
  }
  const tagOf = (cwd) => createHash("sha256").update(cwd).digest("hex").slice(0, 12);
  const deleteLarge = (cwd) => {
    fs.writeFileSync(join(cwd, "big"), Buffer.alloc(2 ** 21));
    return applyPatch(envelope(remove("big")), { cwd, history: true });
  };

  test("keeps 256 MiB of large records for each workspace, says which one it drops, and spares the small", async () => {
    const [cwd, other] = [await patched(), await patched()];
    for (const order of [1, 2]) for (const it of [cwd, other]) plantLarge(it, Date.now() * 1000 + order, 128);
    const before = (await listHistory({ cwd })).map(({ id }) => id);
    const { historyId, notes } = await deleteLarge(cwd);
    expect(notes).toMatchObject([{ code: "no-history", message: expect.stringContaining(before[1]) }]);
    expect((await listHistory({ cwd })).map(({ id }) => id)).toEqual([historyId, before[0], before[2]]);
    expect(await listHistory({ cwd: other })).toHaveLength(3);
  });

  test("of a workspace that is gone is dropped after 30 days, and that of any other never", async () => {
    const [gone, kept] = [await patched(), await patched()];
    fs.rmSync(gone, { recursive: true });
    await patched();
    expect(fs.readdirSync(folder)).toContain(tagOf(gone));
    vi.setSystemTime(Date.now() + 31 * 24 * 3600 * 1000);
    await patched().finally(() => vi.useRealTimers());
    expect(fs.readdirSync(folder)).not.toContain(tagOf(gone));
    expect((await undo({ cwd: kept })).status).toBe("applied");
  });

  test("keeps only the lines around an edit, where nobody else can read them", async () => {
    await patched({ a: `top\n${"filler\n".repeat(50_000)}` }, envelope(update("a", "top", "TOP")));
    expect(sizes()[0]).toBeLessThan(10_000);
    const paths = [folder, dirname(records()[0]), records()[0]];
    expect(paths.map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o700, 0o700, 0o600]);
  });

  test("is off in the library unless asked for, and can be turned off in the command", async () => {
    await applyPatch(PATCH, { cwd: workspace(TREE) });
    expect(cli(workspace(TREE), ["--no-history"], PATCH).status).toBe(0);
    expect(cli(workspace(TREE), [], PATCH, { env: { ...process.env, PATCHGATE_HISTORY: "off" } }).status).toBe(0);
    expect(fs.existsSync(folder)).toBe(false);
  });

  test.skipIf(process.platform === "win32").each([
    ["cannot be written", () => ({ XDG_STATE_HOME: join(workspace({ file: "" }), "file") })],
    ["has no home folder to go to", () => ({ XDG_STATE_HOME: "", HOME: "" })],
  ])("that %s does not stop the patch, which says so", (_, variables) => {
    const cwd = workspace();
    const run = cli(cwd, [], envelope(add("a", "a")), { env: { ...process.env, ...variables() } });
    expect(run).toMatchObject({ status: 0, stdout: expect.stringContaining("cannot be undone") });
    expect(treeOf(cwd)).toEqual({ a: "a\n" });
  });

  function ofVersion2(record) {
    const body = record.slice(65).replace('"version":1', '"version":2');
    return `${createHash("sha256").update(body, "latin1").digest("hex")}\n${body}`;
  }

  test.each([
    ["is empty", "nothing-to-undo", () => ""],
    ["is cut off", "nothing-to-undo", (record) => record.slice(0, -1)],
    ["has a changed byte", "nothing-to-undo", (record) => record.replace("echo", "ECHO")],
    ["is of a newer format", "newer-format", ofVersion2],
  ])("refuses a record that %s, and still lists it", async (_, code, change) => {
    const cwd = await patched();
    const [left, path] = [treeOf(cwd), records()[0]];
    fs.writeFileSync(path, change(fs.readFileSync(path, "latin1")), "latin1");
    expect(codes((await undo({ cwd })).problems)).toEqual([code]);
    expect(await listHistory({ cwd })).toMatchObject([{ files: [] }]);
    expect(treeOf(cwd)).toEqual(left);
  });

  test.skipIf(process.platform === "win32")("still undoes a stored record of version 1", async () => {
    fs.cpSync(join(PROJECT, "test/fixtures/history-v1"), folder, { recursive: true });
    const storage = new MemoryFileSystem({ "/ws/a": "a after\n", "/ws/new/moved": "b\n", "/ws/new/c": "c\n" });
    const options = { cwd: "/ws", fs: Object.assign(storage, { onDisk: true }) };
    expect((await listHistory(options))[0].files).toContainEqual({ kind: "moved", path: "new/moved", from: "b" });
    await undo(options);
    expect(storage.list("/ws").sort()).toEqual(["a", "b", "link", "run"]);
    expect(storage.snapshot()).toEqual({ "/ws/a": "a before\n", "/ws/b": "b\n", "/ws/run": "run\n" });
    expect([storage.stat("/ws/run").mode, storage.readLink("/ws/link")]).toEqual([0o755, "a"]);
  });
});
