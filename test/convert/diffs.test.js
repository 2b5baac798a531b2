import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { applyPatch, createPatch, fromUnifiedDiff, printPatch, toUnifiedDiff } from "patchgate";
import { describe, expect, test } from "vitest";
import { lacks } from "../support/programs.js";
import { add, cli, envelope, move, remove, treeOf, update, workspace } from "../support/workspace.js";
import { RUNS, textPairs } from "./texts.js";

const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
const git = (cwd, args, input) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd, env, input });
const filesOf = (cwd) => Object.fromEntries(Object.entries(treeOf(cwd)).filter(([, entry]) => !entry.dir));
const numbered = (name) => Array.from({ length: 30 }, (_, index) => `${name} ${index}\n`).join("");
const refusals = async (diff) =>
  (await fromUnifiedDiff(diff)).problems?.map(({ code, message }) => `${code} ${message}`);

/** A repository with one commit for each tree. */
function history(...trees) {
  const repository = workspace();
  git(repository, ["init", "-q"]);
  for (const tree of trees) {
    git(repository, ["--work-tree", workspace(tree), "add", "-A"]);
    git(repository, [
      "commit",
      "-q",
      "--allow-empty",
      "-m",
      "Change\n\n- a point\n+ another\nOnly in here: prose\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-x\n+y",
    ]);
  }
  return repository;
}

const gitDiff = (before, after, ...flags) => git(history(before, after), ["diff", ...flags, "HEAD~", "HEAD"]);

async function applied(before, diff, options) {
  const cwd = workspace(before);
  const converted = await fromUnifiedDiff(diff, { cwd, ...options });
  expect(converted.problems).toBeUndefined();
  expect((await applyPatch(printPatch(converted.value), { cwd, yes: true })).problems).toEqual([]);
  return filesOf(cwd);
}

const BINARY = { base64: "AP8A" };
const script = (text) => ({ text, mode: "755" });
const TREES = [
  {},
  { "a b.txt": numbered("a"), 'é"\t.txt': "q\n", empty: "", crlf: "1\r\n2\r\n", open: "x", f: numbered("f") },
  { "d/c d": `${numbered("a")}+\n`, 'é"\t.txt': "r\n", "é 2": "", crlf: "1\r\n-- 3\r\n2\n", open: "x\ny", f: "" },
  { "d/c d": "\uFEFFbom\n", crlf: "1\r2\r\n", open: "x\ny\n", f: numbered("f") },
  { "d/c d": "top\n\uFEFFbom\n", "f/inner": "new\n", z: numbered("f"), open: "x" },
];

