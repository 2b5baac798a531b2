// Sends each source file under the given folders as an Add, and lists those that are taken for debris.
// usage: node bench/debris.mjs FOLDER...
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { extname, join } from "node:path";
import { applyPatch, MemoryFileSystem, printPatch } from "../dist/lib/index.js";

const SOURCE =
  /\.([cm]?[jt]sx?|pyi?|go|rs|java|[ch](pp|c)?|rb|php|p[lm]|lua|sh|s?css|html|xml|json|ya?ml|toml|md|rst|txt)$/;

function* filesUnder(folder) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) yield* filesUnder(join(folder, entry.name));
    else if (entry.isFile() && SOURCE.test(entry.name)) yield [join(folder, entry.name), entry.name];
  }
}

const seen = new Set();
const counts = {};
let refused = 0;
for (const folder of process.argv.slice(2)) {
  for (const [path, name] of filesUnder(folder)) {
    const bytes = fs.readFileSync(path);
    const hash = createHash("sha1").update(bytes).digest("hex");
    if (seen.has(hash) || !isUtf8(bytes)) continue;
    seen.add(hash);
    counts[extname(name)] = (counts[extname(name)] ?? 0) + 1;
    const patch = printPatch({ operations: [{ kind: "add", path: name, content: bytes.toString() }] });
    const { problems } = await applyPatch(patch, { fs: new MemoryFileSystem() });
    for (const { code, message, evidence } of problems) {
      if (code !== "debris") continue;
      refused++;
      console.log(`${path}: ${message.replace(/.* holds /, "")}\n  ${evidence[0]}`);
    }
  }
}
const kinds = Object.entries(counts).sort((a, b) => b[1] - a[1]);
console.log(
  `${refused} of ${seen.size} distinct files were taken for debris (${kinds.map((it) => it.join(" ")).join(", ")})`,
);
