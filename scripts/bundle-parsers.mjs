// Installed, the three large parsers take 17 MB. Bundled, with Ruff's WebAssembly compressed, they take about 3.
import fs from "node:fs";
import { brotliCompressSync, constants } from "node:zlib";
import { buildSync } from "esbuild";

const NAMES = ["babel", "js-yaml", "ruff"];
const WASM = "ruff_wasm_bg.wasm";

/** What the command's bundle leaves to be required when a file in that language is checked. */
export const PARSERS = [...NAMES.map((name) => `*/${name}.js`), "jsonc-parser", "luaparse", "smol-toml"];

/** Writes dist/NAME.js for each, which the command and the library share. Returns the files that went into them. */
export function bundleParsers(options) {
  const { metafile } = buildSync({
    ...options,
    entryPoints: NAMES.map((name) => `src/check/syntax/${name}.ts`),
    outdir: "dist",
    alias: { fs: "./scripts/read-compressed.js" },
    minify: true,
    metafile: true,
  });
  for (const name of NAMES)
    fs.writeFileSync(`dist/lib/check/syntax/${name}.js`, `export * from "../../../${name}.js";\n`);
  const wasm = fs.readFileSync(`node_modules/@astral-sh/ruff-wasm-nodejs/${WASM}`);
  fs.writeFileSync(`dist/${WASM}.br`, brotliCompressSync(wasm, { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } }));
  return Object.keys(metafile.inputs);
}
