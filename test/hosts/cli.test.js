import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacks } from "../support/programs.js";
import { add, CLI, cli, envelope, move, PROJECT, remove, treeOf, update, workspace } from "../support/workspace.js";

const dropIn = (cwd, args, input) =>
  spawnSync(process.execPath, [join(PROJECT, "dist/apply-patch.js"), ...args], { cwd, input, encoding: "utf8" });

describe("apply_patch", () => {
  test("prints Codex's summary: adds, then updates, then deletes, as the patch spelled them", () => {
    const cwd = workspace({ gone: "x\n", a: "1\n", b: "2\n" });
    const { status, stdout } = dropIn(cwd, [
      envelope(remove("gone"), update("./a", "1", "one"), move("b", "c"), add("d/e", "e")),
    ]);
    expect(stdout).toBe("Success. Updated the following files:\nA d/e\nM ./a\nM c\nD gone\n");
    expect(status).toBe(0);
    expect(treeOf(cwd)).toEqual({ a: "one\n", c: "2\n", "d/e": "e\n" });
  });

  test("reads stdin, has no flags, and takes one argument at most", () => {
    const cwd = workspace();
    expect(dropIn(cwd, [], envelope(add("a", "a"))).status).toBe(0);
    expect(dropIn(cwd, ["--yes"], "").status).toBe(1);
    expect(dropIn(cwd, ["a", "b"], "").status).toBe(2);
    expect(dropIn(cwd, [], "").status).toBe(2);
  });
});

