// Writes the source files that are derived from others. Compiling the grammar at run time would cost 40 ms a start.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { grammar } from "ohm-js";

const root = new URL("..", import.meta.url);
const read = (path) => fs.readFileSync(new URL(path, root), "utf8");

function write(path, source, code) {
  fs.writeFileSync(new URL(path, root), `// Generated from ${source} by scripts/generate.mjs.\n${code}\n`);
}

// Source positions only serve Ohm's own error messages, which are never shown.
const recipe = JSON.parse(grammar(read("grammar/patch.ohm")).toRecipe(), (key, value) =>
  key === "sourceInterval" || key === "source" ? undefined : value,
);
write(
  "src/patch/recipe.generated.ts",
  "grammar/patch.ohm",
  `export const RECIPE: string = ${JSON.stringify(JSON.stringify(recipe))};`,
);
write(
  "src/version.generated.ts",
  "package.json",
  `export const VERSION: string = "${JSON.parse(read("package.json")).version}";`,
);
write(
  "src/hosts/agents/lark.generated.ts",
  "grammar/patch.lark",
  `export const LARK_GRAMMAR: string = ${JSON.stringify(read("grammar/patch.lark").replace(/^\/\/.*\n/gm, ""))};`,
);

await writeCommonReadings();

/** Parses a chunk of every plain shape now, so that a usual patch finds Ohm's answers cached and need not wait for it. */
async function writeCommonReadings() {
  const store = (entries) =>
    write(
      "src/patch/readings.generated.ts",
      "grammar/patch.ohm",
      `export const COMMON_READINGS: string = ${JSON.stringify(JSON.stringify(entries))};`,
    );
  store([]);
  const contents = 'export * from "./parse.js"; export * from "./readings.js";';
  const resolveDir = fileURLToPath(new URL("src/patch", root));
  const [bundle] = buildSync({
    stdin: { contents, resolveDir },
    bundle: true,
    format: "esm",
    platform: "node",
    write: false,
  }).outputFiles;
  const { parsePatch, readings } = await import(`data:text/javascript,${encodeURIComponent(bundle.text)}`);

  const orders = (lines) =>
    lines.flatMap((line) => ["", ...orders(lines.filter((it) => it !== line))].map((rest) => line + rest));
  const updates = orders([" a\n", "-a\n", "+a\n", " \n"]).map((body) => `*** Update File: a\n@@\n${body}@@\n${body}`);
  parsePatch(`*** Begin Patch\n*** Add File: a\n+a\n*** Delete File: a\n${updates.join("")}*** End Patch\n`);
  store([...readings]);
}
