import * as fc from "fast-check";
import { applyPatch, formatOutcome } from "patchgate";
import { jsonSyntax, syntaxCheckers } from "patchgate/checkers";
import { afterEach, expect, test, vi } from "vitest";
import { places } from "../support/checkers.js";
import { add, cli, envelope, treeOf, workspace } from "../support/workspace.js";

afterEach(() => vi.unstubAllEnvs());

/** "clean", "unknown", or the line of the error. */
async function verdict(name, text, checker = syntaxCheckers().find((it) => it.handles(name))) {
  const files = [{ path: `/ws/${name}`, text, bytes: Buffer.from(text) }];
  const result = await checker.start("/ws").check({ stage: "after", files, signal: new AbortController().signal });
  expect(result.status).toBe("ok");
  return result.unchecked.length > 0 ? "unknown" : result.diagnostics.length > 0 ? result.diagnostics[0].line : "clean";
}

function notebook(...sources) {
  const cells = sources.map((source) => ({ cell_type: "code", source }));
  return JSON.stringify({ cells, metadata: { kernelspec: { language: "python" } } }, undefined, 1);
}

test.each([
  ["a.json", '{\n"a": 1,\n}', 3],
  ["package.json", "// why\n{}", 1],
  ["templates/index.json", "/* why */\n{}", "unknown"],
  ["a.json", '// why\n{\n"a": [1}', 3],
  ["opencode.json", '{"a": 1,}', "clean"],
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
  ["a.mjs", "function a() {\n", 1],
  ["a.js", 'import a from "a";\nexport const b = () => <p>{a}</p>;', "clean"],
  ["a.jsx", "const b = (\n  <p>\n  </b>\n);", 3],
  ["a.js", "let a = ;\nconst b = <p />;", 1],
  ["a.js", "let a = < 3;", 1],
  ["a.js", "let a;\nlet a;", 2],
  ["a.js", "export @sealed class A {}\nusing file = open();", "clean"],
  ["a.js", "// @flow\nlet a: number = 1;", "clean"],
  ["a.js", 'import type { A } from "a";', "unknown"],
  ["a.js", "let a: number = 1;\nlet b = (;", 2],
  ["a.ts", "const a = <T>b satisfies C;\nclass A { constructor(@Inject() private b: B) {} }", "clean"],
  ["a.ts", 'import type { A } from "a";\nconst A = 1;\nexport { Ambient };', "clean"],
  ["a.ts", "interface A {\n  b: string;\n\nconst c = 1;", 4],
  ["a.ts", "module A.B { export const c = 1 }", "clean"],
  ["a.d.ts", "declare module A {}\nlet b = (;", 2],
  ["a.ts", 'import a from "a" assert { type: "json" };\nexport * from "b" assert{ type: "json" };', "clean"],
  ["a.mjs", 'import a from "a" assert { type: "json" };\nlet b = (;', 2],
  ["a.jsx", "const a = <p>b -> c } {d, e}</p>;", "clean"],
  ["a.jsx", "const a = <p>b -> c</p>;\nlet d = (;", 2],
  ["a.d.ts", "export const a: number;\nexport function b(): void;", "clean"],
  ["a.tsx", "const a = <T,>(b: T) => <p>{b}</p>;", "clean"],
  ["a.tsx", "\nconst a = <p>{b</p>;", 2],
  ["a.tsx", "const a = <p>\nb}</p>;", 2],
  ["a.tsx", 'const a = <p title="}>">&gt; {"}"}</p>;', "clean"],
  ["a.yaml", "a: !Ref b\nc: !Sub [d]\n---\ne: [\n  f\n]\n", "clean"],
  ["a.yml", "a:\n  b: 1\n c: 2\n", 3],
  ["a.yml", "a: {{ b }}/c\n", 1],
  ["a.yaml", "a:\n{{- if .Values.b }}\n  c: d\n{{- end }}\n", "unknown"],
  ["a.toml", "a = 9223372036854775807\n[b]\n", "clean"],
  ["a.toml", "[a]\nb = 1\n[a]\n", 3],
  ["a.ipynb", notebook(["%pip install a\n", "!ls"], ["await a()"], ["  b = 1\n", "  c = 2"]), "clean"],
  ["a.ipynb", notebook(["a = 1\n", "b = )"]), 7],
  ["a.ipynb", '{\n"cells": [,]}', 2],
  ["a.py", 'type A = int\nf"{d["a"]}"\nt"{b}"\n', "clean"],
  ["a.py", "if a:\n    b\n  c\n", 3],
  ["a.py", "import {{ cookiecutter.name }}\n", "unknown"],
  ["a.ts", "(".repeat(100_000), "unknown"],
  ["a.lua", "local a <const> = 1 // 2\ngoto done\n::done::", "clean"],
  ["a.lua", "return 1LL", "clean"],
  ["a.lua", "local goto = '\\.'", "clean"],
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
  const property = fc.property(damaged, async (text) => {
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

test("a file that cannot be judged is called neither clean nor broken, and passes the gate with a note", async () => {
  const options = { cwd: workspace(), check: true, syntaxGate: true };
  const outcome = await applyPatch(envelope(add("a.py", "{% if a %}")), options);
  expect(outcome).toMatchObject({ status: "applied", diagnostics: { status: "unavailable", errorCount: 0 } });
  expect(formatOutcome(outcome)).not.toContain("no errors");
  expect(formatOutcome(outcome)).toContain("note: the syntax gate could not judge: a.py (it seems to be a template)");
});

test("the built command parses every language with no program on the PATH", () => {
  const names = ["json", "js", "ts", "ipynb", "py", "yaml", "toml", "lua"].map((extension) => `a.${extension}`);
  const patch = envelope(...names.map((name) => add(name, '"a')));
  const { stdout } = cli(workspace(), ["--check", "--json"], patch, { env: { ...process.env, PATH: "" } });
  expect(JSON.parse(stdout).diagnostics).toMatchObject({ status: "ok", errorCount: names.length });
});

test("Python is still parsed after files that overflow the parser's stack", async () => {
  for (let round = 0; round < 20; round++) expect(await verdict("a.py", "(".repeat(100_000))).not.toBe("clean");
  expect([await verdict("a.py", "a = 1"), await verdict("a.py", "a = )")]).toEqual(["clean", 1]);
});

test("hundreds of modules are checked in time", async () => {
  const sections = Array.from({ length: 600 }, (_, n) => add(`${n}.js`, n === 7 ? "export (" : "export {};"));
  expect(places(await applyPatch(envelope(...sections), { cwd: workspace(), check: true }))).toEqual(["7.js:1*"]);
});
