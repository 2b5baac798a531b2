// dist/lib is the library, as ES modules. The rest of dist is the command line, bundled as CommonJS for a quick start.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { bundleCommand } from "./bundle-command.mjs";
import { bundleParsers } from "./bundle-parsers.mjs";
import { writeThirdParty } from "./third-party.mjs";
import "./generate.mjs";

process.chdir(dirname(import.meta.dirname));
const node = (args, options) => execFileSync(process.execPath, args, { stdio: "inherit", ...options });

fs.rmSync("dist", { recursive: true, force: true });
node(["node_modules/typescript/bin/tsc"]);
for (const bundled of ["cli", "hook", "install", "mcp"]) fs.rmSync(`dist/lib/hosts/${bundled}`, { recursive: true });
fs.writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
// Node looks for these in the nearest package.json, and Deno in the package's own.
const imports = { "#programs": { workerd: "./check/programs/unavailable.js", default: "./check/programs/index.js" } };
fs.writeFileSync("dist/lib/package.json", `${JSON.stringify({ type: "module", imports })}\n`);

const common = { bundle: true, platform: "node", format: "cjs", target: "node26", logLevel: "warning" };
const commandInputs = await bundleCommand(common);

const ohm = buildSync({
  ...common,
  entryPoints: ["src/patch/compiled-grammar.ts"],
  outfile: "dist/ohm.js",
  minify: true,
  metafile: true,
});

// Installed, the MCP SDK is 22 MB. The part that the server uses is far smaller.
const mcpSdk = buildSync({
  ...common,
  entryPoints: ["src/hosts/mcp/mcp-sdk.ts"],
  outfile: "dist/mcp-sdk.js",
  alias: { "@modelcontextprotocol/server/_shims": "./scripts/mcp-shims.js" },
  minify: true,
  keepNames: true,
  metafile: true,
});

const bundles = Buffer.concat(["dist/core.js", "dist/rest.js"].map((path) => fs.readFileSync(path)));
const buildId = hash("sha256", bundles).slice(0, 16);
const launching = {
  ...common,
  define: { BUILD_ID: `"${buildId}"`, BUILT_FOR: `"${process.versions.v8}-${process.arch}"` },
};
for (const [name, command] of [
  ["cli", "patchgate"],
  ["apply-patch", "applyPatchCommand"],
]) {
  const contents = `#!/usr/bin/env node\nrequire("./launcher.cts").launch(__dirname, "${command}");`;
  buildSync({ ...launching, stdin: { contents, resolveDir: "src/hosts/cli" }, outfile: `dist/${name}.js` });
  fs.chmodSync(`dist/${name}.js`, 0o755);
}

writeThirdParty([
  ...commandInputs,
  ...[ohm.metafile, mcpSdk.metafile].flatMap(({ inputs }) => Object.keys(inputs)),
  ...bundleParsers(common),
]);
writeCodeCache();

/** A cache holds the functions that have run, so each is taken after a typical call. */
function writeCodeCache() {
  const scratch = fs.mkdtempSync(join(tmpdir(), "patchgate-build-"));
  // Beside the bundle, so that it finds what the bundle requires.
  const launcher = join(process.cwd(), "dist/launcher.cjs");
  buildSync({ ...launching, entryPoints: ["src/hosts/cli/launcher.cts"], outfile: launcher });
  const files = { ".git/config": "[core]\n", "src/a.js": "f() {\n  one\n\n  two\n}\n", "b.js": "b\n", "c.js": "c\n" };
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(scratch, "workspace", path)), { recursive: true });
    fs.writeFileSync(join(scratch, "workspace", path), text);
  }
  const sections = [
    "Update File: src/a.js\n@@\n   one\n+  1\n@@ f() {\n \n-  two\n+  2\n }",
    "Add File: new/d.js\n+d",
    "Delete File: b.js",
    "Update File: c.js\n*** Move to: e.js",
  ];
  const patch = ["Begin Patch", ...sections, "End Patch"].map((it) => `*** ${it}\n`).join("");
  const warmUp = `
    const [, launcher, dist] = process.argv;
    const load = require(launcher).loader(dist, dist + "/");
    async function warm(name, args) {
      if (await load("core").exports.patchgate(args)) throw new Error("the command failed");
      if (require.cache[require.resolve(dist + "/ohm.js")]) throw new Error("a typical patch has no stored reading");
      require("node:fs").writeFileSync(dist + "/" + name + ".cache", load(name).script.createCachedData());
    }
    warm("core", []).then(() => warm("rest", ["undo", "--json"]));`;
  const env = { ...process.env, XDG_STATE_HOME: join(scratch, "state"), NODE_OPTIONS: "" };
  try {
    node(["-e", warmUp, launcher, join(process.cwd(), "dist")], {
      cwd: join(scratch, "workspace"),
      env,
      input: patch,
      stdio: ["pipe", "ignore", "inherit"],
    });
  } finally {
    for (const path of [scratch, launcher]) fs.rmSync(path, { recursive: true });
  }
}
