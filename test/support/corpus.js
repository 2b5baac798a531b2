// Runs the cases of corpus/ against the disk, for vitest and for the Windows suite.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { bytesOf, PROJECT, treeOf, workspace } from "./workspace.js";

const FOLDER = join(PROJECT, "corpus");

/** Each file's name, with its cases. */
export const corpus = () =>
  fs
    .readdirSync(FOLDER)
    .filter((name) => name.endsWith(".json"))
    .map((name) => [name, JSON.parse(fs.readFileSync(join(FOLDER, name), "utf8"))]);

function expectedTree(before, after) {
  const tree = { ...before };
  for (const [path, entry] of Object.entries(after)) {
    const keptMode = typeof entry === "string" && before[path]?.mode;
    if (entry === null) delete tree[path];
    else tree[path] = keptMode ? { text: entry, mode: keptMode } : entry;
  }
  return tree;
}

/** Deleting the last file of a folder leaves the folder, which a case need not spell out. */
const withoutEmptied = (tree, before) =>
  Object.fromEntries(
    Object.entries(tree).filter(
      ([path, entry]) => !entry.dir || !Object.keys(before).some((it) => it.startsWith(`${path}/`)),
    ),
  );

export async function checkCase(it, { applyPatch, formatOutcome }) {
  const { flags = [], mentions = [], alsoRight = [] } = it;
  const cwd = workspace(it.before);
  const before = treeOf(cwd);
  const patch = bytesOf(typeof it.patch === "string" ? it.patch.replaceAll("{{ROOT}}", cwd) : it.patch);
  const encoding = flags.find((flag) => flag.startsWith("--encoding="))?.split("=")[1];
  const outcome = await applyPatch(patch, {
    cwd,
    encoding,
    yes: flags.includes("--yes"),
    strict: flags.includes("--strict"),
  });

  const message = formatOutcome(outcome);
  assert.ok(it.outcome.split("-or-").includes(outcome.status), `${outcome.status}: ${message}`);
  assert.deepEqual(JSON.parse(JSON.stringify(outcome)), outcome);
  if (outcome.status === "applied") {
    const tree = withoutEmptied(treeOf(cwd), before);
    const right = [it.after, ...alsoRight].map((after) => expectedTree(before, after));
    assert.deepEqual(tree, right.find((other) => isDeepStrictEqual(tree, other)) ?? right[0]);
  } else {
    assert.deepEqual(treeOf(cwd), before);
    for (const pattern of mentions) assert.match(message, new RegExp(pattern, "i"));
  }
}
