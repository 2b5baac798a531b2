import * as fc from "fast-check";
import { applyPatch, undo } from "patchgate";
import { expect } from "vitest";
import { property } from "../support/fuzz.js";
import { checkCrashes, checkFailures, PowerLossFileSystem } from "../support/power-loss.js";
import { add, envelope, move, remove } from "../support/workspace.js";

const TREE = {
  "/ws/a": "a\n",
  "/ws/b": { content: "b\n", mode: 0o700 },
  "/ws/d/c": "c\n",
  "/ws/d/e/f": "",
  "/ws/link": { symlink: "d/c" },
  "/ws/shared": "shared\n".repeat(100),
  "/ws/d/twin": { hardlink: "/ws/shared" },
};
const existing = Object.keys(TREE).map((path) => path.slice("/ws/".length));
const path = fc.constantFrom(...existing, "n", "A", "D/c", "d/n", "x/y/z", "x/w", "a/in", "link/in");
const line = fc.constantFrom("one", "two", "long".repeat(150));
const section = fc.oneof(
  fc.tuple(path, line).map(([name, text]) => add(name, text)),
  fc.tuple(path, line).map(([name, text]) => `*** Update File: ${name}\n@@\n+${text}\n`),
  path.map(remove),
  fc.tuple(path, path).map(([from, to]) => move(from, to)),
  fc.constantFrom(move("b", "B"), add("N", "n"), add("X/v", "v")),
);
const scenario = fc.record({
  sections: fc.array(section, { minLength: 2, maxLength: 8 }),
  traits: fc.record({
    ignoresCase: fc.boolean(),
    lacksHardLinks: fc.boolean(),
    mount: fc.constantFrom(undefined, "/ws/d"),
  }),
  stays: fc.boolean(),
  coinSeed: fc.nat(),
});

// One run is hundreds of crashes and failures, so it gets fewer.
property(
  "a fault at any step leaves all or nothing",
  [scenario],
  async ({ sections, traits, stays, coinSeed }) => {
    const start = new PowerLossFileSystem(TREE, traits);
    const options = { cwd: "/ws", yes: true };
    // Sections that do not fit are dropped, so that nearly every run has a plan to commit.
    const fitting = [];
    for (const next of sections) {
      const { status } = await applyPatch(envelope(...fitting, next), { ...options, fs: start.fork() });
      if (status === "applied") fitting.push(next);
    }
    const patch = envelope(...fitting);
    const fs = start.fork();
    const { files, historyId: id } = await applyPatch(patch, { ...options, fs, history: true });
    fc.pre(files.length > 0);

    const apply = (storage) => applyPatch(patch, { ...options, fs: storage });
    await checkCrashes(start, apply, { seed: coinSeed });
    await checkFailures(start, apply, { stays });
    await checkCrashes(fs, (storage) => undo({ ...options, fs: storage, id }), { seed: coinSeed });

    const again = start.fork();
    await applyPatch(patch, { ...options, fs: again, history: true });
    await undo({ ...options, fs: again });
    expect(again.tree()).toEqual(start.tree());
  },
  0.025,
);
