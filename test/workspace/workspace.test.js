import {
  applyPatch,
  approve,
  assess,
  commit,
  createSession,
  disk,
  loadRuleset,
  MemoryFileSystem,
  openWorkspace,
  parsePatch,
  planPatch,
  undo,
} from "patchgate";
import { describe, expect, test } from "vitest";
import { add, envelope, remove, treeOf, update, workspace } from "../support/workspace.js";

const codes = ({ problems }) => problems.map(({ code }) => code);
const parsed = (...sections) => parsePatch(envelope(...sections)).value;

async function inMemory(files, options = {}) {
  const fs = new MemoryFileSystem(files);
  return { fs, opened: await openWorkspace({ fs, ...options }) };
}

describe("prepare, then commit", () => {
  test("prepare writes nothing, and commit writes what was shown", async () => {
    const { fs, opened } = await inMemory({ "/.env": "A=1\n" });
    const proposal = await opened.prepare(envelope(update(".env", "A=1", "A=2")));
    expect(proposal.decision).toBe("ask");
    expect((await proposal.request()).diff).toContain("-A=1\n+A=2\n");
    expect(JSON.stringify(await proposal.preview())).not.toContain("A=1");
    expect(await proposal.commit()).toMatchObject({ status: "ask", planId: proposal.planId });
    expect(codes(await proposal.commit({ consent: false }))).toEqual(["declined"]);
    expect(fs.snapshot()).toEqual({ "/.env": "A=1\n" });
    expect((await proposal.commit({ consent: true })).status).toBe("applied");
    expect(fs.snapshot()).toEqual({ "/.env": "A=2\n" });
  });

  test("consent never answers a reject or a refusal", async () => {
    const { fs, opened } = await inMemory({});
    const [hook, missing] = [
      await opened.prepare(envelope(add(".git/hooks/x", "x"))),
      await opened.prepare("nonsense"),
    ];
    expect([hook.decision, missing.decision]).toEqual(["reject", "refuse"]);
    expect((await hook.commit({ consent: true })).status).toBe("rejected");
    expect((await missing.commit({ consent: true })).status).toBe("refused");
    expect(fs.snapshot()).toEqual({});
  });

  test("a changed file is planned again only on request, and never under a person's answer", async () => {
    const { fs, opened } = await inMemory({ "/a": "1\n2\n" });
    const proposal = await opened.prepare(envelope(update("a", "1", "one")));
    await opened.apply(envelope(update("a", "2", "two")));
    expect(codes(await proposal.commit())).toEqual(["plan-changed"]);
    expect(codes(await proposal.commit({ consent: true, replan: true }))).toEqual(["plan-changed"]);
    expect((await proposal.commit({ replan: true })).status).toBe("applied");
    expect(fs.snapshot()).toEqual({ "/a": "one\ntwo\n" });
  });

  test("an open workspace obeys a patchgate.json that arrives later", async () => {
    const { fs, opened } = await inMemory({});
    fs.create("/patchgate.json", [Buffer.from('{ "readOnly": true }')]);
    expect((await opened.prepare(envelope(add("a", "1")))).decision).toBe("reject");
  });

  test("a misspelled option writes nothing", async () => {
    const { fs, opened } = await inMemory({});
    const patch = envelope(add("a", "1"));
    expect(codes(await opened.apply(patch, { dryrun: true }))).toEqual(["bad-option"]);
    expect(codes(await (await opened.prepare(patch)).commit({ dryRun: true }))).toEqual(["bad-option"]);
    expect(codes(await applyPatch(patch, { fs, strip: 1 }))).toEqual(["bad-option"]);
    expect(fs.snapshot()).toEqual({});
  });

  test("a session's proposal is part of the session once it is committed", async () => {
    const fs = new MemoryFileSystem();
    const [session, events] = [createSession({ fs }), []];
    session.subscribe((event) => events.push(event));
    const proposal = await session.prepare(envelope(add("a", "1")));
    expect(await session.diff()).toBe("");
    await proposal.commit();
    expect(events).toEqual([{ type: "added", path: "a" }]);
    await (await session.prepareUndo()).commit();
    expect(fs.snapshot()).toEqual({});
  });
});