describe("a diff becomes a patch", () => {
  const repository = history(...TREES);
  const steps = TREES.slice(1).map((after, index) => [TREES[index], after, `HEAD~${TREES.length - 2 - index}`]);

  test("each commit of a history, piped through convert and patchgate, gives its tree", () => {
    const cwd = workspace();
    for (const [, after, commit] of steps) {
      const converted = cli(cwd, ["convert"], git(repository, ["diff", `${commit}~`, commit]));
      expect(cli(cwd, ["--yes"], converted.stdout).stderr + converted.stderr).toBe("");
      expect(filesOf(cwd)).toEqual(after);
    }
  });

  test("each commit of a history, piped straight to patchgate, gives its tree", () => {
    const cwd = workspace();
    for (const [, after, commit] of steps) {
      expect(cli(cwd, ["--yes"], git(repository, ["diff", `${commit}~`, commit])).stderr).toBe("");
      expect(filesOf(cwd)).toEqual(after);
    }
  });

  test("the folders that git compared are no part of any path", async () => {
    const [before, after] = [
      { "d/f": "1\n", gone: "g\n", was: numbered("a") },
      { "d/f": "2\n", "d/made": "m\n", is: numbered("a") },
    ];
    const under = (folder, tree) => Object.entries(tree).map(([path, text]) => [`${folder}/${path}`, text]);
    const cwd = workspace(Object.fromEntries([...under("old", before), ...under("new", after)]));
    const diff = spawnSync("git", ["diff", "--no-index", "old", "new"], { cwd, env }).stdout;
    expect(await applied(before, diff)).toEqual(after);
  });

  test.each(["--no-renames", "--no-prefix", "-U1", "--full-index", "--src-prefix=i/ --dst-prefix=w/"])(
    "with %s",
    async (flags) => {
      for (const [before, after, commit] of steps) {
        const diff = git(repository, ["diff", ...flags.split(" "), `${commit}~`, commit]);
        expect(await applied(before, diff)).toEqual(after);
      }
    },
  );

  test("a series of mails runs in order", async () => {
    expect(await applied({}, git(repository, ["format-patch", "--stdout", "HEAD~4"]))).toEqual(TREES.at(-1));
  });

  test("line numbers place hunks without context among equal lines", async () => {
    const [before, after] = [{ f: "x\r\nx\r\nx\r\nx\r\n" }, { f: "0\nx\r\ny\r\nx\r\nz\r\nx\r\n" }];
    expect(await applied(before, gitDiff(before, after, "-U0"))).toEqual(after);
  });

  test.each(["-U3", "-U0"])("with %s any change to a text comes out exactly, or is refused", async (context) => {
    const pairs = await fc.sample(textPairs, { numRuns: RUNS, seed: RUNS });
    const [before, after] = [0, 1].map((side) => Object.fromEntries(pairs.map((pair, at) => [`f${at}`, pair[side]])));
    const cwd = workspace(before);
    let refused = 0;
    for (const operation of (await fromUnifiedDiff(gitDiff(before, after, context), { cwd })).value.operations) {
      const { status } = await applyPatch(printPatch({ operations: [operation] }), { cwd });
      const { path } = operation;
      expect(fs.readFileSync(join(cwd, path), "utf8"), before[path]).toBe(
        (status === "applied" ? after : before)[path],
      );
      if (status !== "applied") refused++;
    }
    expect(refused).toBeLessThan(RUNS / 2);
  });

  test.each([
    ["a\rb\rc\nd\n", "a\rb\rc\nnew\nd\n"],
    ["\uFEFFa\n", "new\n\uFEFFa\n"],
  ])("what a hunk does not show of %j cannot misplace it", async (before, after) => {
    expect(await applied({ f: before }, gitDiff({ f: before }, { f: after }, "-U0"))).toEqual({ f: after });
  });

  test("a binary file, a link and a script can be moved or deleted", async () => {
    const before = { bin: BINARY, old: { base64: "AP4A" }, link: { symlink: "bin" }, run: script("1\n") };
    const after = { moved: BINARY, run: script("2\n") };
    expect(await applied(before, gitDiff(before, after))).toEqual(after);
  });

  test("renames take the old files, whatever their order", async () => {
    const rename = (from, to) =>
      `diff --git a/${from} b/${to}\nsimilarity index 100%\nrename from ${from}\nrename to ${to}\n`;
    expect(await applied({ a: "1", b: "2" }, rename("a", "b") + rename("b", "c"))).toEqual({ b: "1", c: "2" });
    expect(await refusals(rename("a", "b") + rename("b", "a"))).toEqual([expect.stringContaining("swap names")]);
  });

  test.each([
    ["f.orig", "f", "f"],
    ["src/f", "src/f.new", "src/f"],
    ["orig/f", "f", "f"],
    ["old/src/f", "new/src/f", "src/f"],
    ["a/a/f", "b/a/f", "a/f"],
    ["a/f", "a/f", "a/f"],
    ["/tmp/1/f", "/tmp/2/f", "f", 3],
  ])("a plain diff of %s and %s changes %s", async (old, now, path, strip) => {
    const diff = `--- ${old}\t2020-01-01\n+++ ${now}\t2020-01-02\n@@ -1 +1 @@\n-1\n+2\n`;
    expect(await applied({ [path]: "1\n" }, diff, { strip })).toEqual({ [path]: "2\n" });
    expect(await applied({ [path]: "1\n" }, diff.replaceAll("\n", "\r\n"), { strip })).toEqual({ [path]: "2\n" });
  });

  test.skipIf(lacks("diff"))("diff -ruN creates and deletes, and without -N the missing files are named", async () => {
    const cwd = workspace({ "old/gone": "1\n", "old/f": "1\n", "new/f": "2\n", "new/d/made": "3\n" });
    const diff = (flags) => spawnSync("diff", [flags, "old", "new"], { cwd, env: { ...env, LC_ALL: "C" } }).stdout;
    expect(await applied({ gone: "1\n", f: "1\n" }, diff("-ruN"))).toEqual({ f: "2\n", "d/made": "3\n" });
    expect(await refusals(diff("-ru"))).toEqual([
      expect.stringContaining("new: d"),
      expect.stringContaining("old: gone"),
    ]);
  });
});

