import fs from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { applyPatch, createSession, MemoryFileSystem, openWorkspace, recover, simpleStorage, undo } from "patchgate";
import { describe, expect, test } from "vitest";
import { add, envelope, move, treeOf, update, workspace } from "../support/workspace.js";

const remove = (path) => `*** Delete File: ${path}\n`;

/** A store that answers all waiting calls together, so `trips` counts the round trips. `before` can fail a call. */
function remote(tree, { before = () => {}, key = (path) => path } = {}) {
  const files = new Map(Object.entries(tree).map(([path, text]) => [key(`/work/app/${path}`), Buffer.from(text)]));
  const store = { files, trips: 0, calls: [] };
  let trip;
  const call = (verb, work) => async (path, bytes) => {
    trip ??= new Promise(setImmediate).then(() => {
      store.trips++;
      trip = undefined;
    });
    await trip;
    store.calls.push(`${verb} ${path}`);
    before(verb, path, () => work(key(path), bytes));
    return work(key(path), bytes);
  };
  const storage = simpleStorage({
    read: call("read", (path) => files.get(path)),
    write: call("write", (path, bytes) => files.set(path, Buffer.from(bytes.buffer))),
    remove: call("remove", (path) => files.delete(path)),
  });
  store.options = { fs: storage, cwd: "/work/app" };
  store.tree = () => Object.fromEntries([...files].map(([path, it]) => [path.replace("/work/app/", ""), `${it}`]));
  return store;
}

const TREE = { "src/a.ts": "a\n", "lib/deep/b.ts": "b\n", c: "c\n" };
const MIXED = envelope(update("src/a.ts", "a", "A"), move("lib/deep/b.ts", "new/b.ts"), remove("c"), add("x/y/z", "z"));
const AFTER = { "src/a.ts": "A\n", "new/b.ts": "b\n", "x/y/z": "z\n" };

const POLICY = JSON.stringify({ rules: [{ verdict: "reject", paths: ["dist/**", "a/b/*.c"] }], secrets: ["keys/*"] });

describe("round trips", () => {
  test("edits, adds, moves and deletes take five, and so does their undo", async () => {
    const store = remote(TREE);
    expect((await applyPatch(MIXED, { ...store.options, history: true })).status).toBe("applied");
    expect([store.tree(), store.trips]).toEqual([AFTER, 5]);
    expect((await undo(store.options)).status).toBe("applied");
    expect([store.tree(), store.trips]).toEqual([TREE, 10]);
  });

  test.each([
    ["a patch", envelope(...Object.entries(TREE).map(([path, text]) => update(path, text.trim(), "x")))],
    ["edits", Object.keys(TREE).map((path) => ({ kind: "append", path, content: "x\n" }))],
    ["names that git also uses", envelope(add("src/hooks/a", "x"), add("config/b", "x"), add("lib/index", "x"))],
    ["a guarded file", envelope(update(".env", "e", "x"), update("c", "c", "x"))],
  ])("%s in a repository with a policy takes four", async (_, input) => {
    const store = remote({ ...TREE, ".env": "e\n", ".git/HEAD": "ref", "patchgate.json": POLICY });
    const outcome = await applyPatch(input, { ...store.options, approver: () => true, check: true });
    expect([outcome.status, store.trips]).toEqual(["applied", 4]);
  });

  test("no secret is fetched that the patch does not name", async () => {
    const store = remote(TREE);
    await applyPatch(MIXED, store.options);
    expect(store.calls.filter((call) => call.includes(".env"))).toEqual([]);
  });

  test("a large patch keeps to 64 calls at once", async () => {
    const store = remote({});
    await applyPatch(envelope(...Array.from({ length: 640 }, (_, index) => add(`f${index}`, "x"))), store.options);
    expect([store.files.size, store.trips]).toEqual([640, 31]);
  });
});

