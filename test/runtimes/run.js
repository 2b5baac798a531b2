// Runs exercise.js on the built package under each runtime. `npm run test:runtimes` puts them on the PATH.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { builtinModules } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";

const here = import.meta.dirname;
const scratch = fs.mkdtempSync(join(tmpdir(), "patchgate-runtimes-"));
const script = `await (await import(${JSON.stringify(join(here, "exercise.js"))})).exercise();`;

/** Bundles a worker, and has workerd call its `test` handler. It opens no socket. */
function workerd(compatibilityDate) {
  const contents = 'import { exercise } from "./exercise.js"; export default { test: exercise };';
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: here },
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["node:*", ...builtinModules],
    banner: { js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire("/");' },
    write: false,
  });
  fs.writeFileSync(join(scratch, "worker.js"), outputFiles[0].contents);
  const config = `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (services = [(name = "main", worker = (
      modules = [(name = "worker.js", esModule = embed "worker.js")],
      compatibilityDate = "${compatibilityDate}", compatibilityFlags = ["nodejs_compat"]))]);`;
  fs.writeFileSync(join(scratch, "config.capnp"), config);
  return ["workerd", "test", join(scratch, "config.capnp")];
}

const commands = {
  node: () => [process.execPath, "--input-type=module", "-e", script],
  bun: () => ["bun", "--no-install", "-e", script],
  deno: () => ["deno", "eval", "--no-lock", script],
  "workerd, as of 2025-09-15": () => workerd("2025-09-15"),
  "workerd, as of 2026-12-01": () => workerd("2026-12-01"),
};

const env = { ...process.env, DO_NOT_TRACK: "1", DENO_NO_UPDATE_CHECK: "1" };
for (const [name, commandOf] of Object.entries(commands)) {
  const [program, ...args] = commandOf();
  const { status, error, stderr } = spawnSync(program, args, { cwd: here, env, encoding: "utf8" });
  console.log(status === 0 ? `ok      ${name}` : `FAILED  ${name}\n${error ?? stderr}`);
  if (status !== 0) process.exitCode = 1;
}
fs.rmSync(scratch, { recursive: true });
