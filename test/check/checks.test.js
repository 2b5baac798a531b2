import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { applyPatch, createSession, formatOutcome } from "patchgate";
import { expect, test } from "vitest";
import { places } from "../support/checkers.js";
import { add, cli, envelope, move, PROJECT, remove, treeOf, update, workspace } from "../support/workspace.js";

const PATCH = envelope(add("a.txt", "a"));
const checkerOf = (check, more) => ({ name: "test", handles: () => true, start: () => ({ check }), ...more });
const found = (diagnostics) => ({ status: "ok", diagnostics });
const findsBad = checkerOf(({ files }) =>
  found(
    files.flatMap(({ path, text }) =>
      text.split("\n").flatMap((line, at) => (line.includes("BAD") ? [{ path, line: at + 1, message: "bad" }] : [])),
    ),
  ),
);

test("touched files come first, with at most 20 errors a file and 5 other files, and the new ones are kept", async () => {
  const many = (path, count) =>
    Array.from({ length: count }, (_, at) => ({ path, line: at + 1, message: `old ${at}` }));
  const old = [..."1234567"].flatMap((name) => many(name, name === "7" ? 30 : 1));
  const fresh = ["7", "a.txt"].map((path) => ({ path, line: 99, message: "fresh" }));
  const checkers = [checkerOf(({ stage }) => found(stage === "before" ? old : [...old, ...fresh]))];
  const outcome = await applyPatch(PATCH, { cwd: workspace(), checkers });
  const { files, omittedFiles, errorCount } = outcome.diagnostics;
  expect(files.map(({ path }) => path)).toEqual(["a.txt", "7", "1", "2", "3", "4"]);
  expect([files[1].errors.length, files[1].omitted, omittedFiles, errorCount]).toEqual([20, 11, 2, 38]);
  expect(places(outcome).filter((place) => place.endsWith("*"))).toEqual(["a.txt:99*", "7:99*"]);
  expect(JSON.parse(JSON.stringify(outcome))).toStrictEqual(outcome);
});

test("an old error is not new for having moved, in its file or with it", async () => {
  const cwd = workspace({ "a.txt": "top\nBAD old\n" });
  const patch = envelope(`${move("a.txt", "b.txt")}@@\n top\n+BAD fresh\n`);
  expect(places(await applyPatch(patch, { cwd, checkers: [findsBad] }))).toEqual(["b.txt:2*", "b.txt:3"]);
});

test("a patch that is sent again still hears of its errors", async () => {
  const outcome = await applyPatch(envelope(add("a.txt", "BAD")), {
    cwd: workspace({ "a.txt": "BAD\n" }),
    checkers: [findsBad],
  });
  expect(places(outcome)).toEqual(["a.txt:1"]);
});

test.each([
  ["throws", checkerOf(() => JSON.parse("{")), "unavailable"],
  ["answers nonsense", checkerOf(() => found([null])), "unavailable"],
  ["cannot start", checkerOf(undefined, { start: () => JSON.parse("{") }), "unavailable"],
  ["cannot tell what it handles", checkerOf(undefined, { handles: () => JSON.parse("{") }), "unavailable"],
  ["handles none of the files", checkerOf(undefined, { handles: () => false }), "unavailable"],
  ["never answers", checkerOf(() => new Promise(() => {}), { timeoutMs: 30 }), "timeout"],
])("a checker that %s is not taken for clean, and the commit stands", async (_, checker, status) => {
  const cwd = workspace();
  const outcome = await applyPatch(PATCH, { cwd, checkers: [checker] });
  expect(outcome).toMatchObject({ status: "applied", diagnostics: { status } });
  expect(treeOf(cwd)).toEqual({ "a.txt": "a\n" });
});

test("what is not a checker is refused before anything is written", async () => {
  const cwd = workspace();
  const { problems } = await applyPatch(PATCH, { cwd, checkers: ["tsc"] });
  expect([problems[0].code, fs.readdirSync(cwd)]).toEqual(["bad-option", []]);
});

test("no lock is held while a checker runs", async () => {
  const cwd = workspace();
  const checker = checkerOf(async ({ stage }) => {
    await applyPatch(envelope(add(stage, "a")), { cwd });
    return found([]);
  });
  const { diagnostics } = await applyPatch(PATCH, { cwd, checkers: [{ ...checker, timeoutMs: 3000 }] });
  expect([diagnostics.status, fs.readdirSync(cwd)]).toEqual(["ok", ["a.txt", "after", "before"]]);
});

test("no checker runs for a patch that is not written", async () => {
  const stages = [];
  const options = { cwd: workspace(), checkers: [checkerOf(({ stage }) => stages.push(stage))] };
  await applyPatch(PATCH, { ...options, dryRun: true });
  expect((await applyPatch(envelope(add(".git/a", "a")), { ...options, dryRun: true })).verdict).toBe("reject");
  await applyPatch(envelope(add(".env", "a")), options);
  await applyPatch(envelope(remove("missing")), options);
  expect(stages).toEqual([]);
});

test.each([
  ["a secret", { ".env": "hunter2\nb\n" }, update(".env", "b", "c")],
  ["a secret that moved", { ".env": "hunter2\n" }, move(".env", "plain")],
  ["a file outside", { "../out": "hunter2\nb\n" }, update("../out", "b", "c")],
  ["a hard link", { ".env": "hunter2\nb\n", plain: { hardlink: ".env" } }, update("plain", "b", "c")],
])("diagnostics do not quote %s", async (_, tree, section) => {
  const checkers = [
    checkerOf(({ files }) => found(files.map(({ path, text }) => ({ path, message: text, code: text })))),
    checkerOf(({ files }) => found(files.map(({ text }) => ({ message: text })))),
    checkerOf(({ files }) => Promise.reject(new Error(files[0].text))),
  ];
  const outcome = await applyPatch(envelope(section), { cwd: workspace(tree), checkers, yes: true });
  expect(outcome.diagnostics.errorCount).toBe(2);
  expect(JSON.stringify(outcome)).not.toContain("hunter2");
});

