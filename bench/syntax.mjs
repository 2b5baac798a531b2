// node bench/syntax.mjs FOLDER...: how often the syntax checks call a valid file broken, and catch a broken one.
// Another parser judges each file. It needs Python 3.11 with PyYAML, and luac. docs/diagnostics.md has the method.
import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import { transformSync } from "esbuild";
import { syntaxCheckers } from "../dist/lib/check/index.js";

const { PYTHON = "python3", LUAC = "luac", MAX_FILES = 2000, SEED = "" } = process.env;
const MAX_BYTES = 300_000;
const LANGUAGES = {
  ...{ ".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "jsx", ".ts": "typescript" },
  ...{ ".tsx": "tsx", ".json": "json", ".ipynb": "notebook", ".yml": "yaml", ".yaml": "yaml", ".toml": "toml" },
  ...{ ".py": "python", ".lua": "lua" },
};
const hashOf = (text) => createHash("sha256").update(SEED).update(text).digest().readUIntBE(0, 6);

const python = spawn(PYTHON, [join(import.meta.dirname, "syntax-judge.py")], {
  stdio: ["pipe", "pipe", "inherit"],
});
const answers = createInterface({ input: python.stdout })[Symbol.asyncIterator]();

async function isValid(language, text) {
  if (language === "lua") return spawnSync(LUAC, ["-p", "-"], { input: text }).status === 0;
  const loader = { javascript: "jsx", jsx: "jsx", typescript: "ts", tsx: "tsx" }[language];
  if (!loader) {
    python.stdin.write(`${JSON.stringify([language, text])}\n`);
    return (await answers.next()).value === "valid";
  }
  try {
    transformSync(text, { loader, logLevel: "silent" });
    return true;
  } catch {
    return false;
  }
}

async function verdict(path, text) {
  const checker = syntaxCheckers().find(({ handles }) => handles(path));
  const { diagnostics, unchecked } = await checker.start().check({ files: [{ path, text }] });
  return { error: diagnostics[0], unchecked: unchecked.length > 0 };
}

/** The text without one bracket or quote, such that the judge refuses it. One in a comment, say, breaks nothing. */
async function brokenCopy(language, text) {
  const places = [...text.matchAll(/[()[\]{}"'`]/g)].map(({ index }) => index);
  for (let attempt = 0; attempt < Math.min(5, places.length); attempt++) {
    const at = places[hashOf(attempt + text) % places.length];
    const copy = text.slice(0, at) + text.slice(at + 1);
    if (!(await isValid(language, copy))) return { copy, at };
  }
}

async function measure(language, paths) {
  const row = { language, valid: 0, "called broken": 0, unchecked: 0, broken: 0, caught: 0 };
  const seen = new Set();
  for (const [, path] of paths.map((path) => [hashOf(path), path]).sort(([a], [b]) => a - b)) {
    if (row.valid >= MAX_FILES) break;
    if (fs.statSync(path).size > MAX_BYTES) continue;
    const text = fs.readFileSync(path, "utf8").replace(/^\uFEFF/, "");
    if (seen.size === seen.add(hashOf(text)).size || !(await isValid(language, text))) continue;
    row.valid++;
    const { error, unchecked } = await verdict(path, text);
    if (unchecked) row.unchecked++;
    if (error) row["called broken"]++;
    if (error) console.log(`called broken: ${path}:${error.line}: ${error.message}`);
    const broken = error ? undefined : await brokenCopy(language, text);
    if (!broken) continue;
    row.broken++;
    if ((await verdict(path, broken.copy)).error) row.caught++;
    else console.log(`missed: ${path}: ${JSON.stringify(text.slice(Math.max(0, broken.at - 30), broken.at + 1))}`);
  }
  return { ...row, "%": Number(((100 * row.caught) / row.broken).toFixed(1)) };
}

const files = process.argv
  .slice(2)
  .flatMap((folder) => fs.readdirSync(folder, { recursive: true, withFileTypes: true }))
  .filter((entry) => entry.isFile())
  .map(({ parentPath, name }) => join(parentPath, name));
const rows = [];
for (const language of new Set(Object.values(LANGUAGES))) {
  const paths = files.filter((path) => LANGUAGES[extname(path)] === language);
  rows.push(await measure(language, paths));
}
console.table(rows);
python.stdin.end();
