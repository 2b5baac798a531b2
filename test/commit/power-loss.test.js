import { applyPatch, createSession } from "patchgate";
import { describe, expect, test } from "vitest";
import { checkCrashes, checkFailures, intercepted, PowerLossFileSystem } from "../support/power-loss.js";
import { add, envelope, move, remove, update } from "../support/workspace.js";

const LONG = `first\n${"some filler to span sectors\n".repeat(60)}`;
const TREE = {
  "/ws/a": "a\n",
  "/ws/run": { content: "run\n", mode: 0o755 },
  "/ws/sub/b": "b\n",
  "/ws/link": { symlink: "sub/b" },
  "/root/r": "r\n",
  "/ws/long": LONG,
  "/ws/sub/twin": { hardlink: "/ws/long" },
};
const FOLDERS = { "/ws/lib/f": "f\n", "/ws/lib/deep/g": "g\n", "/ws/lib/empty": { folder: true } };
const mode = (path, bits) => `*** Update File: ${path}\n*** Mode: ${bits}\n`;
const MIXED = [update("a", "a", "A"), move("run", "sub/run"), remove("sub/b"), add("c", "c")];
const PLANS = {
  "one update": { sections: [update("a", "a", "A")] },
  "one add": { sections: [add("c", "c")] },
  "one delete": { sections: [remove("run")] },
  "every operation, in two places": { sections: MIXED },
  "new folders": { sections: [add("x/y/z", "z"), move("a", "x/a")] },
  "a file that becomes a folder": { sections: [move("a", "a/a")] },
  "a link that becomes a folder": { sections: [remove("link"), add("link/c", "c")] },
  "a swap by Moves": { sections: [move("a", "t"), move("run", "a"), move("t", "run")] },
  "a Move over a file": { sections: [move("a", "run")] },
  "an edit through a link, and a moved link": { sections: [update("link", "b", "B"), move("link", "other")] },
  "a hard-linked file that grows": { sections: [update("long", "first", "x".repeat(700)), update("a", "a", "A")] },
  "a hard-linked file that shrinks": { sections: [update("long", "first", "1")] },
  "a file that is moved and edited": {
    sections: [`${move("run", "sub/run")}@@\n-run\n+${"y".repeat(600)}\n`, update("a", "a", "A")],
  },
  "a hard-linked file that is moved and edited": { sections: [`${move("long", "other")}@@\n-first\n+1\n`] },
  "a Delete and an Add of one path": { sections: [remove("run"), add("run", "again")] },
  "a folder on another device": { sections: MIXED, traits: { mount: "/ws/sub" } },
  "a second root": { sections: [update("a", "a", "A"), move("run", "/root/run"), add("/root/n", "n")] },
  "storage without hard links": {
    sections: [update("a", "a", "A"), move("run", "r"), move("link", "l")],
    traits: { lacksHardLinks: true },
  },
  "files named in another case": {
    sections: [update("A", "a", "A"), remove("SUB/B"), move("RUN", "r")],
    traits: { ignoresCase: true },
  },
  "a patch that only makes a folder": { sections: [add("x/y", "y"), remove("x/y")] },
  "a rename of case alone": { sections: [move("a", "A")], traits: { ignoresCase: true } },
  "modes, alone and with a move and an edit": {
    sections: [
      mode("a", 755),
      `${move("run", "r")}*** Mode: 644\n@@\n-run\n+ran\n`,
      "*** Add File: n\n*** Mode: 755\n+n\n",
    ],
  },
  "the mode of a file over the size limit": { sections: [mode("run", 644)], policy: { limits: { fileBytes: 3 } } },
  "a deleted folder, whose name a file takes": { sections: [remove("lib/"), move("a", "lib")], more: FOLDERS },
  "a folder that moves into itself": { sections: [move("lib/", "lib/core/")], more: FOLDERS },
  "a folder that moves to another device": {
    sections: [move("lib/", "sub/lib/")],
    more: FOLDERS,
    traits: { mount: "/ws/sub" },
  },
  "a folder renamed by case alone": { sections: [move("lib/", "Lib/")], more: FOLDERS, traits: { ignoresCase: true } },
  "a moved file over the size limit": { sections: [move("run", "sub/run")], policy: { limits: { fileBytes: 3 } } },
};

describe.each(Object.entries(PLANS))("%s", (name, { sections, traits, policy, more }) => {
  const options = { cwd: "/ws", policy, yes: true };
  const start = new PowerLossFileSystem({ ...TREE, ...more }, traits);
  const apply = (fs) => applyPatch(envelope(...sections), { ...options, fs });

  /** Applies the patch in a session whose storage is then whichever one `undo` is given. */
  async function undo(fs) {
    let current = start.fork();
    const storage = intercepted(new Proxy({}, { get: (_, call) => current[call]?.bind?.(current) }), () => {});
    const session = createSession({ ...options, fs: storage, tracksReads: false });
    await session.apply(envelope(...sections));
    current = fs;
    return session.undo();
  }

  async function applied() {
    const fs = start.fork();
    await apply(fs);
    return fs.afterPowerLoss(() => true);
  }

  test("recovers to all or nothing from a crash at every step, and at every step of recovery", async () => {
    expect(await checkCrashes(start, apply, { twice: !more || name.includes("case"), subsets: 1 })).toBeGreaterThan(20);
  });

  test("is rolled back after an error at any call", async () => {
    expect([...(await checkFailures(start, apply))].sort()).toEqual(["applied", "refused"]);
  });

  test("can be recovered when the storage fails for good at any call", async () => {
    expect(await checkFailures(start, apply, { stays: true })).toContain("refused");
  });

  test("is undone exactly, and as one transaction", async () => {
    const fs = await applied();
    expect(fs.tree()).not.toEqual(start.tree());
    // Only where undo removes a folder does it bring a recovery that the test above has not crashed.
    await checkCrashes(fs, undo, { twice: name.includes("folder") && !more, subsets: 1 });
    await checkFailures(fs, undo);
    await undo(fs);
    expect(fs.tree()).toEqual(start.tree());
  });
});

describe("a journal that is too large for a checksum", () => {
  const start = new PowerLossFileSystem({ ...TREE, "/ws/a": `a\n${"filler\n".repeat(80_000)}` });

  test("recovers to all or nothing from a crash at every step", async () => {
    const apply = (fs) => applyPatch(envelope(...MIXED), { cwd: "/ws", fs });
    expect(await checkCrashes(start, apply)).toBeGreaterThan(20);
  });
});

describe("the checks themselves", () => {
  const start = new PowerLossFileSystem(TREE);

  test.each([0, 1, 2])("notice a commit that leaves out flush %i", async (skipped) => {
    const careless = (fs) => {
      let flushes = 0;
      const flush = (files, folders) => (flushes++ === skipped ? undefined : fs.flush(files, folders));
      return applyPatch(envelope(...MIXED), { cwd: "/ws", fs: { ...fs, flush } });
    };
    await expect(checkCrashes(start, careless, { subsets: 8 })).rejects.toThrow("deep-equal");
  });
});

test("a disk that fills up at any step, and stays full, changes nothing", async () => {
  const start = new PowerLossFileSystem(TREE);
  const apply = (fs) => applyPatch(envelope(...MIXED, add("new/file", "x")), { cwd: "/ws", fs });
  const fault = { code: "ENOSPC", stays: true, only: ["create", "createLink", "duplicate", "makeFolder"] };
  expect([...(await checkFailures(start, apply, fault))]).toEqual(["refused"]);
});
