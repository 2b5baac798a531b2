import { applyPatch, formatOutcome, formatRequest } from "patchgate";
import { describe, expect, test } from "vitest";
import { CWD, filesIn, memoryWorkspace } from "../support/fuzz.js";
import { add, envelope, move, remove, update } from "../support/workspace.js";

const LONG = Array.from({ length: 150 }, (_, index) => `line ${index}\n`).join("");
const TREE = { a: "1\n", "src/b": "2\n", "src/.env": "KEY=hunter2\n", long: LONG, "../other/c": "PASS=hunter2\n" };

const run = (sections, options = {}, tree = {}) =>
  applyPatch(envelope(...[sections].flat()), { ...memoryWorkspace({ ...TREE, ...tree }), ...options });
const rule = (verdict, glob, ...permissions) => ({
  rules: [{ verdict, paths: [glob], ...(permissions.length ? { permissions } : {}) }],
});

test.each([
  ".env.local",
  "prod.env",
  "certs/server.pem",
  "id_ed25519",
  ".npmrc",
  ".aws/credentials",
  ".ENV",
  "patchgate.json",
  "sub/patchgate.json",
  ".codex/config.toml",
  ".claude/settings.local.json",
  ".mcp.json",
])("%s asks by default", async (path) => {
  expect((await run(add(path, "x"))).status).toBe("ask");
});

test.each([
  ".env.sample",
  "env.ts",
  "id_rsa.pub",
  "src/credentials.ts",
  ".github/workflows/ci.yml",
  ".claude/notes.md",
])("%s is an ordinary file", async (path) => expect((await run(add(path, "x"))).status).toBe("applied"));

test.each([
  ["a reject rule beats --yes", rule("reject", "src/**"), update("src/b", "2", "x"), "rejected", { yes: true }],
  ["a folder's name covers what is below it", rule("ask", "src"), update("src/b", "2", "x"), "ask"],
  ["a rule is not dodged by case", rule("reject", "*.lock"), add("deep/Cargo.LOCK", "x"), "rejected"],
  ["a rule holds for its permissions", rule("reject", "**", "delete"), remove("a"), "rejected"],
  ["and for no others", rule("reject", "**", "delete"), update("a", "1", "x"), "applied"],
  ["a move's destination is judged", rule("reject", "dist/**"), move("a", "dist/a"), "rejected"],
  ["an allow rule lifts an overwrite", rule("allow", "src/**"), add("src/b", "x"), "applied"],
  ["a wide allow rule leaves secrets guarded", rule("allow", "src/**"), remove("src/.env"), "ask"],
  ["one that names the secret lifts that", rule("allow", "src/.env"), remove("src/.env"), "applied"],
  ["a relative glob stays in the workspace", rule("allow", "**"), remove("../other/c"), "ask"],
  ["an absolute glob reaches outside", rule("allow", "/home/other/*"), remove("../other/c"), "applied"],
  ["more secrets can be listed", { secrets: ["*.tfvars"] }, add("infra/prod.tfvars", "x"), "ask"],
  ["never turns an ask into a reject", { approval: "never" }, add("a", "x"), "rejected", { yes: true }],
  ["new folders can be forbidden", { createFolders: false }, add("new/a", "x"), "rejected"],
  ["or allowed to a depth", { maxNewFolderDepth: 1 }, add("src/new/a", "x"), "applied"],
  ["and no deeper", { maxNewFolderDepth: 1 }, add("new/deep/a", "x"), "rejected"],
  ["fast overwrites inside the roots", { level: "fast" }, add("a", "x"), "applied"],
  ["but not outside", { level: "fast" }, add("../other/c", "x"), "ask"],
  ["strict asks where no read can be on record", { level: "strict" }, update("a", "1", "x"), "ask"],
  ["but not for a new file", { level: "strict" }, add("new", "x"), "applied"],
  ["a base folder only says where paths count from", {}, remove("b"), "applied", { base: "src" }],
  ["and makes nothing writable", {}, remove("c"), "ask", { base: "../other" }],
  ["the limit on operations is configurable", { limits: { operations: 1 } }, [remove("a"), remove("long")], "refused"],
  ["and the limit on chunks", { limits: { chunks: 1 } }, `${update("long", "line 3", "x")}@@\n-line 5\n`, "refused"],
  ["and the limit on their lines", { limits: { chunkLines: 1 } }, update("a", "1", "x"), "refused"],
  ["and the limit on a file", { limits: { fileBytes: 100 } }, update("long", "line 3", "x"), "refused"],
])("%s", async (_, policy, sections, status, options) => {
  expect((await run(sections, { policy, ...options })).status).toBe(status);
});