describe("patchgate", () => {
  test("applies a patch file in the workspace that -C names, and in a --root", () => {
    const cwd = workspace({
      "change.patch": envelope(add("a", "a"), add("../../lib/b", "b")),
      sub: { dir: true },
      "../lib": { dir: true },
    });
    expect(cli(cwd, ["-C", "sub", "change.patch"]).status).toBe(3);
    expect(cli(cwd, ["-C", "sub", "--root", "../lib", "change.patch"]).status).toBe(0);
    expect(treeOf(cwd)).toMatchObject({ "sub/a": "a\n", "../lib/b": "b\n" });
  });

  test("--dry-run shows the rule for each path and a diff, and writes nothing", () => {
    const cwd = workspace({ a: "1\n2\n" });
    const { status, stdout } = cli(cwd, ["--dry-run"], envelope(update("a", "2", "two")));
    expect(stdout).toContain("allow: modify a: no rule objects [default]");
    expect(stdout).toContain("--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n 1\n-2\n+two\n");
    expect(status).toBe(0);
    expect(cli(cwd, ["--dry-run"], envelope(add(".env", "A=1"))).status).toBe(3);
    expect(treeOf(cwd)).toEqual({ a: "1\n2\n" });
  });

  test("--json says where each chunk landed and what it needed", () => {
    const cwd = workspace({ a: "0\n  1\n" });
    const { operations } = JSON.parse(cli(cwd, ["--json"], envelope(update("a", "1", "one"))).stdout);
    expect(operations[0].chunks).toEqual([
      { chunk: 1, line: 2, tolerance: "indentation", reordered: false, reindented: true },
    ]);
  });

  test("exit 3 gives a plan id, which --approve applies only while nothing has changed", () => {
    const cwd = workspace({ a: "old\n" });
    const patch = envelope(add("a", "new"));
    const asked = cli(cwd, [], patch);
    expect(asked.status).toBe(3);
    const [, id] = /--approve (\w+)/.exec(asked.stderr);

    expect(cli(cwd, ["--approve", id], envelope(add("a", "other"))).status).toBe(1);
    fs.writeFileSync(join(cwd, "a"), "edited\n");
    expect(cli(cwd, ["--approve", id], patch)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("plan-changed"),
    });
    expect(treeOf(cwd)).toEqual({ a: "edited\n" });
    fs.writeFileSync(join(cwd, "a"), "old\n");
    expect(cli(cwd, ["--approve", id], patch).status).toBe(0);
    expect(treeOf(cwd)).toEqual({ a: "new\n" });
  });

  test.each([
    [["--approval", "always"], 3],
    [["--approval", "always", "--yes"], 0],
    [["--approval", "never"], 0],
    [["--read-only", "--yes"], 4],
    [["--approval", "sometimes"], 2],
    [["--frobnicate"], 2],
    [["missing.patch"], 2],
    [["."], 2],
    [["-C", "nowhere"], 2],
    [["--encoding", "klingon"], 2],
    [["--policy", "missing.json"], 2],
  ])("%j exits %i, with no stack trace", (args, code) => {
    const cwd = workspace();
    const { status, stderr } = cli(cwd, args, envelope(add("a", "a")));
    expect(status).toBe(code);
    expect(stderr).not.toMatch(/\n\s+at /);
    expect(treeOf(cwd)).toEqual(code === 0 ? { a: "a\n" } : {});
  });

  test("a closed stdout does not turn a commit into a failure", async () => {
    const cwd = workspace();
    const child = spawn(process.execPath, [CLI], { cwd });
    child.stdout.destroy();
    child.stdin.end(envelope(add("a", "a")));
    expect(await once(child, "exit")).toEqual([0, null]);
    expect(treeOf(cwd)).toEqual({ a: "a\n" });
  });

  test("endless input is refused, under a small heap", () => {
    const stdin = fs.openSync("/dev/zero", "r");
    const env = { ...process.env, NODE_OPTIONS: "--max-old-space-size=64" };
    const { status, stderr } = cli(workspace(), [], undefined, {
      stdio: [stdin, "pipe", "pipe"],
      input: undefined,
      env,
    });
    fs.closeSync(stdin);
    expect([status, stderr]).toEqual([1, expect.stringContaining("over the limit of 64 MiB")]);
  });

  test.skipIf(lacks("mkfifo"))("a pipe from mkfifo is refused without being opened", () => {
    const cwd = workspace();
    spawnSync("mkfifo", [join(cwd, "pipe")]);
    const { status, stderr } = cli(cwd, [], envelope(update("pipe", "a", "b")), { timeout: 10_000 });
    expect([status, stderr]).toEqual([1, expect.stringContaining("not-a-file")]);
  });

  test.each([[[]], [["--dry-run"]], [["--json"]], [["--json", "--dry-run"]], [["--approval", "always"]]])(
    "escape and bidi characters in paths and lines come out escaped with %j",
    (args) => {
      const { stdout, stderr } = cli(workspace(), args, envelope(add("a\x1b[2J\u202e", "\x1b]0;title\x07\x9b")));
      expect(stdout + stderr).toContain("[2J");
      expect([...(stdout + stderr)].filter((character) => "\x1b\x07\x9b\u202e".includes(character))).toEqual([]);
    },
  );
});

test.each([
  [["histroy"], "`patchgate history`?"],
  [["status"], "`patchgate pending` or `patchgate history`?"],
  [["approve", "1a2b"], "`patchgate --approve 1a2b`?"],
  [["instal", "claude"], "patchgate install"],
  [["a.patch", "b.patch"], "expected one patch file"],
  [["undo", "a", "b"], "too many arguments"],
  [["changes"], "cannot read changes"],
])("%j is a usage error that says %s", (args, words) => {
  expect(cli(workspace(), args)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});

test("a patch file may be named like a mistaken command", () => {
  expect(cli(workspace({ diff: envelope(add("a", "a")) }), ["diff"]).status).toBe(0);
});

test.each(["undo", "install"])("%s --help lists only the options that are of use to it", (command) => {
  const { stdout } = cli(workspace(), [command, "--help"]);
  expect(stdout).toContain("--dry-run");
  expect(stdout).not.toMatch(/--strict|--checker/);
});

test("a Delete and an Add of one file keep Codex's lines, with a note that it is not gone", () => {
  const { stdout } = cli(workspace({ a: "1\n" }), [], envelope("*** Delete File: a\n", add("a", "2")));
  expect(stdout).toBe("Success. Updated the following files:\nA a\nD a\nnote: a was rewritten, and is still there\n");
});
