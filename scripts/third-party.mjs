// What the bundles hold of other packages. Each must be a version that package-lock.json lists, or an audit would miss it.
import fs from "node:fs";
import { join } from "node:path";

const folderOf = (path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0];
const nameOf = (folder) => folder.replace(/.*node_modules\//, "");
const versionIn = (folder) => JSON.parse(fs.readFileSync(join(folder, "package.json"), "utf8")).version;

/** The MCP SDK's files hold copies of other packages, each under `//#region ../.pnpm/NAME@VERSION/node_modules/NAME/`. */
function copiesIn(input) {
  const regions = fs
    .readFileSync(input, "utf8")
    .matchAll(/^\/\/#region .*\.pnpm\/.+?@([^_/]+).*?\/(node_modules\/.*)/gm);
  return [...regions].map(([, version, path]) => ({ folder: folderOf(path), version }));
}

/** Writes dist/THIRD-PARTY.txt for the files that went into the bundles. */
export function writeThirdParty(inputs) {
  const locked = JSON.parse(fs.readFileSync("package-lock.json", "utf8")).packages;
  const foreign = inputs.filter(folderOf);
  const folders = [...new Set(foreign.map(folderOf))];
  const bundled = [...folders.map((folder) => ({ folder, version: versionIn(folder) })), ...foreign.flatMap(copiesIn)];
  const notices = new Map();
  for (const { folder, version } of bundled) {
    const name = `${nameOf(folder)} ${version}`;
    // Through a linked node_modules, a path does not start at the project.
    const entry = locked[folder.slice(folder.indexOf("node_modules/"))];
    if (entry?.version !== version)
      throw new Error(`the bundles hold ${name}, but package-lock.json has ${entry?.version ?? "none"}`);
    const licence = fs.readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    notices.set(name, `${name}\n\n${fs.readFileSync(join(folder, licence), "utf8")}`);
  }
  fs.writeFileSync("dist/THIRD-PARTY.txt", [...notices.values()].sort().join("\n\n----\n\n"));
}
