import { applyPatch, buildPatch, createPatch, formatOutcome, printPatch } from "patchgate";
import { describe, expect, test } from "vitest";
import { CWD, filesIn, memoryWorkspace } from "../support/fuzz.js";
import { envelope, remove } from "../support/workspace.js";

const prefixed = (prefix, text) => text.replace(/^(?=[\s\S])/gm, prefix);

/** Each gives the tree, the sections, and the tree that writing them literally leaves. */
const added = (path, text) => [{}, `*** Add File: ${path}\n${prefixed("+", text)}`, { [path]: text }];
const rewritten = (path, old, text) => [{ [path]: old }, remove(path) + added(path, text)[1], { [path]: text }];
const changed = (path, old, text, above = "first line\n") => [
  { [path]: above + old },
  `*** Update File: ${path}\n@@\n${prefixed(" ", above)}${prefixed("-", old)}${prefixed("+", text)}`,
  { [path]: above + text },
];

const BODY = "  const net = sum(cart);\n  const tax = net * RATE;\n  return net + tax;\n";
const SETTINGS = "name: kiln\nport: 7000\nworkers: 2\n";
const numbered = (format) =>
  ["name: kiln", "port: 7000", "workers: 6"].map((it, at) => `${format(at + 1)}${it}\n`).join("");

const DEBRIS = {
  placeholder: [
    ...[
      "// ... existing code ...",
      "/* … rest of the function … */",
      "# ...existing code...",
      "// rest of the implementation remains the same",
      "// (unchanged)",
      "// Existing logic here",
      "{/* ... other props ... */}",
      "<!-- rest of file unchanged -->",
      "-- previous code omitted for brevity",
      "// ... (same as before)",
      "// ... keep existing code (imports and state)",
      "// ...",
      "...",
      "... rest of code ...",
      "// [existing code]",
      "// existing code...",
      "// previous implementation here",
      "# --- existing code ---",
      "// ... 原有代码 ...",
      "pass  # rest unchanged",
    ].map((line) => changed("a.js", BODY, `  ${line}\n`)),
    changed("a.js", BODY, "  if (!cart) return 0; // ... rest of the function unchanged\n"),
    changed("a.js", "", "// ... existing code ...\nrun();\n"),
    added("a.py", "import os\n# ... rest of the code remains unchanged ...\n"),
    rewritten("a.md", "# A\none\ntwo\nthree\n", "# B\n[... rest of the document unchanged ...]\n"),
    rewritten("a.go", `package a\nfunc A() {\n${BODY}}\n`, "package b\n// Other functions remain unchanged\n"),
  ],
  truncation: [
    ...[
      "  return rows.fil...[truncated]",
      '  throw new Error("no su... [truncated]',
      "[... 120 lines omitted ...]",
      "<response clipped>",
      "... (output truncated)",
      "// [truncated]",
      "… [truncated 2048 chars]",
      "... (37 more lines)",
      "[Output truncated: 200 lines]",
      "...<truncated>",
      "load(ro[truncated]",
      "[Showing lines 1-2000 of 3200. Use offset=2001 to continue.]",
    ].map((line) => added("a.js", `run();\n${line}\n`)),
    added("a.js", "const a = lo…512 tokens truncated…ad();\nrun();\n"),
    added("a.md", "# Notes\nThe tide rises at...[truncated]\n"),
    changed("a.js", BODY, "  start();\n[... truncated ...]\n  end();\n"),
  ],
  mask: [
    ...["***REDACTED***", "[REDACTED]", "<redacted>", "********", "***", "lil****41", "••••••", "[MASKED]"].map(
      (mask) => rewritten("a.ini", "password = lilac-41\nn = 2\n", `password = ${mask}\nn = 5\n`),
    ),
    rewritten("a.json", '{\n  "apiKey": "k-41"\n}\n', '{\n  "apiKey": "[REDACTED]",\n  "n": 1\n}\n'),
    rewritten("a.yml", "db: postgres://ann:otter@db/x\n", "db: postgres://ann:***@db/y\n"),
    rewritten("a.json", '{"n":1,"token":"k-41"}\n', '{"n":2,"token":"__REDACTED__"}\n'),
    rewritten("a.yml", "key: sk-lilac41\n", "key: sk-li...41\n"),
    rewritten("a.yml", "token: 'k-41'\n", "token: REDACTED\n"),
    rewritten("a.py", 'login("ann", "otter")\n', 'login("ann", "***REDACTED***")\nrun()\n'),
    changed("a.ini", "password = lilac-41\n", "password = ***REDACTED***\n"),
  ],
  "line numbers": [
    ...[
      (n) => `     ${n}\t`,
      (n) => `     ${n}→`,
      (n) => `${n}: `,
      (n) => `${n} | `,
      (n) => `L${n}: `,
      (n) => `${n}:a3|`,
    ].map((format) => rewritten("a.yaml", SETTINGS, numbered(format))),
    added(
      "a.txt",
      numbered((n) => `0000${n}| `),
    ),
    added("a.py", "1: import os\n2: \n3: print(os.name)\n"),
    added("a.py", "1\timport os\n2\t\n3\tprint(os.name)\n"),
    rewritten(
      "a.yaml",
      SETTINGS,
      numbered((n) => `   ${n}  `),
    ),
    changed("a.py", "a = 1\nb = 2\n", "  12: a = 1\n  13: b = 3\n"),
    changed("a.yaml", "workers: 2\n", "     2|workers: 6\n"),
    changed("a.js", "", "12 | start();\n13 | run();\n14 | stop();\n"),
  ],
  "closing tag": [
    added("a.py", "run()\n</content>\n</invoke>\n"),
    added("a.py", "run()\n</file>\n"),
    added("a.md", "Done.</parameter>\n"),
    added("a.html", "<p>Hi</p>\n</write_to_file>\n\n"),
    added("a.js", "run();\n</tool_call>\n"),
    added("a.js", "run();<|tool_call_end|>\n"),
    changed("a.js", "a();\n", "b();\n</parameter>\n</function>\n"),
  ],
  fence: [
    added("Dockerfile", "```dockerfile\nFROM scratch\n```\n"),
    added(".gitignore", "\n```\ndist\n```\n\n"),
    added("requirements.txt", "```text\nflask\n```\n"),
    added("a.json", "~~~json\n{}\n~~~\n"),
    added("a.py", "run()\n```\n"),
    changed("a.js", "a();\n", "```js\nb();\n```\n"),
  ],
  marker: [
    added("a.txt", "one\n*** End Patch\n"),
    added("a.md", "one\n*** Add File: b.md\ntwo\n"),
    changed("a.js", "a();\n", "b();\n*** End of File\n"),
    changed("a.js", "a();\n", "b();\n@@\nc();\n"),
  ],
  "an item of its list": [
    [
      { "a.md": "# Shop\n+ tea\n" },
      "*** Update File: a.md\n@@\n # Shop\n+ tea\n++ milk\n",
      { "a.md": "# Shop\n tea\n+ milk\n+ tea\n" },
    ],
    rewritten("a.md", "# Shop\n+ tea\n", "# Shop\n tea\n milk\n"),
  ],
  'a second "+"': [added("a.py", "+import os\n+\n+print(os.name)\n")],
  indentation: [
    added("Makefile", "all:\n\\techo done\n"),
    added("a.go", "func A() {\n\\tif b {\n\\t\\tc()\n\\t}\n}\n"),
    changed("rules", "", "\\tmake\n", "all:\n\techo\n"),
  ],
  "line breaks": [
    added("a.py", 'def f():\\n    return "a"\\n\n'),
    added("a.js", "import a from 'a';\\nimport b from 'b';\\nrun(a, b);\n"),
    added("a.json", '{\\n  \\"a\\": 1\\n}\n'),
    changed("a.py", "x = 0\n", "x = 1\\ny = 2\n"),
    added(".gitignore", "dist\\nbuild\\n\n"),
    added("a.md", "# Title\\n\\nText.\n"),
    changed("a.js", "a();\n", "if (b) {\\n  c();\\n}\n"),
    changed("a.js", "a();\n", "b();\\nc();\n"),
  ],
};

