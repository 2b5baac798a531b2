import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { add, cli, envelope, PROJECT, update, workspace } from "../support/workspace.js";

test("on a Node that did not build it, the command keeps a code cache from its first patch on", () => {
  const cwd = workspace({
    "../other.cjs": 'Object.defineProperty(process.versions, "v8", { value: process.versions.v8 + "x" });',
  });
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

test("on an older Node the command says so, and writes nothing", () => {
  const cwd = workspace({ "../old.cjs": "delete Map.prototype.getOrInsert;" });
  const run = cli(cwd, [], envelope(add("a", "x")), { env: { ...process.env, NODE_OPTIONS: "--require ../old.cjs" } });
  expect(run).toMatchObject({ status: 2, stderr: expect.stringContaining("needs Node 26 or later") });
  expect(fs.readdirSync(cwd)).toEqual([]);
});

/** Runs a copy of the command that has only these bundles. */
function commandWith(bundles, cwd, args, input) {
  const dist = join(cwd, "../dist");
  fs.mkdirSync(dist, { recursive: true });
  for (const name of ["package.json", "cli.js", ...Object.keys(bundles)]) {
    const text = fs.readFileSync(join(PROJECT, "dist", name), "utf8");
    fs.writeFileSync(join(dist, name), bundles[name]?.(text) ?? text);
  }
  return spawnSync(process.execPath, [join(dist, "cli.js"), ...args], { cwd, input, encoding: "utf8" });
}

test("a plain patch needs only the core", () => {
  const cwd = workspace({ a: "a\n" });
  expect(commandWith({ "core.js": String }, cwd, [], envelope(update("a", "a", "A"))).status).toBe(0);
  expect(fs.readFileSync(join(cwd, "a"), "utf8")).toBe("A\n");
});

test("bundles of two builds do not run together", () => {
  const cwd = workspace({ a: "a\n" });
  const other = (text) => text.replace(/lend\("\w+"\)/, 'lend("other")');
  const run = commandWith({ "core.js": String, "rest.js": other }, cwd, ["--json"], envelope(update("a", "a", "A")));
  expect([run.status, fs.readFileSync(join(cwd, "a"), "utf8")]).toEqual([1, "a\n"]);
  expect(run.stderr).toContain("updated while it ran");
});