test("--check reports an error in the same answer, and the exit code stays 0", () => {
  const { status, stdout } = cli(workspace(), ["--check"], envelope(add("a.json", "[1 2]"), add("b.md", "b")));
  expect(status).toBe(0);
  expect(stdout.split("\n").slice(3)).toEqual([
    "Diagnostics (json): 1 error. The patch stays applied.",
    '  a.json:1:4: (new) expected "," [json]',
    "  not checked: b.md (no checker handles it)",
    "",
  ]);
});

test("nothing that checks is loaded unless it is used", () => {
  // The folders above the project may have any name, "check" included.
  const hook = `export function load(url, context, next) {
    const inProject = url.replace(${JSON.stringify(pathToFileURL(PROJECT).href)}, "/");
    if (/\\/check\\/|jsonrpc/.test(inProject)) throw new Error("loaded " + url);
    return next(url, context);
  }`;
  const source = `
    (await import("node:module")).register("data:text/javascript," + ${JSON.stringify(encodeURIComponent(hook))});
    const { createSession, MemoryFileSystem } = await import("patchgate");
    for (const check of [false, true]) {
      const session = createSession({ fs: new MemoryFileSystem(), check });
      console.log((await session.apply(${JSON.stringify(PATCH)})).status);
      await session.close();
    }`;
  const { stdout, stderr } = spawnSync(process.execPath, ["--input-type=module"], { cwd: PROJECT, input: source });
  expect(stdout.toString(), stderr.toString()).toBe("applied\nrefused\n");
});

test("the gate refuses a patch that adds a syntax error, in a dry run too, and writes nothing", () => {
  const tree = { "a.py": "a = 1\n" };
  const cwd = workspace(tree);
  const patch = envelope(add("fine.json", "{}"), update("a.py", "a = 1", "a = (1"));
  for (const args of [[], ["--dry-run"], ["--yes"]]) {
    const { status, stderr } = cli(cwd, ["--syntax-gate", ...args], patch);
    expect(status).toBe(1);
    expect(stderr).toMatch(/^error\[new-syntax-error\]: .* a\.py\n.*\n {2}line 1 would be \| a = \(1\n/);
  }
  expect(treeOf(cwd)).toEqual(tree);
});

test.each([
  ["mends one error of two", update("a.json", "[1 2,", "[1, 2,"), "applied"],
  ["moves a broken file", move("a.json", "b.json"), "applied"],
  ["rewrites a broken file", remove("a.json") + add("a.json", "["), "applied"],
  ["deletes a broken file", remove("a.json"), "applied"],
  ["adds JSX", add("b.js", "<p />;"), "applied"],
  ["renames text to JSON", move("a.txt", "b.json"), "refused"],
])("the gate judges a patch that %s", async (_, section, status) => {
  const cwd = workspace({ "a.json": "[1 2,\n3 4]\n", "a.txt": "words\n" });
  expect((await applyPatch(envelope(section), { cwd, syntaxGate: true })).status).toBe(status);
});

test("the gate does not quote a secret", async () => {
  const cwd = workspace({ "secrets.json": '{\n"a": 1,\n"key": "hunter2"\n}\n' });
  const outcome = await applyPatch(envelope(update("secrets.json", '"a": 1,', '"a": 1')), {
    cwd,
    syntaxGate: true,
    yes: true,
  });
  expect(outcome.problems[0].code).toBe("new-syntax-error");
  expect(formatOutcome(outcome)).not.toContain("hunter2");
});

test("the gate lets undo bring a broken file back", async () => {
  const session = createSession({ cwd: workspace({ "a.json": "[\n" }), syntaxGate: true });
  await session.apply(envelope(update("a.json", "[", "[]")));
  expect((await session.undo()).status).toBe("applied");
});

test.each([
  ["breaks a file", update("a.ts", "f(1);", "f(1;") + add("b.md", "b"), ["a.ts:1*"]],
  ["adds a broken file", add("b.yaml", "a: [1"), ["b.yaml:1*"]],
  ["leaves a file clean", update("a.ts", "f(1);", "f(2);"), undefined],
  ["edits a file that was broken", update("old.json", "[1", "[2"), undefined],
  ["adds what cannot be judged", add("b.md", "b") + add("c.py", "{% if a %}"), undefined],
])("the quiet check speaks only of breakage, when a patch %s", async (_, section, expected) => {
  const cwd = workspace({ "a.ts": "f(1);\n", "old.json": "[1\n" });
  const outcome = await applyPatch(envelope(section), { cwd, check: "quiet" });
  expect(outcome.diagnostics && places(outcome)).toEqual(expected);
  expect(formatOutcome(outcome)).not.toContain("not checked");
});

test("a policy file turns on the check and the gate, and a workspace's cannot turn them off", async () => {
  const run = (policy, options) =>
    applyPatch(envelope(add("a.json", "[")), {
      cwd: workspace({ "patchgate.json": JSON.stringify(policy) }),
      ...options,
    });
  expect(places(await run({ check: true }))).toEqual(["a.json:1*"]);
  expect((await run({ syntaxGate: true })).status).toBe("refused");
  expect(places(await run({ check: false }, { check: "quiet" }))).toEqual(["a.json:1*"]);
  expect((await run({ syntaxGate: false }, { policy: { syntaxGate: true } })).status).toBe("refused");
  expect((await run({}, { check: "quiet", policy: { check: false } })).diagnostics).toBeUndefined();
  expect((await run({}, { check: "loud" })).problems[0].code).toBe("bad-option");
});
