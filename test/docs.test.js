import { execFile, spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { applyPatch, formatOutcome, parsePatch, undo } from "patchgate";
import { expect, test } from "vitest";
import { memoryWorkspace } from "./support/fuzz.js";
import { CLI, cli, envelope, PROJECT, treeOf, workspace } from "./support/workspace.js";

const read = (path) => fs.readFileSync(join(PROJECT, path), "utf8");
const pages = ["README.md", ...fs.readdirSync(join(PROJECT, "docs")).map((name) => `docs/${name}`)];
const blocks = (page, tag) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${tag}\n(.*?)^\`\`\``, "gms"))].map((match) => match[1]);

test.concurrent.each(pages.flatMap((page) => blocks(page, "js").map((code, index) => [page, index + 1, code])))(
  "%s: example %i runs",
  async (_, __, code) => {
    const cwd = workspace({
      "../example.mjs": code,
      "../node_modules/patchgate": { symlink: PROJECT },
      "../node_modules/fast-check": { symlink: join(PROJECT, "node_modules/fast-check") },
    });
    const env = { ...process.env, PATH: `${join(PROJECT, "node_modules/.bin")}:${process.env.PATH}` };
    await expect(promisify(execFile)(process.execPath, ["../example.mjs"], { cwd, env })).resolves.toMatchObject({
      stderr: "",
    });
  },
);

test("the README's example patch applies", () => {
  const cwd = workspace();
  expect(cli(cwd, [join(PROJECT, "examples/hello.patch")]).status).toBe(0);
  expect(treeOf(cwd)).toEqual({ "hello/greet.py": 'def greet(name):\n    print("Hello", name)\n' });
});

test("the README shows a refusal as it is printed", async () => {
  const options = memoryWorkspace({
    "retry.ts": "const retry = {\n  attempts: 3,\n  delayMs: 200,\n  jitter: true,\n};\n",
  });
  const chunk = "@@\n   attempts: 3,\n-  delayMs: 250,\n+  delayMs: 500,\n   jitter: true,\n";
  expect(blocks("README.md", "text")).toContain(
    formatOutcome(await applyPatch(envelope(`*** Update File: retry.ts\n${chunk}`), options)),
  );
});

test.skipIf(process.platform === "win32" || spawnSync("python3", ["-V"]).error)(
  "the Python example runs, given python3",
  () => {
    const cwd = workspace({ "../bin/patchgate": { symlink: CLI } });
    const env = { ...process.env, PATH: `${join(cwd, "../bin")}:${process.env.PATH}` };
    const run = spawnSync("python3", ["-"], { cwd, env, input: blocks("docs/cli.md", "python")[0], encoding: "utf8" });
    expect(run).toMatchObject({ status: 0, stdout: expect.stringMatching(/^file-not-found .*hello\.txt/) });
    expect(treeOf(cwd)).toMatchObject({ "hello.txt": "héllo\n", ".env": "PORT=80\n" });
  },
);

test("the manual shows an undo's conflict as it is printed", async () => {
  const options = memoryWorkspace({ "retry.ts": "const retry = {\n  attempts: 3,\n  delayMs: 200,\n};\n" });
  const setDelay = (from, to) => envelope(`*** Update File: retry.ts\n@@\n-  delayMs: ${from},\n+  delayMs: ${to},\n`);
  await applyPatch(setDelay(200, 500), { ...options, history: true });
  await applyPatch(setDelay(500, 750), options);
  expect(blocks("docs/supervising.md", "text")).toContain(formatOutcome(await undo(options)));
});

test("the sample patch parses, and the sample policy loads", async () => {
  expect(parsePatch(blocks("docs/patch-language.md", "text")[0]).ok).toBe(true);
  const options = memoryWorkspace({ "patchgate.json": blocks("docs/policy.md", "json")[0] });
  expect((await applyPatch(envelope("*** Add File: dist/a\n"), options)).status).toBe("rejected");
});

test("every error code and flag is in the manual", () => {
  const codes = /type ProblemCode =(.*?);/s.exec(read("src/problem.ts"))[1].match(/[a-z-]+/g);
  const flags = cli(PROJECT, ["--help"]).stdout.match(/--(?!help|version)[a-z-]+/g);
  expect([...codes, ...flags].filter((name) => !read("docs/cli.md").includes(`\`${name}`))).toEqual([]);
});

test.each(pages)("the links in %s lead somewhere", (page) => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .trim()
      .replaceAll(" ", "-");
  const broken = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return (
      !fs.existsSync(join(PROJECT, target)) || (anchor && !read(target).match(/^#.*/gm).map(slug).includes(anchor))
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