describe.each([
  ["before it acts", () => {}],
  ["after it has acted", (work) => work()],
])("a call that fails %s", (_, act) => {
  test("changes nothing, whichever it is", async () => {
    const clean = remote(TREE);
    await applyPatch(MIXED, clean.options);
    for (const failing of clean.calls.keys()) {
      let count = 0;
      const before = (_verb, _path, work) => {
        if (count++ !== failing) return;
        act(work);
        throw new Error("socket hang up");
      };
      const store = remote(TREE, { before });
      const { status, problems } = await applyPatch(MIXED, store.options);
      // Only settings that are outside any repository may be missed.
      if (status === "applied") expect(clean.calls[failing]).toMatch(/^read (\/work)?\/(patchgate.json|.git\/config)$/);
      else expect([status, problems[0].code, store.tree()]).toEqual(["refused", "io", TREE]);
    }
  });
});

describe("a rollback", () => {
  const patch = envelope(update("src/a.ts", "a", "A"), update("c", "c", "C"));
  const failing = (then) => (verb, path) => {
    if (verb !== "write" || !path.endsWith("/c")) return;
    then?.();
    throw Object.assign(new Error("denied"), { code: "EACCES" });
  };

  test("needs no write to the file that could not be written", async () => {
    const store = remote(TREE, { before: failing() });
    expect(await applyPatch(patch, store.options)).toMatchObject({ problems: [{ code: "no-permission" }] });
    expect(store.tree()).toEqual(TREE);
  });

  test("keeps what someone else has written since", async () => {
    const store = remote(TREE, { before: failing(() => store.files.set("/work/app/src/a.ts", Buffer.from("theirs"))) });
    const { status, rollback } = await applyPatch(patch, store.options);
    expect([status, rollback.kept]).toEqual(["broken", [{ path: "/work/app/src/a.ts" }]]);
    expect(store.tree()["src/a.ts"]).toBe("theirs");
  });

  test.each([
    [4, "refused"],
    [Number.POSITIVE_INFINITY, "broken"],
  ])("through an outage of %d calls ends %s", async (length, status) => {
    let failed = 0;
    const before = (verb, path) => {
      if ((failed > 0 || (verb === "write" && path.endsWith("/c"))) && failed++ < length) throw new Error("offline");
    };
    const store = remote(TREE, { before });
    const outcome = await applyPatch(patch, store.options);
    expect(outcome.status).toBe(status);
    if (status === "refused") expect(store.tree()).toEqual(TREE);
    else expect(outcome.rollback.notRestored.map(({ path }) => path)).toContain("/work/app/src/a.ts");
  });
});

describe("other writers", () => {
  test("a file that changes after it was shown is not written", async () => {
    const store = remote(TREE);
    const proposal = await (await openWorkspace(store.options)).prepare(MIXED);
    store.files.set("/work/app/c", Buffer.from("d\n"));
    expect((await proposal.commit()).problems[0].code).toBe("plan-changed");
    expect(store.tree()).toEqual({ ...TREE, c: "d\n" });
  });

  test("fifty patches at once on one file all land", async () => {
    const store = remote({ log: "" });
    const lines = Array.from({ length: 50 }, (_, index) => `${index}\n`);
    await Promise.all(lines.map((content) => applyPatch([{ kind: "append", path: "log", content }], store.options)));
    expect(store.tree().log).toBe(lines.join(""));
  });

  test("the approval of a guarded file lapses when it changes, even to the same size", async () => {
    const store = remote({ ".env": "A=1\nB=1\n" });
    const patch = envelope(update(".env", "A=1", "A=2"));
    const { planId: approvedPlan } = await applyPatch(patch, store.options);
    expect((await applyPatch(patch, { ...store.options, approvedPlan, dryRun: true })).status).toBe("previewed");
    store.files.set("/work/app/.env", Buffer.from("A=1\nB=2\n"));
    expect((await applyPatch(patch, { ...store.options, approvedPlan })).problems[0].code).toBe("plan-changed");
  });
});

describe("policy", () => {
  test("the repository's binds a workspace below it", async () => {
    const store = remote({ ".git/HEAD": "ref", "patchgate.json": '{ "readOnly": true }' });
    expect((await applyPatch(envelope(add("a", "a")), { ...store.options, cwd: "/work/app/x" })).status).toBe(
      "rejected",
    );
  });

  test("a folder counts as new unless the patch finds a file in it", async () => {
    const options = { ...remote(TREE).options, policy: { createFolders: false }, dryRun: true };
    const verdict = async (...sections) => (await applyPatch(envelope(...sections), options)).verdict;
    expect(await verdict(add("top", "x"))).toBe("allow");
    expect(await verdict(add("other/b", "x"))).toBe("reject");
    expect(await verdict(add("src/b", "x"), update("src/a.ts", "a", "A"))).toBe("allow");
  });
});

