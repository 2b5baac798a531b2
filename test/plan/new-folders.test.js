import { expect, test } from "vitest";
import { applyPatch } from "../../src/index.js";
import { CWD, memoryWorkspace } from "../support/fuzz.js";
import { envelope } from "../support/workspace.js";

test.each([
  ["ws/new.py", `paths count from ${CWD}`],
  ["sourse/new.py", "nearly the name of source/"],
])("the author of %s is told that its new folder may be a slip", async (path, words) => {
  const patch = envelope(`*** Add File: ${path}\n+x = 1\n`);
  const { status, notes } = await applyPatch(patch, memoryWorkspace({ "source/a.py": "" }));
  expect([status, notes]).toMatchObject([
    "applied",
    [{ code: "similar-folder", message: expect.stringContaining(words) }],
  ]);
});