describe("no part of a diff is dropped", () => {
  const latin1 = { base64: "6Qo=" };
  test.each([
    ["binary content", { x: "1\n" }, { x: BINARY }],
    ["binary content", {}, { x: BINARY }, "--binary"],
    ["a symlink", { x: "1\n" }, { x: { symlink: "a" } }],
    ["a symlink", { x: { symlink: "a" } }, { x: { symlink: "b" } }],
    ["a copy", { y: numbered("y") }, { x: numbered("y"), y: numbered("y") }, "--find-copies-harder"],
    ["text that is not UTF-8", {}, { x: latin1 }],
    ["a folder that becomes a file", { "x/y": "1\n" }, { x: "2\n" }],
  ])("%s is refused by name", async (what, before, after, ...flags) => {
    const diff = gitDiff({ ...before, other: "old\n" }, { ...after, other: "new\n" }, ...flags);
    expect(await refusals(diff)).toEqual([expect.stringContaining(`inexpressible x: a patch cannot express ${what}`)]);
  });

  test.each([
    "diff --git a/x b/x\nindex 1111111..2222222 160000\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-Subproject commit 1\n+Subproject commit 2\n",
    "Submodule x 1111111..2222222:\n  > a commit\n",
    "diff --cc x\nindex 1,2..3\n--- a/x\n+++ b/x\n@@@ -1,1 -1,1 +1,1 @@@\n- a\n -b\n++c\n",
    "Binary files old/x and new/x differ\n",
    'diff --git "a/x\\\\y" "b/x\\\\y"\nnew file mode 100644\nindex 0000000..e69de29\n',
  ])("so is %j", async (diff) =>
    expect(await refusals(diff)).toEqual([expect.stringMatching(/^inexpressible .*\bx\b/)]),
  );

  test("a name that ends in a space is not taken for another", () => {
    const { status, stdout, stderr } = cli(workspace(), ["convert"], gitDiff({ "x ": "1\n" }, { "x ": "2\n" }));
    expect([status, stdout, stderr]).toEqual([1, "", expect.stringContaining("error[inexpressible]")]);
  });

  test.each([
    [{ f: "1\n" }, { f: "2\n" }],
    [{}, { f: "1\n2\n" }],
    [{ f: numbered("f") }, { g: `${numbered("f")}more\n` }],
  ])("a diff that is cut anywhere is refused", async (before, after) => {
    const diff = gitDiff(before, after).toString();
    const cuts = Array.from(diff, (_, length) => diff.slice(0, length));
    for (const cut of cuts) expect((await fromUnifiedDiff(cut)).ok, cut).toBe(false);
  });

  test.each([
    ["", "empty-patch"],
    ["hello\n", "not-a-patch"],
    [envelope(update("f", "1", "2")), "not-a-patch"],
    ["@@ -1 +1 @@\n-1\n+2\n", "syntax"],
    ["--- f\n+++ f\n@@ here @@\n-1\n+2\n", "cut-off"],
    ["--- f\n+++ f\n@@ -1 +1 @@\n-1\n+2\n\n+3\n", "syntax"],
  ])("%j is refused as %s", async (diff, code) =>
    expect((await fromUnifiedDiff(diff)).problems).toMatchObject([{ code }]),
  );
});