test("a move that only changes case keeps the file, where case is ignored", async () => {
  const store = remote({ readme: "r\n" }, { key: (path) => path.toLowerCase() });
  expect((await applyPatch(envelope(move("readme", "README")), store.options)).status).toBe("applied");
  expect(store.tree()).toEqual({ readme: "r\n" });
});

test("a file over the size limit can be moved", async () => {
  const store = remote({ big: "0123456789" });
  await applyPatch(envelope(move("big", "moved")), { ...store.options, policy: { limits: { fileBytes: 5 } } });
  expect(store.tree()).toEqual({ moved: "0123456789" });
});

test("a file does not give way to a folder, which could not be taken back", async () => {
  const store = remote(TREE);
  expect((await applyPatch(envelope(move("c", "c/d")), store.options)).problems[0].code).toBe("not-a-folder");
});

test.each([remove("src/"), move("src/", "other/"), "*** Update File: c\n*** Mode: 644\n"])(
  "what it cannot see is refused: %j",
  async (section) => {
    const store = remote(TREE);
    expect((await applyPatch(envelope(section), store.options)).problems[0].code).toBe("inexpressible");
  },
);

test("calls that are missing, or that give text, are named", async () => {
  expect(() => simpleStorage({ read() {}, write() {} })).toThrow('needs a function "remove"');
  const storage = simpleStorage({ read: () => "text", write() {}, remove() {} });
  expect((await applyPatch(MIXED, { fs: storage })).problems[0].message).toContain("gave no bytes");
});

test("Node's own calls will do, with the errors that they throw", async () => {
  const cwd = workspace({ ...TREE, ".git/HEAD": "ref" });
  const storage = simpleStorage({
    read: (path) => fs.promises.readFile(path),
    remove: (path) => fs.promises.unlink(path),
    async write(path, bytes) {
      await fs.promises.mkdir(dirname(path), { recursive: true });
      await fs.promises.writeFile(path, bytes);
    },
  });
  const session = createSession({ fs: storage, cwd });
  expect(await session.read("c")).toBe("c\n");
  expect((await session.apply(envelope(add("src", "x")))).problems[0].code).toBe("not-a-file");
  expect((await session.apply(envelope(add("d", "x"), add("c/d", "x")))).status).toBe("refused");
  expect((await session.apply(MIXED)).status).toBe("applied");
  expect(treeOf(cwd)).toMatchObject(AFTER);
  expect(await session.diff()).toContain("rename to new/b.ts");
  expect((await session.undo()).status).toBe("applied");
  expect(treeOf(cwd)).toMatchObject(TREE);
  expect((await recover({ fs: storage, cwd })).status).toBe("applied");
});

test("any patch ends as it does in memory", async () => {
  const path = fc.constantFrom("a", "b", "d/a", "d/e/b", ".env");
  const word = fc.constantFrom("1", "2");
  const section = fc.oneof(
    fc.tuple(path, word).map((it) => add(...it)),
    fc.tuple(path, word, word).map((it) => update(...it)),
    fc.tuple(path, path).map((it) => move(...it)),
    path.map(remove),
  );
  const tree = fc.dictionary(
    path,
    word.map((it) => `${it}\n`),
    { minKeys: 3 },
  );
  const property = fc.property(
    tree,
    fc.array(section, { maxLength: 4 }),
    fc.boolean(),
    async (files, sections, yes) => {
      const store = remote(files);
      const memory = new MemoryFileSystem(Object.fromEntries(store.files));
      const simple = await applyPatch(envelope(...sections), { ...store.options, yes });
      const full = await applyPatch(envelope(...sections), { ...store.options, fs: memory, yes });
      expect([simple.status, simple.files]).toEqual([full.status, full.files]);
      expect(Object.fromEntries([...store.files].map(([name, bytes]) => [name, `${bytes}`]))).toEqual(
        memory.snapshot(),
      );
      expect(store.trips).toBeLessThanOrEqual(5);
    },
  );
  await fc.assert(property, { numRuns: 300 });
});
