import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { applyPatch, MemoryFileSystem, openWorkspace } from "patchgate";
import { expect, test, vi } from "vitest";
import { intercepted } from "../support/power-loss.js";
import { add, envelope, remove, workspace } from "../support/workspace.js";

test("on a storage that answers with promises, git's settings are read once, however many files they name", async () => {
  const commands = Array.from({ length: 50 }, (_, n) => `[filter "f${n}"]\nclean = tools/${n}.sh\n`).join("");
  const files = new MemoryFileSystem({ "/.git/config": commands });
  const settings = Buffer.from(commands);
  const decode = vi.spyOn(settings, "toString");
  const fs = { ...intercepted(files, () => {}), read: async () => settings };
  expect((await applyPatch(envelope(add("tools/49.sh", "x")), { fs })).status).toBe("ask");
  expect(decode.mock.calls.length).toBeLessThan(5);
});

test("a second plan looks anew, also where the first saw only folders", async () => {
  const cwd = workspace();
  for (const name of ["e", "f"]) mkdirSync(join(cwd, name));
  expect((await applyPatch(envelope(remove("e/"), remove("f/")), { cwd, history: true })).status).toBe("applied");
  const proposal = await (await openWorkspace({ cwd })).prepareUndo();
  mkdirSync(join(cwd, "e"));
  expect((await proposal.commit({ replan: true })).status).toBe("applied");
  expect(readdirSync(cwd).sort()).toEqual(["e", "f"]);
});
