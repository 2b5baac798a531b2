import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { applyPatch, createSession, formatOutcome } from "patchgate";
import { languageServer } from "patchgate/checkers";
import { expect, onTestFinished, test } from "vitest";
import { isRunning, places } from "../support/checkers.js";
import { add, CLI, cli, envelope, PROJECT, remove, update, workspace } from "../support/workspace.js";

const bin = (name) => join(PROJECT, "node_modules/.bin", name);
const PATCH = envelope(add("a.txt", "fine", "BAD"));

function sessionWith(cwd, options) {
  const session = createSession({ cwd, ...options });
  onTestFinished(() => session.close());
  return session;
}

/** A workspace, the settings of a server with this habit, and the ids of the processes that it has had. */
function scripted(habit, more = {}) {
  const cwd = workspace({ "../pids": "" });
  const log = join(cwd, "../pids");
  const command = [process.execPath, join(PROJECT, "test/support/language-server.js"), habit, log];
  const pids = () => fs.readFileSync(log, "utf8").split("\n").filter(Boolean);
  return { cwd, server: { type: "server", command, files: ["*.txt"], ...more }, pids };
}

test("tsc follows a session through edits, new files and deletes", async () => {
  const cwd = workspace({
    "tsconfig.json": '{"compilerOptions": {"lib": ["es5"]}}',
    "a b.ts": "let old: string = 1;\nexport {};\n",
  });
  const session = sessionWith(cwd, {
    checkers: [languageServer({ command: [bin("tsc"), "--lsp", "--stdio"], files: ["*.ts"] })],
  });
  const apply = async (section) => {
    const outcome = await session.apply(envelope(section));
    expect(outcome.diagnostics.status).toBe("ok");
    return places(outcome);
  };
  expect(await apply(update("a b.ts", "export {};", 'import { size } from "./lib"; size.toFixed();'))).toEqual([
    "a b.ts:1",
    "a b.ts:2*",
  ]);
  expect(await apply(add("lib.ts", "export const size = 1;"))).toEqual(["a b.ts:1"]);
  expect(await apply(update("lib.ts", "export const size = 1;", "export const size = {};"))).toEqual([
    "a b.ts:1",
    "a b.ts:2*",
  ]);
  expect(await apply(remove("a b.ts"))).toEqual([]);
});

test("pyright reports a new error, and sees a module that a later patch adds", async () => {
  const cwd = workspace({ "a.py": "old: str = 1\nsize = 1\n" });
  const session = sessionWith(cwd, {
    checkers: [languageServer({ command: [bin("pyright-langserver"), "--stdio"], files: ["*.py"] })],
  });
  expect(places(await session.apply(envelope(update("a.py", "size = 1", "from lib import size"))))).toEqual([
    "a.py:1",
    "a.py:2*",
  ]);
  expect(places(await session.apply(envelope(add("lib.py", "size = 1"))))).toEqual(["a.py:1"]);
  expect(fs.readdirSync(cwd)).toEqual(["a.py", "lib.py"]);
});

test("one server serves a whole session, starts again if it dies, and ends with close", async () => {
  const { cwd, server, pids } = scripted("pull");
  const session = sessionWith(cwd, { policy: { checkers: [server] } });
  expect(places(await session.apply(PATCH))).toEqual(["a.txt:2*"]);
  expect(places(await session.apply(envelope(update("a.txt", "fine", "BAD too"))))).toEqual(["a.txt:1*", "a.txt:2"]);
  expect(pids().filter(isRunning)).toHaveLength(1);
  process.kill(Number(pids()[0]), "SIGKILL");
  expect(places(await session.undo())).toEqual(["a.txt:2"]);
  await session.close();
  expect(pids().map(isRunning)).toEqual([false, false]);
});

test("a server that only pushes is heard, and the empty list for a closed document is not taken for clean", async () => {
  const { cwd, server } = scripted("push");
  fs.writeFileSync(join(cwd, "a.txt"), "fine\n");
  const outcome = await applyPatch(envelope(update("a.txt", "fine", "BAD")), { cwd, policy: { checkers: [server] } });
  expect(places(outcome)).toEqual(["a.txt:1*"]);
});

test("an answer that rests on a server's silence is unconfirmed, and is not called clean", async () => {
  const { cwd, server } = scripted("push");
  const outcome = await applyPatch(envelope(add("a.txt", "fine")), { cwd, policy: { checkers: [server] } });
  expect(outcome.diagnostics).toMatchObject({ status: "unconfirmed", checkers: [{ status: "unconfirmed" }] });
  expect(formatOutcome(outcome)).toContain("there may be errors");
});

