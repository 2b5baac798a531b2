// What every runtime must be able to do. It touches no disk.
import assert from "node:assert/strict";
import { applyDiff, applyPatch, createSession, MemoryFileSystem, simpleStorage, undo } from "patchgate";
import "patchgate/ai";
import "patchgate/checkers";
import "patchgate/openai";

const envelope = (...sections) => `*** Begin Patch\n${sections.join("")}*** End Patch\n`;
const EDIT = envelope(
  "*** Update File: a.txt\n*** Move to: b/c.txt\n@@ one\n-two\n+2\n*** End of File\n",
  "*** Add File: d.txt\n+d\n",
);
const BEFORE = { "/app/a.txt": "one\n  two\n" };
const AFTER = { "/app/b/c.txt": "one\n  2\n", "/app/d.txt": "d\n" };

function inMemory(files) {
  const fs = new MemoryFileSystem(files);
  return { fs, files: () => fs.snapshot() };
}

function inMap(files) {
  const map = new Map(Object.entries(files).map(([path, text]) => [path, new TextEncoder().encode(text)]));
  const fs = simpleStorage({
    read: async (path) => map.get(path),
    write: async (path, bytes) => map.set(path, bytes),
    remove: async (path) => map.delete(path),
  });
  return { fs, files: () => Object.fromEntries([...map].map(([path, it]) => [path, new TextDecoder().decode(it)])) };
}

async function expectStatus(status, pending) {
  const outcome = await pending;
  assert.equal(outcome.status, status, JSON.stringify(outcome));
  return outcome;
}

export async function exercise() {
  assert.equal(applyDiff("a\n", "@@\n-a\n+b\n"), "b\n");
  for (const open of [inMemory, inMap]) {
    const { fs, files } = open(BEFORE);
    const options = { fs, cwd: "/app", history: true, policy: { rules: [{ verdict: "reject", paths: ["*.lock"] }] } };
    const apply = (input, more) => applyPatch(input, { ...options, ...more });

    assert.match((await expectStatus("previewed", apply(EDIT, { dryRun: true }))).diff, /^\+ {2}2$/m);
    await expectStatus("applied", apply(EDIT));
    assert.deepEqual(files(), AFTER);
    await expectStatus("refused", apply(EDIT));
    await expectStatus("applied", undo(options));
    assert.deepEqual(files(), BEFORE);

    assert.equal((await apply("*** Begin Patch\nnonsense\n*** End Patch\n")).problems[0].code, "syntax");
    await expectStatus("rejected", apply(envelope("*** Add File: a.lock\n+x\n")));
    await expectStatus("applied", apply(envelope("*** Add File: .env\n+A=1\n"), { yes: true }));
    const secret = envelope("*** Update File: .env\n@@\n-A=1\n+A=2\n");
    const { planId } = await expectStatus("ask", apply(secret));
    await expectStatus("applied", apply(secret, { approvedPlan: planId }));
    await expectStatus("applied", apply(envelope("*** Add File: latin\n+é\n"), { encoding: "windows-1252" }));
    for (const path of ["x.json", "x.ts", "x.yaml", "x.toml"])
      await expectStatus("refused", apply(envelope(`*** Add File: ${path}\n+[(\n`), { syntaxGate: true }));
    // Python's parser is WebAssembly in a file. Where that cannot load, the file is never called clean.
    const python = await apply(envelope("*** Add File: x.py\n+[(\n"), { syntaxGate: true });
    assert.ok(python.status === "refused" || python.ungated.length === 1, JSON.stringify(python));

    const session = createSession({ fs, cwd: "/app" });
    const appends = ["3\n", "4\n"].map((content) => [{ kind: "append", path: "a.txt", content }]);
    await expectStatus(
      "applied",
      session.apply([{ kind: "str_replace", path: "a.txt", oldText: "one", newText: "1" }]),
    );
    assert.match(await session.diff(), /^-one\n\+1$/m);
    await Promise.all(appends.map((edits) => expectStatus("applied", apply(edits))));
    assert.equal(files()["/app/a.txt"].length, "1\n  two\n3\n4\n".length);
  }
}
