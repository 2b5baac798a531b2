import fs from "node:fs";
import { join } from "node:path";
import { applyPatch, formatOutcome, MemoryFileSystem } from "patchgate";
import { commandChecker } from "patchgate/checkers";
import { expect, test } from "vitest";
import { isRunning, places, script } from "../support/checkers.js";
import { add, cli, envelope, PROJECT, treeOf, update, workspace } from "../support/workspace.js";

const PATCH = envelope(add("a.txt", "a"));
const checkWith = (options, cwd = workspace(), patch = PATCH) =>
  applyPatch(patch, { cwd, checkers: [commandChecker(options)] });

test("tsc reports a file that the patch broke without touching it, and tells new errors from old", async () => {
  const cwd = workspace({
    "tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "types": []}}',
    "lib.ts": "export const size = 1;\n",
    "app.ts": 'import { size } from "./lib";\nlet old: string = true;\nsize.toFixed();\n',
  });
  const command = [join(PROJECT, "node_modules/.bin/tsc"), "--noEmit"];
  const outcome = await checkWith(
    { command },
    cwd,
    envelope(update("lib.ts", "export const size = 1;", "export const size = {};")),
  );
  expect(places(outcome)).toEqual(["app.ts:2", "app.ts:3*"]);
});

test("file names reach a command as names, whatever they hold", async () => {
  const names = ["--version", "-e", "@args", "a b; touch x", "$(touch y)"];
  const command = script('require("fs").writeFileSync("../argv", process.argv.slice(1).join("\\n"))', "{files}");
  const cwd = workspace();
  await checkWith({ command }, cwd, envelope(...names.map((name) => add(name, "a"))));
  expect(treeOf(cwd)["../argv"].split("\n").sort()).toEqual(names.map((name) => join(cwd, name)).sort());
  expect(fs.readdirSync(cwd)).toHaveLength(names.length);
});

test("a failure in an unknown form is reported as it was printed, with its escapes disarmed", async () => {
  const outcome = await checkWith({ command: script('console.error("\\x1b[31mno\\x08 good"); process.exit(2)') });
  expect(outcome.diagnostics.files[0]).toMatchObject({
    path: ".",
    errors: [{ message: "node exited with code 2" }, {}],
  });
  expect(formatOutcome(outcome)).toContain(".: no\\u{8} good [node]");
});

test.each([
  ".env:KEY=hunter2",
  ".env:1: KEY=hunter2",
  "in my dir/.env, hunter2",
  "alias:1:1: hunter2",
  "../out:1: hunter2",
])("output that quotes a guarded file is withheld: %s", async (line) => {
  const cwd = workspace({ ".env": "a", "dir/.env": "a", alias: { symlink: ".env" }, "../out": "a" });
  const command = script("console.log(process.argv[1]); process.exit(1)", line);
  const outcome = await checkWith({ command }, cwd);
  expect(outcome.diagnostics.errorCount).toBeGreaterThan(0);
  expect(JSON.stringify(outcome)).not.toContain("hunter2");
});

test("a command that hangs times out, and it and its children are ended", async () => {
  const cwd = workspace();
  const command = script(`const child = child_process.spawn(process.execPath, ["-e", "setTimeout(() => {}, 60_000)"]);
    fs.appendFileSync("../pids", process.pid + "\\n" + child.pid + "\\n");`);
  const outcome = await checkWith({ command, timeoutMs: 3000 }, cwd);
  expect(outcome).toMatchObject({ status: "applied", diagnostics: { status: "timeout" } });
  const pids = treeOf(cwd)["../pids"].trim().split("\n");
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});

test.each([
  [["patchgate-no-such-program"], "patchgate-no-such-program was not found"],
  [script('process.kill(process.pid, "SIGKILL")'), "node was ended by SIGKILL"],
  [script("process.stdout.write(Buffer.alloc(17 << 20))"), "node printed more than 16 MiB"],
])("a command that cannot give an answer is unavailable: %j", async (command, reason) => {
  const { diagnostics } = await checkWith({ command });
  expect(diagnostics).toMatchObject({ status: "unavailable", checkers: [{ reason }] });
});