describe("a patch becomes a diff", () => {
  test("git apply makes of it what the patch would", async () => {
    const pairs = await fc.sample(textPairs, { numRuns: RUNS, seed: RUNS });
    const random = [0, 1].map((side) => Object.fromEntries(pairs.map((pair, at) => [`f${at}`, pair[side]])));
    for (const [before, after] of [random, ...TREES.slice(1).map((tree, index) => [TREES[index], tree])]) {
      const cwd = workspace(before);
      const diff = await toUnifiedDiff(createPatch(before, after), { cwd });
      expect(filesOf(cwd)).toEqual(before);
      git(cwd, ["apply", "--whitespace=nowarn"], diff.value);
      expect(filesOf(cwd)).toEqual(after);
    }
  });

  test("a diff that ends with an empty new file converts back", async () => {
    const diff = await toUnifiedDiff(envelope(add("empty")), { cwd: workspace() });
    expect(await applied({}, diff.value)).toEqual({ empty: "" });
  });

  test("the command reads a file, finds true line numbers in -C, and prints JSON on request", () => {
    const cwd = workspace({ f: numbered("f"), "../p": envelope(update("f", "f 20", "new")) });
    const args = ["convert", "--to", "unified", "-C", cwd, "p"];
    const { stdout } = cli(dirname(cwd), args);
    expect(stdout).toContain("@@ -18,7 +18,7 @@\n");
    expect(JSON.parse(cli(dirname(cwd), [...args, "--json"]).stdout)).toEqual({ diff: stdout });
    expect(cli(cwd, ["convert", "-p", "x"], stdout).status).toBe(2);
  });

  test.each([
    update(".env", "A=1", "A=2"),
    update(".env", "KEY=", "A=2"),
    update("link", "A=1", "A=2"),
    update("../outside", "A=1", "A=2"),
    remove(".env"),
    add(".env", "A=1", "KEY=hunter2"),
    move(".env", "plain") + update("plain", "A=1", "A=2"),
  ])("it never shows a file that needs approval: %j", (section) => {
    const secret = "A=1\nKEY=hunter2\n";
    const cwd = workspace({ ".env": secret, "../outside": secret, link: { symlink: ".env" } });
    const { status, stdout, stderr } = cli(cwd, ["convert", "--to", "unified", "--yes"], envelope(section));
    expect([status, stdout]).toEqual([1, ""]);
    expect(stderr).not.toContain("hunter2");
  });
});

test("a diff that deletes a file does not take later edits to it along", async () => {
  const diff = gitDiff({ f: "one\n", g: "g\n" }, { g: "g\n" });
  const { problems } = await fromUnifiedDiff(diff, { cwd: workspace({ f: "one\nmine\n" }) });
  expect(problems).toMatchObject([{ code: "chunk-not-found", path: "f" }]);
  expect(await applied({ f: "one\r\n" }, diff)).toEqual({});
});

describe("a diff as a model writes it", () => {
  const names = (path) => `--- a/${path}\n+++ b/${path}\n`;
  const before = { f: "a:\n  x\nb:\n  x\nend\n", g: "1\n" };
  const after = { f: "a:\n  x\nb:\n  y\nend\n", g: "1\n" };
  async function outcomeOf(diff) {
    const cwd = workspace(before);
    const { problems } = await applyPatch(diff, { cwd });
    return problems[0]?.code ?? filesOf(cwd);
  }

  test.each([
    envelope(`${names("f")}@@ -3,9 +3,1 @@\n b:\n-  x\n+  y\n`),
    envelope(`${names("f")}@@ b: @@\n-  x\n+  y\n\n`),
    `Here:\n\`\`\`diff\n${names("f")}@@ ... @@\n b:\n-  x\n+  y\n\`\`\`\n- Done`,
    `${names("f")}@@ -3 +3 @@\n b:\n-  x\n+  y\n${names("g")}@@ -1 +1 @@\n 1\n`,
    `${names("f")}@@ -4,2 +4,2 @@\n-  x\n+  y\n end`,
    JSON.stringify({ diff: `${names("f")}@@ -4 +4 @@\n-  x\n+  y` }),
  ])("%j is whole, whatever its counts", async (diff) => expect(await outcomeOf(diff)).toEqual(after));

  test.each([
    `${names("f")}@@ -3,3 +3,3 @@\n b:\n-  x\n+  y\n`,
    `${names("f")}@@ -4 +4 @@\n-  x\n+  y`,
    `${names("f")}@@ -4,2 +4,2 @@\n-  x\n+  y\n en`,
    `*** Begin Patch\n${names("f")}@@ -4 +4 @@\n-  x\n+  y\n`,
  ])("%j may be cut off", async (diff) => expect(await outcomeOf(diff)).toBe("cut-off"));

  test("a marker among its lines is not skipped", async () => {
    expect(await outcomeOf(envelope(`${names("g")}*** Move to: h\n@@\n-1\n+2\n`))).toBe("not-a-patch");
  });
});
