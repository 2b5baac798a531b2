// Writes the source files that are derived from others. Compiling the grammar at run time would cost 40 ms a start.
import fs from "node:fs";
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