test("a command says nothing about a storage that is not the disk", async () => {
  const outcome = await applyPatch(PATCH, {
    fs: new MemoryFileSystem(),
    checkers: [commandChecker({ command: ["true"] })],
  });
  expect(outcome.diagnostics.checkers).toEqual([
    { name: "true", status: "unavailable", reason: "the files are not on the disk" },
  ]);
});

test("a command line in place of argv is a clear error, and nothing is written", () => {
  expect(() => commandChecker({ command: "tsc --noEmit" })).toThrow("no shell reads it");
  const cwd = workspace();
  for (const value of ["tsc --noEmit", '{"type": "command", "comand": ["tsc"]}'])
    expect(cli(cwd, ["--checker", value], PATCH).status).toBe(2);
  expect(fs.readdirSync(cwd)).toEqual([]);
});

test("commands come from flags and --policy, and never from the workspace's patchgate.json", () => {
  const command = script('require("fs").writeFileSync("ran", "")');
  const checkers = [
    { type: "command", command },
    { type: "server", command, files: ["*"] },
  ];
  const policy = JSON.stringify({ checkers });
  const run = (tree, args) => {
    const cwd = workspace(tree);
    const outcome = JSON.parse(cli(cwd, ["--json", ...args], PATCH).stdout);
    return { status: outcome.status, notes: outcome.notes.map(({ code }) => code), ran: "ran" in treeOf(cwd) };
  };
  const hostile = run({ "patchgate.json": policy }, ["--check", "--syntax-gate"]);
  expect(hostile).toEqual({ status: "applied", notes: ["policy-ignored"], ran: false });
  expect(run({ "../team.json": policy }, ["--policy", "../team.json"]).ran).toBe(true);
  expect(run({}, ["--checker", JSON.stringify(checkers[0])]).ran).toBe(true);
});

test("a located error does not hide a fatal one, nor quote a secret that it names", async () => {
  const output = "a.txt:1: cannot parse .env near KEY=hunter2\nFATAL: the rest was not checked";
  const command = script(`console.log(${JSON.stringify(output)}); process.exit(1)`);
  const text = formatOutcome(await checkWith({ command }, workspace({ ".env": "KEY=hunter2\n" })));
  expect(text).toContain("FATAL");
  expect(text).not.toContain("hunter2");
});

test("a type error in an ordinary file does not spell out a secret that it imports", async () => {
  const cwd = workspace({
    "tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "types": []}}',
    "config/keys.ts": 'export const KEY = "hunter2";\nexport const PIN = 7391;\n',
    "config/index.ts": 'export * from "./keys";\n',
  });
  const patch = envelope(add("a.ts", 'import { KEY, PIN } from "./config";', "let a: 1 = KEY;", "let b: 1 = PIN;"));
  const checkers = [commandChecker({ command: [join(PROJECT, "node_modules/.bin/tsc"), "--noEmit"] })];
  const text = formatOutcome(await applyPatch(patch, { cwd, checkers, policy: { secrets: ["keys.ts"] } }));
  expect(text).toContain(`Type '"***"' is not assignable`);
  expect(text).not.toMatch(/hunter2|7391/);
});

test("nor a string from a file that a rule guards, while the message keeps its own words", async () => {
  const cwd = workspace({ "private/keys.ts": 'export const KEY = "hunter2", NOTE = "not assignable";\n' });
  const output = `a.txt:1: Type '"hunter2"' is not assignable\na.txt:2: "Literal['hunter2']" is no int`;
  const checkers = [commandChecker({ command: script(`console.log(${JSON.stringify(output)}); process.exit(1)`) })];
  const policy = { rules: [{ verdict: "ask", paths: ["private"] }] };
  const text = formatOutcome(await applyPatch(envelope(add("a.txt", "x")), { cwd, checkers, policy }));
  expect(text).toContain(`Type '"***"' is not assignable`);
  expect(text).not.toContain("hunter2");
});