describe("a plan stays on its storage", () => {
  test("undo on the disk cannot take back a patch that was applied in memory", async () => {
    const cwd = workspace({ b: "a\n" });
    const fs = new MemoryFileSystem({ [cwd]: { folder: true } });
    await applyPatch(envelope(add("b", "a")), { fs, cwd, history: true });
    expect(codes(await undo({ cwd }))).toEqual(["nothing-to-undo"]);
    expect((await undo({ fs, cwd })).status).toBe("applied");
    expect([treeOf(cwd), fs.snapshot()]).toEqual([{ b: "a\n" }, {}]);
  });

  test("commit writes where the plan was made, and nowhere in a dry run", async () => {
    const cwd = workspace();
    const fs = new MemoryFileSystem({ [cwd]: { folder: true } });
    const plan = (await planPatch(parsed(add("a", "1")), { fs, cwd })).value;
    const approved = approve(plan, assess(plan, (await loadRuleset({ fs, cwd })).value));
    expect(codes(await commit(approved, { fs: disk }))).toEqual(["bad-option"]);
    expect((await commit(approved, { dryRun: true })).ok).toBe(true);
    expect(fs.snapshot()).toEqual({});
    await commit(approved);
    expect([treeOf(cwd), fs.snapshot()]).toEqual([{}, { [`${cwd}/a`]: "1\n" }]);
  });
});

test.each([
  [{ signal: new AbortController() }, "an AbortSignal"],
  [{ fs: { read() {}, write() {}, remove() {} } }, "simpleStorage"],
])("an option that is nearly right is named: %o", async (options, advice) => {
  const { problems } = await applyPatch(envelope(add("a", "1")), { cwd: workspace(), ...options });
  expect(problems).toMatchObject([{ code: "bad-option", message: expect.stringContaining(advice) }]);
});

test("one plan's verdict approves no other", async () => {
  const { opened } = await inMemory({});
  const [hook, harmless] = await Promise.all(
    [".git/hooks/x", "a"].map((path) => opened.prepare(parsed(add(path, "x")))),
  );
  expect(approve(hook.plan, harmless.verdict, true)).toBeUndefined();
});

test.each([{ patchBytes: 10 }, { chunks: 1 }, { chunkLines: 3 }])("a parsed patch is held to %o", async (limits) => {
  const { opened } = await inMemory({ "/a": "first\nsecond\n" }, { policy: { limits } });
  expect(codes(await opened.apply(parsed(update("a", "first", "1"), update("a", "second", "2"))))).toEqual([
    "too-large",
  ]);
});

test("a bug is not called an I/O error, and keeps its stack", async () => {
  const { fs, opened } = await inMemory({ "/a": "1\n" });
  fs.read = function brokenRead() {
    throw new TypeError("oops");
  };
  const [problem] = (await opened.apply(envelope(update("a", "1", "2")))).problems;
  expect(problem).toMatchObject({ code: "internal", message: "oops" });
  expect(problem.evidence.join()).toContain("brokenRead");
});

test('"always" is remembered for many deletes', async () => {
  const fs = new MemoryFileSystem({ "/a": "", "/b": "", "/c": "", "/d": "" });
  const session = createSession({ fs, policy: { maxDeletes: 1 } });
  await session.apply(envelope(remove("a"), remove("b")), { approver: () => ({ approved: true, remember: true }) });
  expect((await session.apply(envelope(remove("c"), remove("d")))).status).toBe("applied");
});

test("a hint spells the file's name as it is", async () => {
  const { opened } = await inMemory({ "/terms and conditions.md": "" });
  const { problems } = await opened.apply(envelope(remove("terms and condition.md")));
  expect(problems[0].help).toBe("did you mean terms and conditions.md?");
});
