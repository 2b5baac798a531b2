// Writes the source files that are derived from others. Compiling the grammar at run time would cost 40 ms a start.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import * as ohm from "ohm-js";
import { compileLines } from "./compile-lines.mjs";
import { indexNames } from "./index-names.mjs";

const root = new URL("..", import.meta.url);
const read = (path) => fs.readFileSync(new URL(path, root), "utf8");

function write(path, source, code) {
  fs.writeFileSync(new URL(path, root), `// Generated from ${source} by scripts/generate.mjs.\n${code}\n`);
}

/** What these modules of src/ export, before anything is built. */
function importSource(...modules) {
  const contents = modules.map((module) => `export * from "./${module}";`).join("");
  const stdin = { contents, resolveDir: fileURLToPath(new URL("src", root)) };
  const [bundle] = buildSync({ stdin, bundle: true, format: "esm", platform: "node", write: false }).outputFiles;
  return import(`data:text/javascript,${encodeURIComponent(bundle.text)}`);
}

const grammar = ohm.grammar(read("grammar/patch.ohm"));

// Source positions only serve Ohm's own error messages, which are never shown.
const recipe = JSON.parse(grammar.toRecipe(), (key, value) =>
  key === "sourceInterval" || key === "source" ? undefined : value,
);
write(
  "src/patch/recipe.generated.ts",
  "grammar/patch.ohm",
  `export const RECIPE: string = ${JSON.stringify(JSON.stringify(recipe))};`,
);

const kinds = compileLines(grammar).map(({ name, pattern, sample, first }, index) => {
  const landmark = grammar.match(sample, "landmark").succeeded();
  const fields = JSON.stringify({ name, sample, landmark, id: String.fromCharCode(48 + index) });
  return `  { pattern: /${pattern}/y, first: ${JSON.stringify(first)}, ${fields.slice(1)},\n`;
});
write("src/patch/lines.generated.ts", "grammar/patch.ohm", `export const LINE_KINDS = [\n${kinds.join("")}] as const;`);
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

const { listNames } = await importSource("policy/names/listed.js");
write(
  "src/policy/names/by-word.generated.ts",
  "the names beside it",
  `export const NAMES_BY_WORD: string = ${JSON.stringify(JSON.stringify(indexNames(listNames())))};`,
);

await writeCommonReadings();

/** Parses sections of the usual shapes now, so that the command need not load Ohm for them, which takes 12 ms. */
async function writeCommonReadings() {
  const store = (entries) =>
    write(
      "src/patch/readings.generated.ts",
      "grammar/patch.ohm",
      `export const COMMON_READINGS: string = ${JSON.stringify(entries.map((entry) => `\n${entry.join(" ")}`).join(""))};`,
    );
  store([]);
  const { parsePatch, readings } = await importSource("patch/parse.js", "patch/readings.js");

  const orders = (lines) =>
    lines.flatMap((line) => ["", ...orders(lines.filter((it) => it !== line))].map((rest) => line + rest));
  const bodies = new Set([" \n", "\n"].flatMap((blank) => orders([" a\n", "-a\n", "+a\n", blank])));
  const chunks = [...bodies].flatMap((body) => [`@@\n${body}`, `@@ a\n${body}`]);
  const sections = [
    ...chunks.flatMap((chunk) => [`Update File: a\n${chunk}`, `Update File: a\n${chunk.repeat(3)}`]),
    ...["Add File: a\n", "Add File: a\n+a\n", "Add File: a\n+a\n\n", "Delete File: a\n"],
    "Update File: a\n*** Move to: b\n",
  ];
  for (const section of sections) parsePatch(`*** Begin Patch\n*** ${section}*** End Patch\n`);
  store([...readings].filter(([, reading]) => typeof reading === "string"));
}
