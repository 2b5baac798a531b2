// dist/lib is the library, as ES modules. The rest of dist is the command line, bundled as CommonJS for a quick start.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { bundleParsers, PARSERS } from "./bundle-parsers.mjs";
import { writeThirdParty } from "./third-party.mjs";
import "./generate.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const node = (args, options) => execFileSync(process.execPath, args, { stdio: "inherit", ...options });

fs.rmSync("dist", { recursive: true, force: true });
node(["node_modules/typescript/bin/tsc"]);
for (const bundled of ["cli", "hook", "install", "mcp"]) fs.rmSync(`dist/lib/hosts/${bundled}`, { recursive: true });
fs.writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
// Node looks for these in the nearest package.json, and Deno in the package's own.
const imports = { "#programs": { workerd: "./check/programs/unavailable.js", default: "./check/programs/index.js" } };
fs.writeFileSync("dist/lib/package.json", `${JSON.stringify({ type: "module", imports })}\n`);

const common = { bundle: true, platform: "node", format: "cjs", target: "node20", logLevel: "warning" };
const { metafile } = buildSync({
  ...common,
  entryPoints: ["src/hosts/cli/main.ts"],
  outfile: "dist/bundle.js",
  // Rarely needed, so they are required when used instead of read at every start.
  external: ["iconv-lite", "vscode-jsonrpc", "cross-spawn", "*/mcp-sdk.js", ...PARSERS],
  alias: { "ohm-js": "./scripts/ohm-on-demand.js" },
  conditions: ["patchgate-source", "module"],
  mainFields: ["module", "main"],
  supported: { "dynamic-import": false },
  minify: true,
  metafile: true,
});
if (/\P{ASCII}/u.test(fs.readFileSync("dist/bundle.js", "utf8")))
  throw new Error("the launcher reads the bundle as ASCII");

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

for (const [name, command] of [
  ["cli", "patchgate"],
  ["apply-patch", "applyPatchCommand"],
]) {
  const contents = `#!/usr/bin/env node\nrequire("./launcher.cts").launch(__dirname, "${command}");`;
  buildSync({ ...common, stdin: { contents, resolveDir: "src/hosts/cli" }, outfile: `dist/${name}.js` });
  fs.chmodSync(`dist/${name}.js`, 0o755);
}

writeThirdParty([...Object.keys(metafile.inputs), ...Object.keys(mcpSdk.metafile.inputs), ...bundleParsers(common)]);
writeCodeCache();

/** The cache holds the functions that have run, so it is taken after applying a typical patch. */
function writeCodeCache() {
  const scratch = fs.mkdtempSync(join(tmpdir(), "patchgate-build-"));
  const launcher = join(scratch, "launcher.cjs");
  buildSync({ ...common, entryPoints: ["src/hosts/cli/launcher.cts"], outfile: launcher });
  fs.mkdirSync(join(scratch, "workspace"));
  fs.writeFileSync(join(scratch, "workspace/a"), "one\n  two\nthree\n");
  const patch =
    "Prose.\n*** Begin Patch\n*** Add File: b/c\n+b\n*** Update File: a\n@@\n one\n+1\n@@ one\n-two\n+2\n*** End Patch\n";
  const warmUp = `
    const [, launcher, dist] = process.argv;
    const { commands, script } = require(launcher).load(dist);
    commands.patchgate([]).then((code) => {
      require("node:fs").writeFileSync(dist + "/bundle.cache", script.createCachedData());
      process.exit(code);
    });`;
  const env = { ...process.env, XDG_STATE_HOME: scratch, NODE_OPTIONS: "" };
  try {
    node(["-e", warmUp, launcher, join(process.cwd(), "dist")], {
      cwd: join(scratch, "workspace"),
      env,
      input: patch,
      stdio: ["pipe", "ignore", "inherit"],
    });
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}
