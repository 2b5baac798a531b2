// The command is two bundles, since V8 takes time over code that it only has to skip. core.js is what main.ts imports
// outright, which is all that a plain patch needs. rest.js is what lies behind an `import()`. It borrows the core's
// modules, so each class and cache exists once.
import { hash } from "node:crypto";
import fs from "node:fs";
import { relative, resolve } from "node:path";
import { build } from "esbuild";
import { PARSERS } from "./bundle-parsers.mjs";

const MAIN = "src/hosts/cli/main.ts";
const OPTIONS = {
  // Wrapped here, so that the launcher need not copy it.
  banner: { js: '(function (module, require) { "use strict";' },
  footer: { js: "})" },
  // Rarely needed, so they are required when used instead of read at every start.
  external: [
    ...["iconv-lite", "vscode-jsonrpc", "cross-spawn", "*/mcp-sdk.js", ...PARSERS],
    ...["./core.js", "./rest.js", "./ohm.js"],
  ],
  alias: {
    "node:fs": "./scripts/fs-once.js",
    "node:module": "./scripts/own-require.js",
  },
  define: { IS_COMMAND: "true", "import.meta.url": "undefined" },
  conditions: ["patchgate-source", "module"],
  mainFields: ["module", "main"],
  supported: { "dynamic-import": false },
  minify: true,
  metafile: true,
};

const nameOf = (path) => relative(".", path).replaceAll("\\", "/");
const sourceOf = ({ resolveDir, path }) => resolve(resolveDir, path.replace(/\.js$/, ".ts"));
/** Values are lent by their place in a list, so both bundles must mean the same list. */
const idOf = (lent) => hash("sha256", JSON.stringify(lent)).slice(0, 16);
const entry = (lines) => ({ contents: lines.join("\n"), resolveDir: "." });

/** Writes dist/core.js and dist/rest.js. Returns the files that went into them. */
export async function bundleCommand(common) {
  const bundle = async (name, lines, setup) => {
    const options = { ...common, ...OPTIONS, stdin: entry(lines), outfile: `dist/${name}.js` };
    const { metafile } = await build({ ...options, plugins: [{ name, setup }] });
    if (/\P{ASCII}/u.test(fs.readFileSync(options.outfile, "utf8"))) throw new Error("the launcher reads ASCII");
    return Object.entries(metafile.outputs[options.outfile].inputs).flatMap(([path, it]) =>
      it.bytesInOutput > 0 ? path : [],
    );
  };

  // To lend all of a module's exports may bring in a further module, which must then be lent too.
  const deferred = new Set();
  let [lent, core] = [[], []];
  for (let count = -1; count < core.length;) {
    count = core.length;
    lent = await exportsOf(core.filter((path) => path.startsWith("src/")));
    const lines = [
      `export * from "./${MAIN}";`,
      ...lent.map(({ path, name }, at) => `import { ${name} as lent${at} } from "./${path}";`),
      `export function lend(id) {
        if (id !== "${idOf(lent)}") throw new Error("patchgate was updated while it ran; send the patch again");
        return [${lent.map((_, at) => `lent${at}`)}];
      }`,
    ];
    core = await bundle("core", lines, (plugin) => deferImports(plugin, deferred));
  }

  const modules = [...deferred].sort().map((path) => `"${path}": () => require("./${path}")`);
  const rest = await bundle("rest", [`module.exports = { ${modules} };`], (plugin) => borrow(plugin, core, lent));
  return [...core, ...rest];
}

async function exportsOf(paths) {
  const options = { entryPoints: paths, format: "esm", outdir: "unwritten", write: false, metafile: true };
  const { metafile } = await build(options);
  return Object.values(metafile.outputs).flatMap(({ entryPoint: path, exports }) =>
    exports.map((name) => ({ path, name })),
  );
}

/** Sends each `import()` to rest.js, and notes what it names in `deferred`. */
function deferImports(plugin, deferred) {
  plugin.onResolve({ filter: /^\.\.?\// }, (request) => {
    if (request.kind === "require-call" || !nameOf(request.importer).startsWith("src/")) return undefined;
    const path = sourceOf(request);
    if (request.kind === "dynamic-import") return { path: nameOf(path), namespace: "deferred" };
    // The hosts import from index.ts, which would otherwise bring in all that it exports.
    return { path, sideEffects: false };
  });
  plugin.onLoad({ filter: /./, namespace: "deferred" }, ({ path }) => {
    deferred.add(path);
    return { contents: `module.exports = require("./rest.js")["${path}"]();` };
  });
  plugin.onLoad({ filter: /[\\/]compiled-grammar\.ts$/ }, () => ({
    contents: 'export const makeGrammar = () => require("./ohm.js").makeGrammar();',
  }));
}

/** Puts the core's own values in place of the modules that it holds. */
function borrow(plugin, core, lent) {
  plugin.onResolve({ filter: /^lent$/ }, ({ path }) => ({ path, namespace: "lent" }));
  plugin.onLoad({ filter: /./, namespace: "lent" }, () => ({
    contents: `const all = require("./core.js").lend("${idOf(lent)}"); export const take = (at) => all[at];`,
  }));
  plugin.onLoad({ filter: /\.ts$/ }, ({ path }) => {
    if (!core.includes(nameOf(path))) return undefined;
    const lines = lent.flatMap((it, at) =>
      it.path === nameOf(path) ? `export const ${it.name} = /* @__PURE__ */ take(${at});` : [],
    );
    return entry(['import { take } from "lent";', ...lines]);
  });
}