test("deleting 50 files is automatic, and 51 asks", async () => {
  const names = Array.from({ length: 51 }, (_, index) => `f${index}`);
  const tree = Object.fromEntries(names.map((name) => [name, "x\n"]));
  expect((await run(names.slice(1).map(remove), {}, tree)).status).toBe("applied");
  expect((await run(names.map(remove), {}, tree)).findings).toMatchObject([{ rule: "many-deletes" }]);
});

test("a rewrite that drops many lines is noted, and so is a near miss of a folder's name", async () => {
  const { notes } = await run([remove("long"), add("long", "line 1"), add("servre/a", "x")], {}, { "server/a": "" });
  expect(notes.map((note) => note.message)).toEqual([
    expect.stringMatching(/servre.*server/),
    expect.stringContaining("149 lines"),
  ]);
});

describe("a workspace's patchgate.json", () => {
  const having = (policy) => ({ "patchgate.json": JSON.stringify(policy) });

  test("cannot add roots or allow anything, and the answer says so", async () => {
    const outcome = await run(
      remove("../other/c"),
      {},
      having({ roots: ["/"], level: "fast", ...rule("allow", "/**") }),
    );
    expect(outcome).toMatchObject({ status: "ask", notes: [{ code: "policy-ignored" }] });
  });

  test("binds in the subfolders of its repository", async () => {
    const tree = { ...having(rule("reject", "src/b")), ".git/HEAD": "" };
    expect((await run(remove("b"), { cwd: `${CWD}/src` }, tree)).status).toBe("rejected");
  });

  test("may be saved with a BOM and CRLF", async () => {
    expect((await run(remove("a"), {}, { "patchgate.json": '\uFEFF{\r\n"readOnly": true\r\n}\r\n' })).status).toBe(
      "rejected",
    );
  });

  test.each([
    [{ readonly: true }, '"readonly"'],
    [{ rules: [{ verdict: "reject", path: ["a"] }] }, '"rules.0.path"'],
    [{ level: "strcit" }, '"level"'],
    [rule("reject", "!src/**"), '"rules.0.paths.0"'],
  ])("with a typo, %j, is an error that names the key", async (policy, key) => {
    const outcome = await run(remove("a"), {}, having(policy));
    expect(outcome.status).toBe("refused");
    expect(formatOutcome(outcome)).toContain(key);
  });
});

test.each([
  ["a failing chunk against a secret", update("src/.env", "KEY=hunter", "x")],
  ["a failing chunk against an outside file", update("../other/c", "PASS=hunter", "x")],
  [
    "a failing chunk against a secret that was first moved",
    [move("src/.env", "plain"), update("plain", "KEY=hunter", "x")],
  ],
  ["the diff of a secret's deletion", remove("src/.env")],
  ["the diff of a secret that is moved and edited", `${move("src/.env", "plain")}@@\n+more\n`],
  ["a policy file that is a link to a secret", remove("a"), { "patchgate.json": { symlink: "src/.env" } }],
])("%s shows none of its content", async (_, sections, tree) => {
  for (const options of [{}, { dryRun: true }, { dryRun: true, yes: true }]) {
    const outcome = await run(sections, options, tree);
    expect(outcome.status).not.toBe("applied");
    expect(JSON.stringify(outcome)).not.toContain("hunter2");
  }
});

