// What only Windows can show. It uses Node's own runner, since vitest's native parts are installed for one platform.
import assert from "node:assert/strict";
import { execSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { hostname, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, describe, test } from "node:test";
import { applyPatch, formatOutcome, listHistory, savedGrants, undo } from "patchgate";
import { checkCase, corpus } from "../support/corpus.js";
import { add, CLI, cli, envelope, move, PROJECT, remove, treeOf, update, workspace } from "../support/workspace.js";

const scratch = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "patchgate-test-")));
Object.assign(process.env, { TEMP: scratch, XDG_STATE_HOME: join(scratch, "state") });
after(() => fs.rmSync(scratch, { recursive: true, force: true }));

const apply = (cwd, sections, options) => applyPatch(envelope(...sections), { cwd, ...options });
const codeOf = ({ status, problems }) => problems[0]?.code ?? status;
const lowerDrive = (path) => path[0].toLowerCase() + path.slice(1);
const shortPath = (path) => execSync(`for %I in ("${path}") do @echo %~sI`, { encoding: "utf8" }).trim();

describe("a workspace is the same", () => {
  for (const [how, respell] of [
    ["with its drive in lower case", lowerDrive],
    ["in another case", (path) => path.toUpperCase()],
    ["under its short name", shortPath],
  ]) {
    test(how, async () => {
      const cwd = workspace({ a: "1\n" });
      assert.equal(codeOf(await apply(respell(cwd), [update(join(cwd, "a"), 1, 2)], { history: true })), "applied");
      assert.equal(codeOf(await apply(cwd, [update(respell(join(cwd, "a")), 2, 3)], { history: true })), "applied");
      assert.equal((await listHistory({ cwd })).length, 2);
      await undo({ cwd: respell(cwd) });
      assert.deepEqual(treeOf(cwd), { a: "2\n" });
    });
  }
});

test("what 0.1.0 stored under another spelling of the workspace still opens", async () => {
  const cwd = workspace({ a: "new\n", ".env": "A=1\n" });
  const sha256 = (text) => createHash("sha256").update(text).digest("hex");
  const store = (folder, name, text) => {
    fs.mkdirSync(join(scratch, "state/patchgate", folder), { recursive: true });
    fs.writeFileSync(join(scratch, "state/patchgate", folder, name), text);
  };
  const [spelled, path] = [cwd.toLowerCase(), join(cwd.toLowerCase(), "a")];
  const restore = { kind: "file", base: path, splices: [[0, 3, 3]] };
  const inverse = { paths: [{ path, left: `file:4:${sha256("new\n")}`, restore }], newFolders: [] };
  const body = `${JSON.stringify({ version: 1, id: "abc", time: "", cwd: spelled, files: [], inverse })}\nold`;
  store("history", `1798896448276000-abc-${sha256(spelled).slice(0, 12)}-${body.length}`, `${sha256(body)}\n${body}`);
  store("grants", "a.json", JSON.stringify({ version: 1, path: lowerDrive(join(cwd, ".env")), permission: "modify" }));

  assert.equal(codeOf(await undo({ cwd })), "applied");
  assert.equal(codeOf(await apply(cwd, [update(".env", "A=1", "A=2")], { grants: savedGrants() })), "applied");
  assert.deepEqual(treeOf(cwd), { a: "old\n", ".env": "A=2\n" });
});

test("a folder is moved, renamed by case and deleted, and each is undone", async () => {
  const tree = { "lib/sub/a": "a\n", "lib/b": { text: "b\n", mode: "444" } };
  const cwd = workspace(tree);
  for (const section of [move("lib/", "src/core/"), move("lib/", "Lib/"), remove("lib/")]) {
    assert.equal(codeOf(await apply(cwd, [section], { history: true, yes: true })), "applied");
    assert.notDeepEqual(treeOf(cwd), tree);
    assert.equal(codeOf(await undo({ cwd, yes: true })), "applied");
    assert.deepEqual(treeOf(cwd), tree);
  }
});