const CONTENT = [
  changed("a.md", "+ tea\n", " tea\n"),
  changed("a.py", BODY, "    ...\n"),
  changed("a.js", BODY, "  ...rest,\n"),
  changed("a.js", BODY, "  [...existing]\n"),
  changed("a.js", BODY, "  // Existing users keep their old rate.\n  return old(cart);\n"),
  changed("a.js", BODY, "  // The rest of the work is done by the caller.\n  return 0;\n"),
  changed("a.js", "  // old\n", "  // ...\n"),
  changed("a.js", "", "  // unchanged\n"),
  changed("a.js", "a();\n", "  // ... existing code ...\nb();\n", "// ... existing code ...\n"),
  added("a.md", "```js\n// ... existing code ...\nrun();\n```\n"),
  added("a.py", 'PROMPT = """\n# ... existing code ...\n"""\n'),
  added("a.js", 'const mark = "...[truncated]";\n// Long output ends in [truncated] here.\n'),
  added("a.js", "const clip = (s) => s.slice(0, 80) + `... (truncated)`;\n"),
  added("a.md", "```\nrow 1\n... (37 more lines)\n```\n"),
  added("a.ini", "password = ***REDACTED***\n"),
  changed("a.js", 'const MASK = "***";\n', 'const MASK = "[REDACTED]";\n'),
  changed("a.js", "  password: user.password,\n", '  password: "[REDACTED]",\n'),
  changed("a.js", 'expect(log).toBe("otter");\n', 'expect(log).toBe("[REDACTED]");\n'),
  changed("a.md", "Key: this\n", "Key: ***this***\n"),
  rewritten("a.md", "apple\npear\n", "1. apple\n2. pear\n"),
  added("a.py", "kept = rows[truncated]\nlast = [truncated]\n"),
  added("footer.html", "</body>\n</html>\n"),
  changed("a.py", BODY, "...     print(abc)\n"),
  changed("a.py", BODY, "# The frames below it have\n# been left unchanged.\n"),
  rewritten("a.py", "return self.url\n", "return self.redacted\n"),
  added("a.tsv", "1\tapple\n2\tpear\n3\tplum\n"),
  added("a.psv", "1|apple\n2|pear\n3|plum\n"),
  added("a.yaml", "1: apple\n2: pear\n3: plum\n"),
  changed("a.py", "", '    1: "a",\n    2: "b",\n    3: "c",\n'),
  changed("a.py", '    "apple",\n    "pear",\n', '    1: "apple",\n    2: "pear",\n'),
  changed("a.rs", "", "    10|11 => a(),\n"),
  changed("a.rs", "", "    1 | 5 => a(),\n    2 | 6 => b(),\n    3 | 7 => c(),\n"),
  changed("a.txt", "", "     3\tplum\n", "     2\tpear\n"),
  added("a.xml", '<entry>\n<content type="text">\nHi\n</content>\n'),
  changed("a.xml", "", "</parameter>\n", "<parameter>\n"),
  added("a.js", 'const end = "</invoke>";\n'),
  added("a.md", "```sh\nmake\n```\n"),
  added("a.py", '"""\n```\nrun()\n```\n"""\n'),
  added("a.txt", "*** Begin Patch\n*** Add File: a\n+a\n*** End Patch\n"),
  added("a.md", "```\n*** Update File: a\n```\n"),
  added("a.tex", "\\title{A}\n\\newline\\noindent\n"),
  added("a.py", 'USAGE = """\n\\t-v  verbose\n"""\n'),
  added("a.js", "const lines = text.split(/;\\n  a/);\nconst b = 'a;\\n  b';\n"),
  added("a.sh", "cat <<EOF\n\\tone;\\n  two\nEOF\n"),
];

