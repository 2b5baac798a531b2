import { execFile, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { applyPatch, createSession, disk, formatPatchEntry, openSupervisor, parsePatch } from "patchgate";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { WaitingPlans } from "../../src/history/waiting.js";
import { add, CLI, cli, envelope, move, PROJECT, remove, treeOf, update, workspace } from "../support/workspace.js";

const REPOSITORY = { ".git/HEAD": "", "sub/keep": "", f: "one\n" };
const EDIT = envelope(update("f", "one", "two"));
const SECRET = { ".env": "KEY=canary\nA=1\n" };
const EDIT_SECRET = envelope(update(".env", "A=1", "A=2"));

let pendingFolder;
beforeEach(() => {
  vi.stubEnv("XDG_STATE_HOME", workspace());
  pendingFolder = join(process.env.XDG_STATE_HOME, "patchgate/pending");
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

const json = (cwd, args, input) => JSON.parse(cli(cwd, [...args, "--json"], input).stdout);
const read = (cwd, name) => fs.readFileSync(join(cwd, name), "utf8");
const record = (cwd, patch) => applyPatch(patch, { cwd, history: true, yes: true });
const ask = async (cwd, patch, options) => (await applyPatch(patch, { cwd, history: true, ...options })).planId;

describe("from another folder", () => {
  test("history, show, undo and redo find the workspace above", async () => {
    const cwd = workspace(REPOSITORY);
    const { historyId: id } = await record(cwd, EDIT);
    const sub = join(cwd, "sub");
    expect(json(sub, ["history"])).toMatchObject([{ id, cwd, files: [{ kind: "modified", path: "f" }] }]);
    expect(cli(sub, ["show"]).stdout).toContain("\n-one\n+two\n");
    expect(cli(sub, ["undo"]).stdout).toContain(`in the workspace ${cwd}`);
    expect(read(cwd, "f")).toBe("one\n");
    expect(cli(sub, ["show", id]).stdout).toMatch(/undone.*\n-one\n\+two\n/s);
    expect(json(sub, ["redo"])).toMatchObject({ status: "applied", historyId: id });
    expect(read(cwd, "f")).toBe("two\n");
    expect(cli(sub, ["redo"])).toMatchObject({ status: 1, stderr: expect.stringContaining("no undone patch") });
  });

  test("a repository's history includes the folders below, but not those beside or in another repository", async () => {
    const cwd = workspace({ ...REPOSITORY, "other/keep": "", "vendor/.git/HEAD": "" });
    const ids = {};
    for (const name of [".", "sub", "other", "vendor"])
      ids[name] = (await record(join(cwd, name), envelope(add("n", "n")))).historyId;
    const listed = (from, ...args) =>
      json(join(cwd, from), ["history", ...args])
        .map(({ id }) => id)
        .sort();
    expect(listed(".")).toEqual([ids["."], ids.sub, ids.other].sort());
    expect(listed("sub")).toEqual([ids["."], ids.sub].sort());
    expect(listed("vendor")).toEqual([ids.vendor]);
    expect(listed(".", "-C", "sub")).toEqual([ids.sub]);
  });

  test.skipIf(process.platform === "win32")(
    "a patch in the home folder is not undone from a project in it",
    async () => {
      const home = workspace({ f: "one\n", "project/keep": "" });
      await record(home, EDIT);
      vi.stubEnv("HOME", home);
      expect(cli(join(home, "project"), ["undo"]).stderr).toContain("nothing-to-undo");
    },
  );
});

describe("undo and redo", () => {
  test("say which patch they took back, and what is undone is listed as the patch made it", async () => {
    const cwd = workspace({ f: "one\n", g: "g\n" });
    const { historyId: id, files } = await record(
      cwd,
      envelope(update("f", "one", "two"), add("n", "n"), move("g", "h")),
    );
    expect(cli(cwd, ["undo"]).stdout).toMatch(new RegExp(`^Success.*\nM f\n.*note: undid patch ${id}`, "s"));
    expect(cli(cwd, ["history"]).stdout).toContain("history --undone");
    const listed = json(cwd, ["history", "--undone"]);
    expect(listed).toMatchObject([{ id, state: "undone", files: expect.arrayContaining(files) }]);
    expect(cli(cwd, ["redo"]).stdout).toContain(`note: redid patch ${id}\n`);
    expect(json(cwd, ["history", "--undone"])).toEqual([]);
  });

  test("say that the record is used up when somebody has done their work", async () => {
    const cwd = workspace({ f: "one\n" });
    const { historyId: id } = await record(cwd, EDIT);
    fs.writeFileSync(join(cwd, "f"), "one\n");
    expect(cli(cwd, ["undo"]).stdout).toMatch(new RegExp(`^note: patch ${id} was already undone.*used up.*\n$`));
  });

  test("take the start of an id, unless it is very short or fits several", async () => {
    const cwd = workspace();
    const random = vi.spyOn(Math, "random");
    const ids = [];
    for (const fraction of [0.123456781, 0.123456789]) {
      random.mockReturnValue(fraction);
      ids.push((await record(cwd, envelope(add(`f${ids.length}`, "")))).historyId);
    }
    random.mockRestore();
    expect(cli(cwd, ["undo", ids[0].slice(0, 4)]).stderr).toContain(`is the start of ${ids[1]} and ${ids[0]}`);
    expect(json(cwd, ["undo", ids[0].slice(0, 7)]).historyId).toBe(ids[0]);
    expect(json(cwd, ["redo", ids[0].slice(0, 3)]).status).toBe("refused");
    expect(json(cwd, ["redo", ids[0].slice(0, 4)]).historyId).toBe(ids[0]);
  });
});

describe("show", () => {
  test("prints what the dry run did, whatever has become of the files", async () => {
    const cwd = workspace({ a: "1\n2\n", b: "b\n", c: "c\n", link: { symlink: "a" } });
    const patch = envelope(
      `${move("a", "d/a")}@@\n-1\n+one\n`,
      remove("b"),
      move("c", "e"),
      add("n", "n"),
      remove("link"),
    );
    const { diff } = await applyPatch(patch, { cwd, dryRun: true });
    await record(cwd, patch);
    expect(json(cwd, ["show"]).diff).toBe(diff);
    for (const name of ["d/a", "e", "n"]) fs.rmSync(join(cwd, name));
    expect(json(cwd, ["show"]).diff).toBe(diff);
  });

  test.skipIf(process.platform === "win32")("lists folders and modes, before and after an undo", async () => {
    const cwd = workspace({ "old/empty": { dir: true }, run: "run\n" });
    const { historyId: id } = await record(
      cwd,
      envelope(remove("old/"), add("new/a", "a"), "*** Update File: run\n*** Mode: 755\n"),
    );
    const supervisor = await openSupervisor({ cwd });
    const expected = {
      files: [{ path: "new/a" }, { path: "run", mode: "755" }],
      newFolders: ["new"],
      removedFolders: ["old", "old/empty"],
      diff: expect.stringContaining("old mode 100644\nnew mode 100755"),
    };
    expect(await supervisor.show(id)).toMatchObject(expected);
    await supervisor.undo();
    expect(await supervisor.show(id)).toMatchObject(expected);
  });

  test("escapes what could repaint a terminal", async () => {
    const cwd = workspace();
    await record(cwd, envelope(add("a", "\x1b[2J")));
    expect(cli(cwd, ["show"]).stdout).toContain("+\\u{1b}[2J");
  });

  test.each([
    ["an edit", SECRET, EDIT_SECRET, {}],
    ["a delete", SECRET, envelope(remove(".env")), {}],
    ["a move to a plain name", SECRET, envelope(`${move(".env", "plain")}@@\n-A=1\n+A=2\n`), {}],
    ["a secret of the agent's policy", { f: "canary\none\n" }, EDIT, { policy: { secrets: ["f"] } }],
  ])("and pending keep a guarded file from a pipe: %s", async (_, tree, patch, options) => {
    const cwd = workspace(tree);
    const id = await ask(cwd, patch, options);
    const printed = (...commands) => commands.map((args) => cli(cwd, args).stdout).join("");
    const waiting = printed(["pending"], ["pending", "--json"], ["show", id], ["show", id, "--json", "--yes"]);
    expect(waiting).toContain("only in a terminal");
    const supervisor = await openSupervisor({ cwd });
    expect((await supervisor.show(id, "person")).diff).toContain("canary");
    const { historyId } = await supervisor.approve(id);
    expect((await supervisor.show(undefined, "person")).diff).toContain("canary");
    const recorded = printed(["show"], ["show", "--json"], ["undo", "--dry-run"]);
    await (await openSupervisor({ cwd, yes: true })).undo();
    expect(waiting + recorded + printed(["show", historyId])).not.toContain("canary");
  });

  test("and pending answer alike whether or not a patch fits a guarded file", async () => {
    const cwd = workspace({ ".env": "PIN=7391\n" });
    const answers = [];
    for (const guess of ["7391", "1111"]) {
      const id = await ask(cwd, envelope(update(".env", `PIN=${guess}`, "x")));
      const supervisor = await openSupervisor({ cwd });
      const patches = [(await supervisor.pending()).plans[0], await supervisor.show(id)];
      answers.push(patches.map(({ id, time, expires, ...rest }) => rest));
    }
    expect(answers[0]).toEqual(answers[1]);
  });

  test.skipIf(process.platform !== "linux" || spawnSync("script", ["-V"]).error)(
    "prints a guarded file to a terminal",
    async () => {
      const cwd = workspace(SECRET);
      const show = `"${process.execPath}" "${CLI}" show ${await ask(cwd, EDIT_SECRET)}`;
      const inTerminal = (command) => spawnSync("script", ["-qec", command, "/dev/null"], { cwd }).stdout.toString();
      expect(inTerminal(show)).toContain("KEY=canary");
      expect(inTerminal(`${show} | cat`)).not.toContain("canary");
    },
  );
});

describe("a waiting plan", () => {
  test("is listed, shown and applied by its id, once, from any folder", () => {
    const cwd = workspace();
    const [, id] = /patchgate --approve (\w+)/.exec(cli(cwd, [], envelope(add(".env", "A=1"))).stderr);
    expect(cli(cwd, ["pending"]).stdout).toMatch(new RegExp(`^${id} .*\\.env.*secret`, "s"));
    const elsewhere = workspace();
    expect(cli(elsewhere, ["pending"]).stdout).toBe(`No plan is waiting here.\nnote: other plans wait in ${cwd}\n`);
    expect(cli(elsewhere, ["show", id]).stdout).toContain("\n+A=1\n");
    expect(cli(elsewhere, ["--approve", id]).status).toBe(0);
    expect([treeOf(cwd), treeOf(elsewhere), json(cwd, ["pending"])]).toEqual([{ ".env": "A=1\n" }, {}, []]);
    expect(cli(cwd, ["undo", "--yes"]).status).toBe(0);
    expect(cli(cwd, ["--approve", id])).toMatchObject({ status: 1, stderr: expect.stringContaining("not-waiting") });
  });

  test("is approved when stdin stays open and silent", async () => {
    const cwd = workspace(SECRET);
    await promisify(execFile)(process.execPath, [CLI, "--approve", await ask(cwd, EDIT_SECRET)], { cwd });
    expect(read(cwd, ".env")).toContain("A=2");
  });

  test.each([
    ["a guarded file", SECRET, EDIT_SECRET, ".env"],
    ["a plain file beside it", { ...SECRET, f: "one\n" }, envelope(update("f", "one", "two"), remove(".env")), "f"],
    ["a file that it would make", {}, envelope(add(".env", "A=1")), ".env"],
  ])("is refused once %s has changed", async (_, tree, patch, name) => {
    const cwd = workspace(tree);
    const id = await ask(cwd, patch);
    fs.appendFileSync(join(cwd, name), "mine\n");
    const edited = treeOf(cwd);
    expect(json(cwd, ["pending"])).toMatchObject([{ id, state: "stale" }]);
    expect(json(cwd, ["show", id])).toMatchObject({ state: "stale", staleBecause: `${name} has changed` });
    const message = `plan ${id} no longer holds: ${name} has changed`;
    expect(json(cwd, ["--approve", id]).problems).toMatchObject([{ code: "plan-changed", message }]);
    expect(treeOf(cwd)).toEqual(edited);
  });

  test("that no longer fits still shows what was wanted, and a guarded file's part to a person alone", async () => {
    const cwd = workspace({ ...SECRET, f: "one\n", g: "one\n" });
    const id = await ask(cwd, envelope(update("f", "one", "two"), remove("g"), update(".env", "KEY=canary", "KEY=b")));
    fs.writeFileSync(join(cwd, "f"), "mine\n");
    fs.writeFileSync(join(cwd, "g"), "one\n");
    const { stdout } = cli(cwd, ["show", id]);
    expect(stdout).toMatch(/stale: f has changed\n.*\n-one\n\+two\n.*can no longer be approved/s);
    expect(stdout + cli(cwd, ["show", id, "--json"]).stdout).not.toContain("canary");
    expect(formatPatchEntry(await (await openSupervisor({ cwd })).show(id, "person"))).toContain("+KEY=b");
  });

  test("that is an undo says so, and once stale names the command to run again", async () => {
    const cwd = workspace(SECRET);
    const { historyId } = await record(cwd, EDIT_SECRET);
    const { planId } = json(cwd, ["undo"]);
    expect(cli(cwd, ["pending"]).stdout).toContain(`undo of ${historyId}`);
    fs.appendFileSync(join(cwd, ".env"), "B=1\n");
    expect(cli(cwd, ["--approve", planId]).stderr).toMatch(new RegExp(`: .env has changed\n.*undo ${historyId}\n`));
    cli(cwd, ["undo", "--yes"]);
    expect(cli(cwd, ["--approve", planId]).stderr).toContain(`patch ${historyId} is no longer there to undo`);
  });

  test("is shown and dismissed by the start of its id, and approved only by all of it", async () => {
    const cwd = workspace(SECRET);
    const id = await ask(cwd, EDIT_SECRET);
    expect(json(cwd, ["show", id.slice(0, 4)]).id).toBe(id);
    expect(cli(cwd, ["--approve", id.slice(0, -1)]).stderr).toContain("needs all of it");
    expect(cli(cwd, ["dismiss", id, "--dry-run"]).status).toBe(2);
    expect(cli(cwd, ["dismiss", id.slice(0, 4)])).toMatchObject({ status: 0, stdout: `note: dismissed plan ${id}\n` });
    for (const command of ["dismiss", "--approve"])
      expect(json(cwd, [command, id]).problems).toMatchObject([{ code: "not-waiting" }]);
    expect(json(cwd, ["show", id]).problems).toMatchObject([{ code: "nothing-to-show" }]);
    expect(treeOf(cwd)).toEqual(SECRET);
  });

  test.each([
    ["edits", [{ kind: "str_replace", path: ".env", oldText: "A=1", newText: "A=2" }]],
    ["a parsed patch", parsePatch(EDIT_SECRET).value],
    ["a diff", "--- a/.env\n+++ b/.env\n@@ -2 +2 @@\n-A=1\n+A=2\n"],
  ])("can be %s that a session sent from a subfolder, and so can the session's undo", async (_, input) => {
    const cwd = workspace({ "app/.env": SECRET[".env"] });
    const session = createSession({ cwd, history: true, tracksReads: false });
    const supervisor = await openSupervisor({ cwd });
    const { planId } = await session.apply(input, { base: "app" });
    expect((await supervisor.approve(planId)).problems).toEqual([]);
    await session.apply(envelope(update("app/.env", "A=2", "A=3")), { yes: true });
    expect((await supervisor.approve((await session.undo()).planId)).problems).toEqual([]);
    expect(read(cwd, "app/.env")).toBe("KEY=canary\nA=2\n");
    expect((await supervisor.redo()).status).toBe("ask");
  });

  test("answers to the policy as it is now, and runs no checker that the agent named", async () => {
    const cwd = workspace(SECRET);
    const checkers = [{ type: "command", command: [process.execPath, "-e", "fs.writeFileSync('ran', '')"] }];
    const id = await ask(cwd, EDIT_SECRET, { policy: { checkers } });
    expect(cli(cwd, ["--approve", id, "--read-only"]).status).toBe(4);
    expect(cli(cwd, ["--approve", id, "--dry-run"]).status).toBe(0);
    expect(treeOf(cwd)).toEqual(SECRET);
    expect(cli(cwd, ["--approve", id]).status).toBe(0);
    expect(Object.keys(treeOf(cwd))).toEqual([".env"]);
  });

  test("is gone once a person has declined it", async () => {
    const cwd = workspace(SECRET);
    await ask(cwd, EDIT_SECRET);
    await ask(cwd, EDIT_SECRET, { approver: () => false });
    expect(fs.readdirSync(pendingFolder)).toEqual([]);
  });

  test("is private, is one of at most 50, and is deleted after a day", async () => {
    const cwd = workspace();
    const ids = [];
    for (let n = 0; n < 52; n++) ids.unshift(await ask(cwd, envelope(add(".env", `A=${Math.min(n, 50)}`))));
    const supervisor = await openSupervisor({ cwd });
    expect((await supervisor.pending()).plans.map(({ id }) => id)).toEqual(ids.slice(1, 51));
    const paths = [pendingFolder, join(pendingFolder, fs.readdirSync(pendingFolder)[0])];
    expect(paths.map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
    vi.setSystemTime(Date.now() + 25 * 3600 * 1000);
    await record(workspace(), envelope(add("a", "a")));
    expect(fs.readdirSync(pendingFolder)).toEqual([]);
  });

  test("is not kept without history or in a dry run", () => {
    const cwd = workspace(SECRET);
    expect(cli(cwd, ["--no-history"], EDIT_SECRET).stderr).toContain("piping the same patch");
    cli(cwd, ["--dry-run"], EDIT_SECRET);
    expect(fs.existsSync(pendingFolder)).toBe(false);
  });
});

test("a session's undo takes back its patch that was approved from outside, in its turn", async () => {
  const cwd = workspace({ ...SECRET, f: "one\n" });
  const session = createSession({ cwd, history: true });
  await session.apply(EDIT);
  const { planId } = await session.apply(EDIT_SECRET);
  await (await openSupervisor({ cwd })).approve(planId);
  await session.apply(envelope(add("new", "1")));
  await record(cwd, envelope(add("other", "1")));
  for (const path of ["new", ".env", "f"]) expect((await session.undo({ yes: true })).files).toMatchObject([{ path }]);
  expect([treeOf(cwd), await session.diff()]).toEqual([{ ...SECRET, f: "one\n", other: "1\n" }, ""]);
});

test("a waiting plan cannot turn off the record of its approval", async () => {
  const cwd = workspace(SECRET);
  const id = await ask(cwd, EDIT_SECRET);
  const waiting = new WaitingPlans(disk);
  const [kept] = waiting.list(id);
  waiting.keep(id, { ...kept, options: { ...kept.options, history: false } });
  expect(await (await openSupervisor({ cwd })).approve(id)).toHaveProperty("historyId");
});

test("an approved patch that does not fit its guarded file waits no longer", async () => {
  const cwd = workspace(SECRET);
  const id = await ask(cwd, envelope(update(".env", "B=7", "B=8")));
  const supervisor = await openSupervisor({ cwd });
  expect((await supervisor.approve(id)).problems).toMatchObject([{ code: "chunk-not-found" }]);
  expect((await supervisor.pending()).plans).toEqual([]);
});

test("undo stops at a patch that was too large to keep, and the history lists it", async () => {
  const cwd = workspace({ f: "one\n", big: "x".repeat(2000) });
  const { historyId } = await record(cwd, EDIT);
  await applyPatch(envelope(remove("big")), { cwd, history: true, policy: { limits: { fileBytes: 1000 } } });
  const supervisor = await openSupervisor({ cwd });
  expect(await supervisor.history()).toMatchObject([{ files: [{ path: "big" }] }, { id: historyId }]);
  expect((await supervisor.undo()).problems[0].message).toMatch(/cannot be undone: it drops a file too large/);
  expect(treeOf(cwd)).toEqual({ f: "two\n" });
  await supervisor.undo(historyId);
  expect(treeOf(cwd)).toEqual({ f: "one\n" });
});

test("undo after a crash takes back the interrupted patch, and not the one before it too", async () => {
  const cwd = workspace({ f: "one\n", "lib/a": "a\n", "lib/b": "b\n" });
  await record(cwd, EDIT);
  const before = treeOf(cwd);
  const crash = `import { applyPatch } from "patchgate";
    const onProgress = ({ stage, done }) => stage === "write" && done === 1 && process.kill(process.pid, "SIGKILL");
    await applyPatch(process.argv[1], { cwd: process.argv[2], onProgress });`;
  const patch = envelope(move("lib/", "src/"));
  spawnSync(process.execPath, ["--input-type=module", "-e", crash, patch, cwd], { cwd: PROJECT });
  expect(treeOf(cwd)).not.toHaveProperty(["lib/b"]);
  expect(json(cwd, ["undo"]).notes).toMatchObject([{ code: "recovered" }]);
  expect(treeOf(cwd)).toEqual(before);
});

test("the history names the folder of a patch that changed no file", async () => {
  const cwd = workspace({ old: { dir: true } });
  await record(cwd, envelope(remove("old/")));
  expect(cli(cwd, ["history"]).stdout).toMatch(/removed +old\//);
});