test.each([
  ["answers with nothing while it loads", "load"],
  ["pushes an empty list before its errors", "progress"],
  ["checks only what is saved", "save"],
])("a server that %s is awaited until it says that it has finished", async (_, habit) => {
  const { cwd, server } = scripted(habit);
  const outcome = await applyPatch(PATCH, { cwd, policy: { checkers: [server] } });
  expect([outcome.diagnostics.status, places(outcome)]).toEqual(["ok", ["a.txt:2*"]]);
});

test("typescript-language-server reports a type error from a cold start, and not once it is mended", async () => {
  const cwd = workspace({ "tsconfig.json": '{"compilerOptions": {"lib": ["es5"]}}', "a.ts": "let a: number = 1;\n" });
  const server = languageServer({
    command: [bin("typescript-language-server"), "--stdio"],
    files: ["*.ts"],
    initializationOptions: {
      disableAutomaticTypingAcquisition: true,
      // TypeScript 7 has no tsserver, and this is the one older copy among the project's packages.
      tsserver: { path: join(PROJECT, "node_modules/@arethetypeswrong/core/node_modules/typescript/lib") },
    },
  });
  const session = sessionWith(cwd, { checkers: [server] });
  const broken = await session.apply(envelope(update("a.ts", "let a: number = 1;", "let a: string = 1;")));
  expect([broken.diagnostics.status, places(broken)]).toEqual(["ok", ["a.ts:1*"]]);
  expect((await session.undo()).diagnostics).toMatchObject({ status: "ok", errorCount: 0 });
});

test.each([
  ["hang", "timeout", 400],
  ["silent", "timeout", 700],
  ["crash", "unavailable", 20_000],
])("a server's habit of %s gives %s, keeps the commit and leaves no process", async (habit, status, timeoutMs) => {
  const { cwd, server, pids } = scripted(habit, { timeoutMs });
  const outcome = await applyPatch(PATCH, { cwd, policy: { checkers: [server] } });
  expect(outcome).toMatchObject({ status: "applied", diagnostics: { status, unchecked: [{ path: "a.txt" }] } });
  expect(formatOutcome(outcome)).toContain("there may be errors");
  expect(fs.readdirSync(cwd)).toEqual(["a.txt"]);
  expect(pids().map(isRunning)).toEqual([false]);
});

test("a missing server is unavailable", async () => {
  const checkers = [languageServer({ command: ["patchgate-no-such-server"], files: ["*.txt"] })];
  const { status, diagnostics } = await applyPatch(PATCH, { cwd: workspace(), checkers });
  expect(status).toBe("applied");
  expect(diagnostics).toMatchObject({
    status: "unavailable",
    checkers: [{ reason: "patchgate-no-such-server was not found" }],
  });
});

test("the command line reports a server's errors and leaves no process", () => {
  const { cwd, server, pids } = scripted("pull");
  const { status, stdout } = cli(cwd, ["--checker", JSON.stringify(server)], PATCH);
  expect([status, stdout.split("\n").at(-2)]).toEqual([0, "  a.txt:2:1: (new) bad word [node]"]);
  expect(pids().map(isRunning)).toEqual([false]);
});

test("Ctrl-C ends the wait for a server, before anything is written", async () => {
  const { cwd, server, pids } = scripted("hang");
  const child = spawn(process.execPath, [CLI, "--checker", JSON.stringify(server)], { cwd });
  child.stdin.end(PATCH);
  await expect.poll(pids, { timeout: 10_000 }).toHaveLength(1);
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([1, null]);
  expect([fs.readdirSync(cwd), pids().map(isRunning)]).toEqual([[], [false]]);
});

test("a session that is never closed lets its host exit, and its server ends too", async () => {
  const { cwd, server, pids } = scripted("pull");
  const source = `
    import { createSession } from "patchgate";
    const [cwd, server, patch] = ${JSON.stringify([cwd, server, PATCH])};
    console.log((await createSession({ cwd, policy: { checkers: [server] } }).apply(patch)).diagnostics.errorCount);`;
  const host = spawnSync(process.execPath, ["--input-type=module"], { cwd: PROJECT, input: source, timeout: 15_000 });
  expect([host.status, host.stdout.toString()]).toEqual([0, "1\n"]);
  await expect.poll(() => pids().map(isRunning)).toEqual([false]);
});
