import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, envelope, treeOf, update, workspace } from "../support/workspace.js";

// Permissions do not bind root.
const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
const canRun = process.platform !== "win32" && cli("/", ["--version"], "", user).status === 0;

/** `sandboxed` runs the command while nothing in the state folder can be written. */
function machine() {
  const cwd = workspace({ a: "0\n" });
  const [root, state, tmp] = ["..", "../state", "../tmp"].map((name) => join(cwd, name));
  for (const folder of [state, tmp]) fs.mkdirSync(folder);
  if (user.uid) for (const path of [root, state, tmp, cwd, join(cwd, "a")]) fs.chownSync(path, user.uid, user.gid);
  const env = { ...process.env, XDG_STATE_HOME: state, TMPDIR: tmp };
  const run = (args, input) => cli(cwd, args, input, { ...user, env });
  function sandboxed(args, input) {
    const all = [state, ...fs.readdirSync(state, { recursive: true }).map((name) => join(state, name))];
    const folders = all.filter((path) => fs.statSync(path).isDirectory());
    for (const folder of folders) fs.chmodSync(folder, 0o500);
    const result = run(args, input);
    for (const folder of folders) fs.chmodSync(folder, 0o700);
    return result;
  }
  const spares = () => fs.readdirSync(tmp).map((name) => join(tmp, name));
  return { run, sandboxed, spares, text: () => treeOf(cwd).a };
}

const step = (from) => envelope(update("a", from, from + 1));

describe.skipIf(!canRun)("where the state folder cannot be written", () => {
  test("a patch adds no note, and is undone from either side, in order with the others", () => {
    const { run, sandboxed, text } = machine();
    expect(sandboxed([], step(0)).stdout).toBe("Success. Updated the following files:\nM a\n");
    run([], step(1));
    sandboxed([], step(2));
    const texts = [run, sandboxed, sandboxed].map((side) => side(["undo"]).status === 0 && text());
    expect(texts).toEqual(["2\n", "1\n", "0\n"]);
    expect(run(["undo"]).stderr).toContain("nothing-to-undo");
  });

  test("a spare folder that others can reach is neither read nor written", () => {
    const { run, sandboxed, spares, text } = machine();
    sandboxed([], step(0));
    for (const spare of spares()) fs.chmodSync(spare, 0o777);
    expect(run(["undo"]).stderr).toContain("nothing-to-undo");
    expect(sandboxed([], step(1)).stdout).toContain("cannot be undone");
    expect(text()).toBe("2\n");
  });
});