test("a short name is guarded as the long one is", async () => {
  const cwd = workspace({ ".git/config": "a\n", ".claude/settings.json": "a\n", "migrations/1.sql": "a\n" });
  const policy = { rules: [{ verdict: "reject", paths: ["migrations/**"] }] };
  const statusOf = async (folder, name) => {
    const path = `${basename(shortPath(join(cwd, folder)))}/${name}`;
    return (await apply(cwd, [remove(path)], { policy })).status;
  };
  assert.equal(await statusOf(".git", "config"), "rejected");
  assert.equal(await statusOf("migrations", "1.sql"), "rejected");
  assert.equal(await statusOf(".claude", "settings.json"), "ask");
});

test("rules match in Windows' spellings", async () => {
  const cwd = workspace({ ".git/config": "[core]\nhooksPath = tools\\\\hooks\n" });
  const under = async (verdict, glob, path) =>
    (await apply(cwd, [add(path, "x")], { policy: { rules: [{ verdict, paths: [glob] }] } })).status;
  for (const glob of ["src\\a.txt", `${cwd}\\src\\**`, `${lowerDrive(cwd)}/src/**`, `${shortPath(cwd)}\\src`, "/src"])
    assert.equal(await under("reject", glob, "src/a.txt"), "rejected", glob);
  assert.equal(await under("reject", "/**", "../out"), "rejected");
  assert.equal(await under("allow", `${lowerDrive(join(cwd, ".."))}\\out`, "../out"), "applied");
  assert.equal(await under("allow", ".env", ".env"), "applied");
  assert.equal(await under("allow", "**", "tools/hooks/pre-commit"), "ask");
  assert.equal(await under("allow", "**", ".vscode\\tasks.json"), "ask");
});

test("a name that Windows cannot use is refused, and one that is there can be deleted", async () => {
  const names = [
    "nul",
    "aux.js",
    "COM1.txt",
    "a.",
    "dir /a",
    "dir\\",
    "12:30.log",
    "a:b",
    "what?.md",
    "\\\\.\\pipe\\a",
  ];
  const cwd = workspace();
  for (const name of names) assert.deepEqual([name, codeOf(await apply(cwd, [add(name, "x")]))], [name, "bad-path"]);
  fs.writeFileSync(join(cwd, "aux.js"), "x\n");
  assert.equal(codeOf(await apply(cwd, [remove("aux.js"), add("auxiliary.js", "x")])), "applied");
  assert.deepEqual(treeOf(cwd), { "auxiliary.js": "x\n" });
});

test("two spellings of a file are one file, and a move can change the case of a name", async () => {
  const cwd = workspace({ "Src/Read.md": "a\nb\n" });
  await apply(cwd, [update("Src/Read.md", "a", "A"), update("src\\READ.MD", "b", "B")]);
  assert.equal(codeOf(await apply(cwd, [move("Src/Read.md", "src/Read.md")])), "bad-path");
  await apply(cwd, [move("Src/Read.md", "Src/READ.md")]);
  assert.deepEqual(treeOf(cwd), { "Src/READ.md": "A\nB\n" });
});

test("a file that a reader has open is edited", async () => {
  const cwd = workspace({ a: "a\n", b: "b\n" });
  const reader = fs.openSync(join(cwd, "a"), "r");
  assert.equal(codeOf(await apply(cwd, [update("b", "b", "B"), update("a", "a", "A")])), "applied");
  assert.equal(fs.readFileSync(reader, "utf8"), "A\n");
  fs.closeSync(reader);
  assert.deepEqual(treeOf(cwd), { a: "A\n", b: "B\n" });
});

