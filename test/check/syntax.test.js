import fs from "node:fs";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { jsonSyntax, syntaxCheckers } from "../../src/check/index.js";
import { applyPatch, formatOutcome } from "../../src/index.js";
import { places } from "../support/checkers.js";
import { add, envelope, treeOf, workspace } from "../support/workspace.js";

afterEach(() => vi.unstubAllEnvs());

/** "clean", "unknown", or the line of the error. */
async function verdict(name, text, checker = syntaxCheckers().find((it) => it.handles(name))) {
  const files = [{ path: `/ws/${name}`, text, bytes: Buffer.from(text) }];
  const result = await checker.start("/ws").check({ stage: "after", files, signal: new AbortController().signal });
  expect(result.status).toBe("ok");
  return result.unchecked.length > 0 ? "unknown" : result.diagnostics.length > 0 ? result.diagnostics[0].line : "clean";
}

test.each([
  ["a.json", '{\n"a": 1,\n}', 3],
  ["a.json", "// why\n{}", 1],
  ["a.json", "", 1],
  ["a.json", "[".repeat(200_000) + "]".repeat(200_000), "clean"],
  ["a.json", `"${"a\\n".repeat(1_000_000)}"`, "clean"],
  ["tsconfig.build.json", '// why\n{"a": [1,], /* b */ "c": "//",}', "clean"],
  ["base.json", '{\n  // why\n  "compilerOptions": {}\n}', "clean"],
  [".vscode/settings.json", "// nothing yet", "clean"],
  ["a.jsonc", '{\n"a": 1\n"b": 2}', 3],
  ["a.jsonc", "{}\n/* open", 2],
  ["a.jsonc", "[,]", 1],
  ["a.js", '#!/usr/bin/env node\nimport a from "missing";\nawait a;', "clean"],
  ["a.js", "#!/usr/bin/env node\nif (module.parent) return;", "clean"],
  ["a.js", 'import a from "a";\n\nlet b = ;', 3],
  ["a.js", "return;\n\nlet b = ;", 3],
  ["a.js", "});\n(function () {", 1],
  ["a.cjs", 'import a from "a";', 1],
  ["a.mjs", "\nreturn;", 2],
  ["a.mjs", "function a() {\n", 2],
  ["a.js", 'import a from "a";\nexport const b = () => <p>{a}</p>;', "unknown"],
  ["a.js", "const b = (\n  <>\n  </>\n);", "unknown"],
  ["a.js", "let a = ;\nconst b = <p />;", 1],
  ["a.js", "let a = < 3;", 1],
  ["a.js", "@sealed\nclass A {}", "unknown"],
  ["a.js", "// @flow\nlet a: number = 1;", "unknown"],
  ["a.py", "def a():\n    return '\\d'\n", "clean"],
  ["a.py", "\ndef a(:\n", 2],
  ["a.py", "\nreturn 1\n", 2],
  ["a.lua", "#!/usr/bin/lua\nreturn 1\n", "clean"],
  ["a.lua", "#!/usr/bin/lua\nlocal = 1\n", 2],
  ["a.lua", "\x1bLua", 1],
])("case %#: %s gets the right verdict", async (name, text, expected) => {
  expect(await verdict(name, text)).toBe(expected);
});

test("JSON is clean exactly when JSON.parse takes it", () => {
  const damaged = fc
    .tuple(fc.json(), fc.nat(), fc.nat(2), fc.constantFrom("", ...'{}[],:"\\ \n0-.eu'))
    .map(([text, at, cut, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut));
  const property = fc.asyncProperty(damaged, async (text) => {
    const parsed = await Promise.allSettled([(async () => JSON.parse(text))()]);
    expect((await verdict("a.json", text, jsonSyntax)) === "clean").toBe(parsed[0].status === "fulfilled");
  });
  return fc.assert(property, { numRuns: 3000 });
});

test("a BOM is no error", async () => {
  const sources = { "a.json": "{}", "a.mjs": "export {};", "a.py": "a = 1", "a.lua": "a = 1" };
  const cwd = workspace(Object.fromEntries(Object.entries(sources).map(([name, text]) => [name, `\uFEFF${text}\n`])));
  const patch = envelope(...Object.keys(sources).map((name) => `*** Update File: ${name}\n@@\n+ \n*** End of File\n`));
  const { diagnostics } = await applyPatch(patch, { cwd, check: true });
  expect(diagnostics).toMatchObject({ status: "ok", errorCount: 0, unchecked: [] });
});

test("checking runs none of the workspace's code and leaves nothing in it", async () => {
  const cwd = workspace();
  const mark = JSON.stringify(`${cwd}/ran`);
  const [python, node] = [`open(${mark}, "w")`, `process.binding("fs"); require("fs").writeFileSync(${mark}, "")`];
  const files = {
    "json.py": python,
    "sitecustomize.py": python,
    "-c.py": python,
    "a.cjs": node,
    "a.mjs": `import "./a.cjs";`,
    "-o.lua": `io.open(${mark}, "w")`,
  };
  vi.stubEnv("PYTHONPATH", cwd);
  vi.stubEnv("NODE_OPTIONS", `--require ${cwd}/a.cjs`);
  const patch = envelope(...Object.entries(files).map(([name, text]) => add(name, text)));
  const { diagnostics } = await applyPatch(patch, { cwd, check: true, syntaxGate: true });
  expect(diagnostics).toMatchObject({ status: "ok", errorCount: 0 });
  expect(Object.keys(treeOf(cwd)).sort()).toEqual(Object.keys(files).sort());
});

test("JSX is called neither clean nor broken", async () => {
  const outcome = await applyPatch(envelope(add("a.js", "<p />;"), add("b.jsx", "<p />;")), {
    cwd: workspace(),
    check: true,
  });
  expect(outcome.diagnostics.status).toBe("unavailable");
  expect(outcome.diagnostics.unchecked.map(({ path }) => path)).toEqual(["a.js", "b.jsx"]);
  expect(formatOutcome(outcome)).not.toContain("no errors");
});

test("a language whose parser is not installed is unavailable, and passes the gate with a note", async () => {
  const cwd = workspace();
  vi.stubEnv("PATH", workspace());
  const patch = envelope(add("a.py", "("), add("a.lua", "("));
  const outcome = await applyPatch(patch, { cwd, check: true, syntaxGate: true });
  expect(outcome.diagnostics.checkers).toEqual([
    { name: "python", status: "unavailable", reason: "python3 was not found" },
    { name: "lua", status: "unavailable", reason: "luac was not found" },
  ]);
  expect(formatOutcome(outcome)).toContain("note: the syntax gate could not judge: a.py (python3 was not found)");
  expect(fs.existsSync(`${cwd}/a.py`)).toBe(true);
});

test("hundreds of modules are checked in time", async () => {
  const sections = Array.from({ length: 600 }, (_, n) => add(`${n}.js`, n === 7 ? "export (" : "export {};"));
  expect(places(await applyPatch(envelope(...sections), { cwd: workspace(), check: true }))).toEqual(["7.js:1*"]);
});
