import { expect, test } from "vitest";
import { cli, envelope, workspace } from "../support/workspace.js";

test("the command checks Python with V8's optimiser off, which would hold up its exit", () => {
  const spy = `const v8 = require("node:v8"), set = v8.setFlagsFromString;
    v8.setFlagsFromString = (flags) => (console.error(flags), set(flags));`;
  const cwd = workspace({ "../spy.cjs": spy });
  const env = { ...process.env, NODE_OPTIONS: "--require ../spy.cjs" };
  const { stdout, stderr } = cli(cwd, ["--check"], envelope("*** Add File: a.py\n+def f(:\n"), { env });
  expect(stdout).toContain("a.py:1");
  expect(stderr).toBe("--no-wasm-dynamic-tiering --no-wasm-tier-up\n");
});