test("a file that a program keeps to itself is named as in use", async () => {
  const cwd = workspace({ a: "a\n", b: "b\n" });
  const UV_FS_O_EXLOCK = 0x10000000;
  const holder = fs.openSync(join(cwd, "b"), UV_FS_O_EXLOCK);
  const { problems } = await apply(cwd, [update("a", "a", "A"), update("b", "b", "B")]);
  fs.closeSync(holder);
  assert.match(problems[0].message, /\bb is in use/);
  assert.deepEqual(treeOf(cwd), { a: "a\n", b: "b\n" });
});

test("a patch that is killed is rolled back, with the read-only file that it deleted", () => {
  const tree = { a: "a\n", gone: { text: "gone\n", mode: "444" }, z: "z\n" };
  const cwd = workspace(tree);
  const script = `
    import { applyPatch } from "patchgate";
    const onProgress = ({ stage, done }) => stage === "write" && done === 1 && process.kill(process.pid, "SIGKILL");
    await applyPatch(process.env.PATCH, { cwd: process.argv[1], onProgress });`;
  const env = { ...process.env, PATCH: envelope(update("a", "a", "A"), remove("gone"), update("z", "z", "Z")) };
  spawnSync(process.execPath, ["--input-type=module", "-e", script, cwd], { cwd: PROJECT, env });
  assert.equal(fs.readFileSync(join(cwd, "a"), "utf8"), "A\n");
  assert.equal(cli(cwd, ["recover"]).status, 0);
  assert.deepEqual(treeOf(cwd), tree);
});

test("a lock that is no longer renewed expires, though another program now has its process id", async (t) => {
  const machine = hostname()
    .slice(0, 40)
    .replace(/[^a-z0-9]/gi, "");
  const cwd = workspace({ a: "a\n", [`.patchgate/${machine}-${process.pid}-0-a-a.lock`]: "" });
  const send = (signal) => apply(cwd, [update("a", "a", "A")], { signal });
  assert.equal(codeOf(await send(AbortSignal.timeout(500))), "cancelled");
  const { now } = Date;
  t.mock.method(Date, "now", () => now() + 31_000);
  assert.equal(codeOf(await send()), "applied");
  assert.deepEqual(treeOf(cwd), { a: "A\n" });
});

test("a patch that a .cmd file has cut to its first line is refused with the way round that", () => {
  assert.match(cli(workspace(), [], "*** Begin Patch").stderr, /patchgate FILE/);
});

test("commands that race all land", async () => {
  const lines = ["a", "b", "c", "d"];
  const cwd = workspace({ f: `${lines.join("\n")}\n` });
  const exits = lines.map((line) => {
    const child = spawn(process.execPath, [CLI], { cwd });
    child.stdin.end(envelope(update("f", line, line.toUpperCase())));
    return once(child, "exit");
  });
  assert.deepEqual(
    (await Promise.all(exits)).map(([code]) => code),
    [0, 0, 0, 0],
  );
  assert.deepEqual(treeOf(cwd), { f: "A\nB\nC\nD\n" });
});

test("the MCP server starts without a console title", async () => {
  const server = spawn(process.execPath, [CLI, "mcp"], { cwd: workspace(), windowsHide: true });
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  const exit = once(server, "exit");
  const [answer] = await Promise.race([once(server.stdout, "data"), exit]);
  server.kill();
  await exit;
  assert.match(String(answer), /"serverInfo"/);
});

// Last, since Wine's short names are hashes, and among its hundreds of folders two may share one.
test("the corpus, apart from cases with symlinks, modes or POSIX paths", async (t) => {
  const cases = corpus().flatMap(([, cases]) => cases.filter((it) => !it.posix && !needsLinksOrModes(it)));
  for (const it of cases)
    await checkCase(it, { applyPatch, formatOutcome }).catch((error) => t.test(it.name, () => Promise.reject(error)));
  t.diagnostic(`${cases.length} cases`);
});

const needsLinksOrModes = ({ before = {}, after = {} }) =>
  [...Object.values(before), ...Object.values(after)].some((entry) => entry?.symlink || entry?.mode);