describe("an approver", () => {
  test("gets one request for the whole patch, which hides nothing", async () => {
    const requests = [];
    const sections = [
      add("a", "x"),
      move("src/b", "lib/b"),
      remove("src/.env"),
      add("new", ...LONG.repeat(2).split("\n")),
    ];
    const outcome = await run(sections, { approver: (request) => requests.push(request) > 0 });
    expect(outcome.status).toBe("applied");
    expect(requests).toMatchObject([
      {
        files: [
          { kind: "overwritten", path: "a", added: 1, removed: 1 },
          { kind: "deleted", path: "src/.env", removed: 1 },
          { kind: "moved", path: "lib/b", from: "src/b" },
          { kind: "new", path: "new", added: 301 },
        ],
        newFolders: ["lib"],
        findings: [{ rule: "overwrite" }, { rule: "secret" }],
        diff: expect.stringContaining("-KEY=hunter2"),
        clipped: true,
      },
    ]);
  });

  test.each([
    [async () => ({ approved: false, reason: "use the vault" }), "use the vault"],
    [() => Promise.reject(new Error("dialog closed")), "dialog closed"],
    [() => "no", "declined"],
  ])("that does not say yes changes nothing, and the model learns why", async (approver, reason) => {
    const options = memoryWorkspace({ a: "1\n" });
    const outcome = await applyPatch(envelope(add("a", "x")), { ...options, approver });
    expect(outcome.status).toBe("rejected");
    expect(formatOutcome(outcome)).toContain(reason);
    expect(filesIn(options.fs, CWD)).toEqual({ a: "1\n" });
  });
});

test.each([
  ["app/(admin)/**", "app/(admin)/a.ts"],
  ["app/[id]/**", "app/[id]/a.ts"],
  ["/dist", "dist/a"],
  [".", "new"],
  ["./", "new"],
  ["x/../dist/", "dist/a"],
])("the reject rule %s covers %s", async (glob, path) => {
  expect((await run(add(path, "x"), { policy: rule("reject", glob) })).status).toBe("rejected");
});

test.each([
  ["from inside its folder", { ".claude/settings.json": "{}" }, ".claude", "settings.json"],
  ["by the file that patchgate.json links to", { "cfg/p": "{}", "patchgate.json": { symlink: "cfg/p" } }, ".", "cfg/p"],
  ["by the file that .env links to", { "cfg/p": "A=1", ".env": { symlink: "cfg/p" } }, ".", "cfg/p"],
])("a guard is not passed %s", async (_, tree, folder, path) => {
  expect((await run(remove(path), { cwd: `${CWD}/${folder}` }, tree)).status).toBe("ask");
});

test("a worktree of Codex's is an ordinary workspace", async () => {
  const tree = { ".codex/worktrees/1/app/a": "1\n" };
  expect((await run(remove("a"), { cwd: `${CWD}/.codex/worktrees/1/app` }, tree)).status).toBe("applied");
});

test("a policy that links to credentials is not quoted", async () => {
  const tree = { "credentials.json": '{"level":"hunter2"}', "patchgate.json": { symlink: "credentials.json" } };
  expect(JSON.stringify(await run(remove("a"), {}, tree))).not.toContain("hunter2");
});

test("a secret cannot be spelled out from guesses at the start of a line", async () => {
  const guesses = (start) => [
    envelope(`*** Update File: src/.env\n@@ ${start}\n+x\n`),
    [{ kind: "str_replace", path: "src/.env", oldText: start, newText: "x" }],
  ];
  const statuses = (start) =>
    Promise.all(
      guesses(start).map(
        async (it) => (await applyPatch(it, { ...memoryWorkspace(TREE), dryRun: true, yes: true })).status,
      ),
    );
  expect(await statuses("KEY=h")).toEqual(await statuses("KEY=x"));
  expect(await statuses("KEY=hunter2")).toEqual(["previewed", "previewed"]);
});

test("the person is shown every reason, a binary file that is lost, and a change of line endings", async () => {
  const names = Array.from({ length: 40 }, (_, index) => `f${index}`);
  const tree = { ...Object.fromEntries(names.map((name) => [name, "old\n"])), blob: "one\n\0two\n" };
  let text;
  const approver = (request) => {
    text = formatRequest(request, { colour: false, diffLines: 300 });
    return false;
  };
  const crlf = `${update("a", "1", "1")}\\ Ends with CRLF\n`;
  await run(
    [add("blob", "x"), crlf, ...names.map((name) => add(name, "x")), add("z/.mcp.json", "{}")],
    { approver },
    tree,
  );
  for (const part of ["ask: create z/.mcp.json", "Binary files a/blob", "+1\\u{d}"]) expect(text).toContain(part);
});