const run = async (tree, input) => {
  const options = memoryWorkspace(tree);
  const outcome = await applyPatch(input, options);
  return { outcome, said: formatOutcome(outcome), tree: filesIn(options.fs, CWD) };
};

describe.each(Object.entries(DEBRIS))("%s", (name, cases) => {
  test.each(cases)("is refused by name, unless it is meant as written: %j %j", async (before, sections, after) => {
    const { outcome, said, tree } = await run(before, envelope(sections));
    expect(outcome.problems, said).toMatchObject([{ code: "debris", message: expect.stringContaining(name) }]);
    expect(said).toContain("\\ As written");
    expect(tree).toEqual(before);
    expect((await run(before, envelope(sections, "\\ As written\n"))).tree).toEqual(after);
    expect((await run(before, createPatch(before, after))).tree).toEqual(after);
  });
});

test.each(CONTENT)("a lookalike is written: %j %j", async (before, sections, after) => {
  const { said, tree } = await run(before, envelope(sections));
  expect(tree, said).toEqual(after);
});

const PLACEHOLDER = "// ... existing code ...\n";

test.each([
  { kind: "create", path: "b.js", content: PLACEHOLDER },
  { kind: "append", path: "a.js", content: PLACEHOLDER },
  { kind: "insert", path: "a.js", line: 1, content: PLACEHOLDER },
  { kind: "replace_lines", path: "a.js", startLine: 1, endLine: 3, content: "// ...\n" },
  { kind: "str_replace", path: "a.js", oldText: BODY, newText: "  // unchanged\n" },
  { kind: "search_replace", path: "a.js", blocks: `<<<<<<< SEARCH\n${BODY}=======\n${PLACEHOLDER}>>>>>>> REPLACE\n` },
])("an edit of kind $kind is held to the same rules", async (edit) => {
  const before = { "a.js": BODY };
  expect((await run(before, [edit])).said).toMatch(/error\[debris\][\s\S]*"asWritten"/);
  const meant = [{ ...edit, asWritten: true }];
  const { outcome, tree } = await run(before, meant);
  expect(outcome.status).toBe("applied");
  const built = await buildPatch(meant, memoryWorkspace(before));
  expect((await run(before, printPatch(built.value))).tree).toEqual(tree);
});

test("a diff is held to the rules, unless its index line shows that git made it", async () => {
  const diff = (id) =>
    `diff --git a/a.js b/a.js\nindex ${id}..1234567 100644\n--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-a\n+${PLACEHOLDER}`;
  expect((await run({ "a.js": "a\n" }, diff("83db48f"))).said).toContain("error[debris]");
  expect((await run({ "a.js": "a\n" }, diff("7898192"))).tree).toEqual({ "a.js": PLACEHOLDER });
});

test("a refusal for a mask does not show the value", async () => {
  const [before, sections] = rewritten("a.ini", "password = lilac-41\n", "password = [REDACTED]\n");
  expect((await run(before, envelope(sections))).said).not.toContain("lilac");
});
