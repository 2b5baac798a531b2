import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import {
  applyPatch,
  approve,
  assess,
  commit,
  createSession,
  loadRuleset,
  parsePatch,
  planPatch,
  recover,
  undo,
} from "patchgate";
import { describe, expect, test } from "vitest";
import { CWD, filesIn, memoryWorkspace } from "../support/fuzz.js";
import { add, envelope, move, remove, treeOf, update, workspace } from "../support/workspace.js";

const codes = (outcome) => outcome.problems.map((problem) => problem.code);

describe("freshness", () => {
  async function afterOutsideEdit(policy) {
    const cwd = workspace({ a: "1\n" });
    const session = createSession({ cwd, policy });
    expect(await session.read("./a")).toBe("1\n");
    fs.appendFileSync(join(cwd, "a"), "theirs\n");
    return session;
  }

  test.each([[add("a", "x")], [remove("a")], [remove("a") + add("a", "x")]])(
    "%j is refused until the file is read again",
    async (sections) => {
      const session = await afterOutsideEdit();
      expect(codes(await session.apply(envelope(sections), { yes: true }))).toEqual(["stale-read"]);
      await session.read("a");
      expect((await session.apply(envelope(sections), { yes: true })).status).toBe("applied");
    },
  );

  test("an edit that still fits is applied, but does not make the read fresh", async () => {
    const session = await afterOutsideEdit();
    expect((await session.apply(envelope(update("a", "1", "2"), move("a", "b")))).status).toBe("applied");
    expect(codes(await session.apply(envelope(remove("b"))))).toEqual(["stale-read"]);
  });

  test("under strict every change needs a fresh read, and the session's own changes keep it fresh", async () => {
    const session = await afterOutsideEdit({ level: "strict" });
    expect(codes(await session.apply(envelope(update("a", "1", "2"))))).toEqual(["stale-read"]);
    await session.read("a");
    for (const section of [update("a", "1", "2"), update("a", "2", "3"), add("b", "1"), remove("b")]) {
      expect((await session.apply(envelope(section))).status).toBe("applied");
    }
  });

  test("under strict a large rewrite asks", async () => {
    const session = await afterOutsideEdit({ level: "strict", maxDroppedLines: 1 });
    await session.read("a");
    expect((await session.apply(envelope(remove("a"), add("a", "x")))).findings).toMatchObject([
      { rule: "strict-rewrite" },
    ]);
  });
});

test("git apply takes the net diff and reproduces the tree", async () => {
  const lines = Array.from({ length: 40 }, (_, index) => `line ${index}\n`).join("");
  const before = {
    long: lines,
    "crlf.txt": "a\r\nb\r\n",
    open: "a\nb",
    "run.sh": { text: "old\n", mode: "755" },
    "latin 1.txt": { base64: Buffer.from("é\nx\n", "latin1").toString("base64") },
    "logo.png": {
      base64: Buffer.from(Array.from({ length: 300 }, (_, index) => (index * 89) % 256)).toString("base64"),
    },
    link: { symlink: "long" },
    same: "1\n",
    one: "1\n",
    two: "2\n",
  };
  const [cwd, copy] = [workspace(before), workspace(before)];
  const session = createSession({ cwd });
  for (const sections of [
    [update("long", "line 2", "two"), update("crlf.txt", "b", "B"), update("open", "b", "c"), update("same", "1", "2")],
    [
      update("long", "line 30", "thirty"),
      move("run.sh", "bin/rün.sh"),
      update("latin 1.txt", "x", "y"),
      add("temp", "t"),
    ],
    [
      update("bin/rün.sh", "old", "new"),
      remove("logo.png"),
      remove("link"),
      add("link", "a file"),
      remove("temp"),
      add("empty"),
    ],
    [update("same", "2", "1"), move("one", "t"), move("two", "one"), move("t", "two")],
  ]) {
    expect((await session.apply(envelope(...sections))).problems).toEqual([]);
  }
  const diff = await session.diff();
  expect(diff).toContain("rename from run.sh");
  expect(diff).not.toMatch(/same|temp/);
  execFileSync("git", ["-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"], { cwd: copy, input: diff });
  expect(treeOf(copy)).toEqual(treeOf(cwd));

  while ((await session.undo()).status === "applied");
  expect(treeOf(cwd)).toEqual(treeOf(workspace(before)));
  expect(await session.diff()).toBe("");
});

