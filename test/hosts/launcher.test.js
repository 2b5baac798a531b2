import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { add, cli, envelope, workspace } from "../support/workspace.js";

test("on a Node that did not build it, the command keeps a code cache from its first patch on", () => {
  const cwd = workspace({ "../other.cjs": 'Object.defineProperty(process.versions, "v8", { value: "other" });' });
  const state = join(cwd, "../state");
  const env = { ...process.env, XDG_STATE_HOME: state, NODE_OPTIONS: "--require ../other.cjs" };
  const folder = join(state, "patchgate/code");
  const apply = (name) => cli(cwd, [], envelope(add(name, "x")), { env }).status;

  expect([cli(cwd, ["--version"], "", { env }).status, fs.existsSync(folder)]).toEqual([0, false]);
  expect(apply("a")).toBe(0);
  const names = fs.readdirSync(folder).sort();
  expect(names.map((name) => name.split("-").at(-1))).toEqual(["core.cache", "rest.cache"]);
  const cache = join(folder, names[0]);
  const { ino } = fs.statSync(cache);
  expect([apply("b"), fs.statSync(cache).ino]).toEqual([0, ino]);

  fs.writeFileSync(cache, "not a cache");
  expect(apply("c")).toBe(0);
  expect(fs.statSync(cache).size).toBeGreaterThan(1000);
});
