import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { applyPatch, formatOutcome } from "patchgate";
import { describe, expect, test } from "vitest";
import { globSet, patternReader } from "../../src/policy/glob-set.js";
import { CWD, memoryWorkspace, property } from "../support/fuzz.js";
import { add, cli, envelope, workspace } from "../support/workspace.js";

const matches = (glob, path, reading) =>
  globSet(patternReader(CWD, "test")([glob], reading), reading)(join(CWD, path)) === glob;
const policyOf = (verdict, ...paths) => ({ rules: [{ verdict, paths }] });
const status = async (path, options) => (await applyPatch(envelope(add(path, "x")), options)).status;

describe.each(["guard", "plain"])("read as %s", (reading) => {
  test.each([
    ["app/[...slug]/**", "app/[...slug]/a", "app/other/a"],
    ["app/[[...slug]]/**", "app/[[...slug]]/a", "app/other/a"],
    ["app/[user-id]/[a-c].ts", "app/[user-id]/b.ts", "app/[user-id]/d.ts"],
    ["app/\\[id\\]", "app/[id]/a", "app/i/a"],
    ["app/(admin)/**", "app/(admin)/a", "app/admin/a"],
    ["[!a].txt", "b.txt", "a.txt"],
    ["a[b", "a[b", "ab"],
    ["*.{js,ts}", "src/a.ts", "src/a.tsx"],
    ["{src,lib/x}/**", "lib/x/a", "a/src/a"],
    ["v{1..3}", "v2/a", "v4/a"],
    ["{{name}}/**", "{{name}}/a", "name/a"],
    ["#a#", "src/#a#", "a"],
    ["dist/", "a/dist", "a/distant"],
    ["dist/**", "dist", "a/dist"],
    ["./a", "a", "src/a"],
    ["src/*", "src/a", "src/b/a"],
    ["src/**/*.ts", "src/a\nb/.c.ts", "a.ts"],
    ["caf\u00e9", "cafe\u0301/a", "cafe/a"],
    ["**", "a", "../other/a"],
  ])("%j matches %j and not %j", (glob, path, other) => {
    expect([matches(glob, path, reading), matches(glob, other, reading)]).toEqual([true, false]);
  });
});

test.each([
  ["/dist", "dist/a"],
  ["DIST", "dist/a"],
  ["build-*", "build-x/a"],
  ["src\\gen\\**", "src/gen/a"],
  ["a.txt ", "a.txt"],
  ["{a,b}", "{a,b}"],
])("%j matches %j only where that guards", (glob, path) => {
  expect([matches(glob, path, "guard"), matches(glob, path, "plain")]).toEqual([
    true,
    process.platform === "win32" && glob.includes("\\"),
  ]);
});

describe("beside git", () => {
  const joined = (parts, separator, maxLength) =>
    fc.array(parts, { minLength: 1, maxLength }).map((it) => it.join(separator));
  const name = joined(fc.constantFrom("a", "b", "-"), "", 3);
  const wild = joined(fc.constantFrom("a", "b", "?", "*", "[ab]", "[!a]", "\\a"), "", 3).filter(
    (it) => !it.includes("**"),
  );
  const glob = fc
    .tuple(fc.constantFrom("", "/"), joined(fc.oneof(wild, wild, fc.constant("**")), "/", 3))
    .map((parts) => parts.join(""))
    .filter((it) => !it.endsWith("/*"));
  const cwd = workspace();
  execFileSync("git", ["init", "-q"], { cwd });

  property(
    "a guard covers all that the same line of .gitignore does",
    [glob, fc.array(joined(name, "/", 4), { minLength: 30, maxLength: 30 })],
    (line, paths) => {
      fs.writeFileSync(join(cwd, ".gitignore"), line);
      const { stdout } = spawnSync("git", ["check-ignore", "--stdin"], {
        cwd,
        input: paths.join("\n"),
        encoding: "utf8",
      });
      for (const path of stdout.split("\n").filter(Boolean)) expect(matches(line, path, "guard"), path).toBe(true);
    },
    0.5,
  );
});

describe("a rule through a link", () => {
  const tree = {
    "real/gen/.keep": "",
    gen: { symlink: "real/gen" },
    "x/y": { symlink: "../real" },
    "../alias": { symlink: "ws" },
  };

  test.each([
    ["gen/*.ts", "real/gen/a.ts"],
    ["gen/*.ts", "gen/a.ts"],
    ["*/y/*.ts", "x/y/a.ts"],
    ["TOP/alias/real/**", "real/a.ts"],
  ])("%s rejects %s", async (glob, path) => {
    const cwd = workspace(tree);
    const policy = policyOf("reject", glob.replace("TOP", dirname(cwd)));
    expect([await status(path, { cwd, policy }), await status("a.ts", { cwd, policy })]).toEqual([
      "rejected",
      "applied",
    ]);
  });

  test("allows through the user's own link, and not through one in the workspace", async () => {
    const cwd = workspace({ "../out/.keep": "", "../alias": { symlink: "out" }, link: { symlink: "../out" } });
    const allowing = (glob) => status("../out/a", { cwd, policy: policyOf("allow", glob) });
    expect([await allowing("link/**"), await allowing(join(cwd, "link/**"))]).toEqual(["ask", "ask"]);
    expect(await allowing(join(cwd, "../alias/**"))).toBe("applied");
  });
});

describe("a stranger's globs", () => {
  test.each([
    `${"*?".repeat(400)}#`,
    `${"*a".repeat(400)}#`,
    `${"**/a*/".repeat(150)}#`,
    `**/a*/**/${"*[a-z]".repeat(100)}#`,
  ])("cannot hang a patch (%#)", (glob) => {
    const cwd = workspace({ "patchgate.json": JSON.stringify({ secrets: [glob] }) });
    const patch = envelope(add(`${"a/".repeat(200)}${"a".repeat(200)}`, "x"));
    expect(cli(cwd, ["--dry-run"], patch, { timeout: 30_000, killSignal: "SIGKILL" }).status).toBeOneOf([0, 1]);
  });

  test.each(["{a,b}".repeat(100), "[a]/".repeat(100), "{1..999999999}", "{,}".repeat(300)])(
    "are an error past the limit (%#)",
    async (glob) => {
      const options = memoryWorkspace({ "patchgate.json": JSON.stringify(policyOf("reject", glob)) });
      expect(formatOutcome(await applyPatch(envelope(add("a", "x")), options))).toMatch(
        /bad-policy.*too many patterns/,
      );
    },
  );

  test("are an error where they cost too much, which 300 ordinary ones do not for 2,000 files", async () => {
    const run = (secrets, paths) =>
      applyPatch(
        envelope(...paths.map((path) => add(path, "x"))),
        memoryWorkspace({ "patchgate.json": JSON.stringify({ secrets }) }),
      );
    const many = (length, make) => Array.from({ length }, (_, index) => make(index));
    const costly = await run(
      many(400, (n) => `*${"a".repeat(900)}${n}`),
      [`${"a/".repeat(300)}a`],
    );
    expect(formatOutcome(costly)).toMatch(/bad-policy.*take too long/);
    const ordinary = await run(
      many(300, (n) => `*.ext${n}`),
      many(2000, (n) => `src/components/panel${n % 50}/Settings${n}.tsx`),
    );
    expect(ordinary.status).toBe("applied");
  });
});