test("events follow a commit, never a rollback, and a listener that throws harms nothing", async () => {
  const options = memoryWorkspace({ a: "1\n", b: "2\n", c: "3\n" });
  const session = createSession(options);
  const events = [];
  session.subscribe(() => Promise.reject(new Error("later")));
  session.subscribe(() => JSON.parse("{"));
  session.subscribe((event) => events.push(event));
  const patch = envelope(update("a", "1", "x"), move("b", "d"), remove("c"), add("e", "5"));

  const { rename } = options.fs;
  options.fs.rename = function (from, to) {
    if (to === `${CWD}/d`) throw Object.assign(new Error("EIO"), { code: "EIO" });
    rename.call(this, from, to);
  };
  expect((await session.apply(patch)).status).toBe("refused");
  expect(events).toEqual([]);

  options.fs.rename = rename;
  expect((await session.apply(patch)).status).toBe("applied");
  expect(events).toEqual([
    { type: "changed", path: "a" },
    { type: "moved", path: "d", from: "b" },
    { type: "deleted", path: "c" },
    { type: "added", path: "e" },
  ]);
});

test("a remembered approval lasts for the session, for that path and permission", async () => {
  let asked = 0;
  const options = {
    ...memoryWorkspace({ ".env": "1\n" }),
    approver: () => ({ approved: ++asked > 0, remember: true }),
  };
  const session = createSession(options);
  await session.apply(envelope(update(".env", "1", "2")));
  await session.apply(envelope(update("./.env", "2", "3")));
  expect(asked).toBe(1);
  await session.apply(envelope(move(".env", ".env.old")));
  expect(asked).toBe(2);
});

test("calls made at once run in order", async () => {
  const options = memoryWorkspace({ a: "0\n" });
  const session = createSession(options);
  await Promise.all([0, 1, 2, 3].map((n) => session.apply(envelope(update("a", n, n + 1)))));
  expect(filesIn(options.fs, CWD)).toEqual({ a: "4\n" });
});

test("a cancelled call changes nothing", async () => {
  const options = memoryWorkspace({ a: "0\n" });
  const controller = new AbortController();
  const onProgress = ({ stage }) => stage === "write" && controller.abort();
  const outcome = await applyPatch(envelope(remove("a"), add("b", "1")), {
    ...options,
    signal: controller.signal,
    onProgress,
  });
  expect(codes(outcome)).toEqual(["cancelled"]);
  expect(filesIn(options.fs, CWD)).toEqual({ a: "0\n" });
});

test("the stages can be run one by one, and only an approved plan reaches commit", async () => {
  const options = memoryWorkspace({ a: "1\n" });
  const { value: plan } = await planPatch(parsePatch(envelope(add("a", "2"))).value, options);
  const verdict = assess(plan, (await loadRuleset(options)).value);
  expect(codes(await commit(plan, options))).toEqual(["needs-approval"]);
  expect(approve(plan, verdict)).toBeUndefined();
  expect(approve(plan, { ...verdict, decision: "reject" }, true)).toBeUndefined();
  expect(await commit(approve(plan, verdict, true), options)).toMatchObject({
    ok: true,
    value: { files: [{ kind: "overwritten" }] },
  });
  expect(filesIn(options.fs, CWD)).toEqual({ a: "2\n" });
});

