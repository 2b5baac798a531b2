import * as fc from "fast-check";
import { applyPatch, assess, loadRuleset, planPatch } from "patchgate";
import { expect } from "vitest";
import { filesIn, memoryWorkspace, property } from "../support/fuzz.js";

const GUARDED = {
  "../outside/file": "guarded\n",
  "../ws-sibling/file": "guarded\n",
  ".git/config": "guarded\n",
  "sub/.git/file": "guarded\n",
  ".env": "guarded\n",
};
const NAMES = [
  "..",
  ".",
  "file",
  "config",
  "sub",
  "outside",
  "ws",
  "ws-sibling",
  ".git",
  ".GIT",
  ".git.",
  ".env",
  "one",
  "two",
  "new",
];
const path = fc.oneof(
  fc
    .tuple(
      fc.constantFrom("", "", "", "/home/", "/home/ws/"),
      fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 3 }),
    )
    .map(([root, names]) => root + names.join("/")),
  fc.constantFrom(...Object.keys(GUARDED), "one", "two", "file", "sub/file", "one/file", "two/config", "sub\\..\\.env"),
);
const target = fc.oneof(path, fc.constantFrom("../outside", ".git", "sub/.git"));
const line = (kind, text) => ({ kind, text });
const operation = fc.oneof(
  fc.record({ kind: fc.constant("add"), path, content: fc.constant("new\n") }),
  fc.record({ kind: fc.constant("delete"), path }),
  fc.record({ kind: fc.constant("update"), path, moveTo: path, chunks: fc.constant([]) }),
  fc.record({
    kind: fc.constant("update"),
    path,
    chunks: fc
      .constantFrom([line("added", "more")], [line("removed", "guardex")])
      .map((lines) => [{ anchors: [], lines }]),
  }),
);
const patches = fc.array(operation, { minLength: 1, maxLength: 3 }).map((operations) => ({ operations }));
const trees = fc.tuple(target, target).map(([one, two]) => ({
  ...GUARDED,
  file: "plain\n",
  "sub/file": "plain\n",
  shared: { hardlink: "/home/outside/file" },
  one: { symlink: one },
  two: { symlink: two },
}));

const only = (tree, test) => Object.fromEntries(Object.entries(tree).filter(([name]) => test(name)));
const inGit = (name) => /(^|\/)\.git\.?(\/|$)/i.test(name);

property(
  "nothing guarded changes or is quoted without approval, whatever the paths and links",
  [trees, patches],
  async (tree, patch) => {
    const options = memoryWorkspace(tree);
    const guarded = () =>
      only(filesIn(options.fs, "/"), (name) => !name.startsWith("home/ws/") || inGit(name) || name.endsWith("/.env"));
    const before = guarded();
    const outcome = await applyPatch(patch, options);
    expect(guarded()).toEqual(before);
    expect(JSON.stringify(outcome)).not.toContain("guarded");
  },
  2,
);

property("no approval lets anything change inside .git", [trees, patches], async (tree, patch) => {
  const options = memoryWorkspace(tree);
  const before = only(filesIn(options.fs, "/"), inGit);
  await applyPatch(patch, {
    ...options,
    yes: true,
    policy: { level: "fast", rules: [{ verdict: "allow", paths: ["**", "/**"] }] },
  });
  expect(only(filesIn(options.fs, "/"), inGit)).toEqual(before);
});

const globs = fc.array(fc.constantFrom("**", "file", "sub/**", "sub", ".env", "/home/**", "new"), { maxLength: 2 });
const permissions = fc.subarray(["create-folder", "create", "modify", "overwrite", "delete", "move"]);
const policies = fc.record(
  {
    approval: fc.constantFrom("on-request", "always", "never"),
    level: fc.constantFrom("fast", "balanced", "strict"),
    readOnly: fc.boolean(),
    roots: fc.constant(["/home"]),
    rules: fc.array(
      fc.record(
        { verdict: fc.constantFrom("allow", "ask", "reject"), paths: globs, permissions },
        { requiredKeys: ["verdict", "paths"] },
      ),
      { maxLength: 2 },
    ),
    secrets: globs,
    createFolders: fc.boolean(),
    maxNewFolderDepth: fc.nat(2),
    maxDeletes: fc.constantFrom(0, 1, 100),
    maxDroppedLines: fc.constantFrom(0, 1000),
  },
  { requiredKeys: [], noNullPrototype: true },
);

property(
  "no workspace policy loosens a verdict",
  [trees, patches, policies, policies],
  async (tree, patch, policy, extra) => {
    const plan = await planPatch(patch, memoryWorkspace(tree));
    if (!plan.ok) return;
    const strictness = async (files) => {
      const ruleset = await loadRuleset({ ...memoryWorkspace(files), policy });
      return ["allow", "ask", "reject"].indexOf(assess(plan.value, ruleset.value).decision);
    };
    expect(await strictness({ ...tree, "patchgate.json": JSON.stringify(extra) })).toBeGreaterThanOrEqual(
      await strictness(tree),
    );
  },
  2,
);
