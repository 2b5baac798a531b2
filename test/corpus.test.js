import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { applyPatch, formatOutcome } from "../src/index.js";
import { bytesOf, PROJECT, treeOf, workspace } from "./support/workspace.js";

const folder = join(PROJECT, "corpus");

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

describe.each(fs.readdirSync(folder).filter((name) => name.endsWith(".json")))("%s", (file) => {
  test.each(JSON.parse(fs.readFileSync(join(folder, file), "utf8")))("$name", async (it) => {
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
    expect(it.outcome.split("-or-"), message).toContain(outcome.status);
    expect(JSON.parse(JSON.stringify(outcome))).toStrictEqual(outcome);
    if (outcome.status === "applied") {
      const right = [it.after, ...alsoRight].map((after) => expectedTree(before, after));
      if (right.length === 1) expect(withoutEmptied(treeOf(cwd), before)).toEqual(right[0]);
      else expect(right).toContainEqual(withoutEmptied(treeOf(cwd), before));
    } else {
      expect(treeOf(cwd)).toEqual(before);
      for (const pattern of mentions) expect(message).toMatch(new RegExp(pattern, "i"));
    }
  });
});