test("the net diff of thousands of small edits stays as small as they are", async () => {
  const numbers = [...Array(30_000).keys()];
  const session = createSession(memoryWorkspace({ a: numbers.map((n) => `line ${n}\n`).join("") }));
  const chunks = numbers.filter((n) => n % 20 === 0).map((n) => `@@\n-line ${n}\n+edited ${n}\n`);
  await session.apply(envelope("*** Update File: a\n", ...chunks));
  expect((await session.diff()).match(/^-line/gm)).toHaveLength(chunks.length);
});

test("an edit by line number is refused once the file has changed since it was read", async () => {
  const options = memoryWorkspace({ a: "1\n2\n" });
  const session = createSession(options);
  await session.read("a");
  options.fs.overwrite(`${CWD}/a`, Buffer.from("theirs\n1\n2\n"));
  expect(codes(await session.apply([{ kind: "delete_lines", path: "a", startLine: 1, endLine: 1 }]))).toEqual([
    "stale-read",
  ]);
});

test("the preview of an undo does not show the secret that it would bring back", async () => {
  const session = createSession(memoryWorkspace({ ".env": "KEY=hunter2\n" }));
  await session.apply(envelope(remove(".env")), { yes: true });
  for (const options of [{}, { dryRun: true }])
    expect(JSON.stringify(await session.undo(options))).not.toContain("hunter2");
});

test("a patch that was undone from outside does not block the ones before it", async () => {
  const cwd = workspace();
  const session = createSession({ cwd, history: true });
  for (const name of ["a", "b"]) await session.apply(envelope(add(name, "x")));
  await undo({ cwd });
  expect(codes(await session.undo())).toEqual(["nothing-to-undo"]);
  expect((await session.undo()).status).toBe("applied");
  expect(treeOf(cwd)).toEqual({});
});

test("a call cannot drop the session's policy or its dry run", async () => {
  const session = createSession({ ...memoryWorkspace({}), policy: { readOnly: true } });
  expect(codes(await session.apply(envelope(add("a", "x")), { policy: {} }))).toEqual(["bad-option"]);
  expect(codes(await session.apply(envelope(add("a", "x")), { policy: undefined }))).toEqual(["rejected"]);
  const previewing = createSession({ ...memoryWorkspace({}), dryRun: true });
  expect((await previewing.apply(envelope(add("a", "x")), { dryRun: undefined })).status).toBe("previewed");
});

test("an approver may look at the session, and a cancelled call stops waiting for it", async () => {
  const controller = new AbortController();
  const session = createSession({
    ...memoryWorkspace({ a: "1\n" }),
    async approver() {
      await session.diff();
      controller.abort();
      return new Promise(() => {});
    },
  });
  expect(codes(await session.apply(envelope(add("a", "x")), { signal: controller.signal }))).toEqual(["declined"]);
});

test.each([[{ dryrun: true }], [{ readOnly: true }], [{ yes: "false" }], [{ cwd: 5 }]])(
  "the options %j are refused",
  async (bad) => {
    const options = memoryWorkspace({});
    expect(codes(await applyPatch(envelope(add("a", "x")), { ...options, ...bad }))).toEqual(["bad-option"]);
    expect(filesIn(options.fs, CWD)).toEqual({});
  },
);

test.each([
  [undefined],
  [{ patch: "text" }],
  [{ operations: [{ kind: "create", path: "b", content: "" }] }],
  [{ operations: [{ kind: "add", path: "b", content: ["a"] }] }],
  [
    {
      operations: [{ kind: "update", path: "a", chunks: [{ anchors: [], lines: [{ kind: "added", text: "a\nb" }] }] }],
    },
  ],
])("%j is not a patch", async (input) => {
  expect(codes(await applyPatch(input, memoryWorkspace({ a: "1\n" })))).toEqual(["not-a-patch"]);
  expect(codes(await planPatch(input, memoryWorkspace({ a: "1\n" })))).toEqual(["not-a-patch"]);
});

test("a broken patchgate.json does not stand in the way of recovery", async () => {
  expect((await recover(memoryWorkspace({ "patchgate.json": "{" }))).status).toBe("applied");
});
