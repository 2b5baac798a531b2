import * as fc from "fast-check";
import { applyPatch, createSession, fromUnifiedDiff, MemoryFileSystem } from "patchgate";
import { describe, expect, test } from "vitest";
import { property } from "../support/fuzz.js";
import { add, envelope, remove, update } from "../support/workspace.js";

const numbered = (count, ending = "\n") =>
  Array.from({ length: count }, (_, n) => `const v${n} = 1;${ending}`).join("");

/** Each makes an edit of line `at` of `lines`. Some repeat or join lines, so that later ones are ambiguous. */
const EDITS = [
  (lines, at, n) => ({ kind: "str_replace", oldText: lines[at], newText: `new${n}();` }),
  (lines, at, n) => ({ kind: "str_replace", oldText: lines[at], newText: `${lines[n % lines.length]}\nmore${n}` }),
  (lines, at) => ({ kind: "str_replace", oldText: `${lines[at]}\n`, newText: "joined " }),
  (lines, at, n) => ({ kind: "str_replace", oldText: lines[at].slice(3, 10), newText: `x${n}`, replaceAll: true }),
  (_, at, n) => ({ kind: "insert", line: at + 1, content: `inserted${n}\n`.repeat(1 + (n % 300)) }),
  (lines, at, n) => ({ kind: "delete_lines", startLine: at + 1, endLine: Math.min(lines.length, at + 1 + (n % 150)) }),
  (_, __, n) => ({ kind: "append", content: `appended${n}\n` }),
];
const SECTIONS = [
  (lines, at, n) => update("f", lines[at], `new${n}();`),
  (lines, at, n) => update("f", lines[at], lines[n % lines.length]),
  (lines, at, n) => update("f", `  ${lines[at]}`, `  loose${n}`),
  (lines, at, n) => `*** Update File: f\n@@\n ${lines[at]}\n+after${n}\n`,
  (lines, at, n) => `*** Update File: f\n@@ ${lines[Math.max(0, at - (n % 90))]}\n-${lines[at]}\n+under${n}\n`,
  (lines, at, n) => update("f", `${lines[at]} `, `trailing${n}`),
  (_, __, n) => `*** Update File: f\n@@\n+last${n}\n${n % 2 ? "*** End of File\n" : ""}`,
  (lines, at, n) => `*** Update File: f\n@@\n-${lines[at >> 3]}\n+top${n}\n@@\n-${lines[at]} \n+far${n}\n`,
];
/** Edits within a line of any length. Some split it, join it to the next, or bring what looks like debris. */
const IN_LINE = ["", "x", "a\nb", "\n", '"\\n"', "\n// ... rest of the code unchanged\n", "v7 = 1;"].map(
  (piece) => (lines, at, n) => {
    const start = (n * 7) % (lines[at].length + 1);
    const oldText = `${lines[at]}\n`.slice(start, start + 14 + (n % 30));
    return { kind: "str_replace", path: "f", oldText, newText: `${piece}w${n}`, replaceAll: n % 9 === 0 };
  },
);
IN_LINE.push((_, __, n) => ({ kind: "append", path: "f", content: n % 5 ? `end${n}` : `end${n}\n` }));
const longLines = (ending) => `${numbered(3000, "")}\n${numbered(500, "").replaceAll("v", "u")}${ending}`;
const steps = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(9999)), { minLength: 60, maxLength: 120 });

/** Functions of 3 to 300 lines, whose bodies repeat one another. Every fortieth has the name of an earlier one. */
const functions = (count, ending) =>
  Array.from({ length: count }, (_, n) => {
    const body = Array.from({ length: n % 25 === 0 ? 300 : 1 + (n % 4) }, (_, at) => `  step(${at % 200});`);
    return [`function f${n % 40 === 39 ? n - 30 : n}() {`, ...body, "}", ""].join(ending);
  }).join("");
const anchorAbove = (lines, at) => lines.slice(0, at + 1).findLast((line) => line.startsWith("function"));
const ANCHORED = [
  (lines, at, n) => `*** Update File: f\n@@ ${anchorAbove(lines, at)}\n-${lines[at]}\n+  new${n}();\n`,
  (lines, at, n) => `*** Update File: f\n@@ ${anchorAbove(lines, at)}\n   step(0);\n+  new${n % 3}();\n`,
  (lines, at, n) => `*** Update File: f\n@@ ${anchorAbove(lines, at)}\n-  step(${n % 6});\n+  step(1);\n\n`,
];

const landingsOf = (operations = []) =>
  operations.flatMap(({ chunks }) => chunks.map(({ line, tolerance }) => [line, tolerance]));

describe.each([
  [
    "edits",
    EDITS.map((make) => (...args) => ({ path: "f", ...make(...args) })),
    (edits) => edits,
    (ending) => numbered(2000, ending),
  ],
  ["sections", SECTIONS, (sections) => envelope(...sections), (ending) => numbered(6000, ending)],
  ["edits in long lines", IN_LINE, (edits) => edits, longLines],
  ["anchored sections", ANCHORED, (sections) => envelope(...sections), (ending) => functions(300, ending)],
])("many %s on one file", (_, makers, inputOf, textOf) => {
  property(
    "are applied or refused as they would be one at a time",
    [steps, fc.constantFrom("\n", "\r\n")],
    async (steps, ending) => {
      const files = { "/f": textOf(ending) };
      const single = new MemoryFileSystem(files);
      const [accepted, landed] = [[], []];
      for (const [choice, place, n] of steps) {
        const lines = single
          .snapshot()
          ["/f"].replace(/\r?\n$/, "")
          .split(/\r?\n/);
        const step = makers[choice % makers.length](lines, place % lines.length, n);
        const { problems, operations } = await applyPatch(inputOf([step]), { fs: single });
        landed.push(...landingsOf(operations));
        if (problems.length === 0) accepted.push(step);
        // A replay is slow, and the first few changes all read the whole file anyway.
        else if (accepted.length > 32 && n % 3 === 0) {
          const late = await applyPatch(inputOf([...accepted, step]), { fs: new MemoryFileSystem(files) });
          expect(late.problems.map(({ code }) => code)).toEqual(problems.map(({ code }) => code));
        }
      }
      const together = new MemoryFileSystem(files);
      const { problems, operations } = await applyPatch(inputOf(accepted), { fs: together });
      expect(problems).toEqual([]);
      expect(landingsOf(operations)).toEqual(landed);
      expect(together.snapshot()).toEqual(single.snapshot());
    },
    0.01,
  );
});

test("a late section reports its line in the whole file", async () => {
  const sections = Array.from({ length: 100 }, (_, n) => update("f", `const v${n * 20} = 1;`, "a\n+b"));
  const { operations } = await applyPatch(envelope(...sections), {
    fs: new MemoryFileSystem({ "/f": numbered(2000) }),
  });
  expect(operations.map(({ chunks }) => chunks[0].line)).toEqual(sections.map((_, n) => n * 21 + 1));
});

describe("a diff shows only what changed, in a file without a unique line", () => {
  const object = (n) => `{\n  "kind": "flag",\n  "enabled": ${n % 7 !== 0}\n},\n`;
  const text = Array.from({ length: 1000 }, (_, n) => object(n)).join("");
  const changedLines = (diff) => diff.match(/^[-+](?![-+])/gm).length;

  test("after one edit with many matches", async () => {
    const edit = { kind: "str_replace", path: "f", oldText: "false", newText: 'true,\n  "was": 0', replaceAll: true };
    const { files } = await applyPatch([edit], { fs: new MemoryFileSystem({ "/f": text }), dryRun: true });
    expect(files).toMatchObject([{ added: 286, removed: 143 }]);
  });

  test.each([
    ["UTF-16", [{ kind: "str_replace", path: "f", oldText: "false", newText: "0,\n  1", replaceAll: true }], "utf16le"],
    ["a rewrite", [{ kind: "overwrite", path: "f", content: text.replaceAll("false", "0,\n  1") }], "utf8"],
  ])("where the offsets are not known, as in %s", async (_, edits, encoding) => {
    const fs = new MemoryFileSystem({ "/f": Buffer.from(encoding === "utf8" ? text : `\uFEFF${text}`, encoding) });
    expect((await applyPatch(edits, { fs, dryRun: true })).files).toMatchObject([{ added: 286, removed: 143 }]);
  });

  test("after many patches of a session, and another writer's edit between two", async () => {
    const fs = new MemoryFileSystem({ "/f": text });
    const session = createSession({ fs });
    for (let n = 0; n < 300; n++) {
      if (n === 150) await applyPatch([{ kind: "append", path: "f", content: "theirs\n" }], { fs });
      await session.apply([{ kind: "insert", path: "f", line: 2 + n * 13, content: "}," }]);
    }
    expect(changedLines(await session.diff())).toBe(301);
  });
});

test("a preview counts the end of a huge removal, and shows what is added", async () => {
  const fs = new MemoryFileSystem({ "/f": "123456789\n".repeat(600_000) });
  const { diff, files } = await applyPatch(envelope(add("f", "x")), { fs });
  expect(files).toMatchObject([{ added: 1, removed: 600_000 }]);
  expect(diff.slice(-60)).toContain("\n\\ and 180570 more removed lines\n+x\n");
});

test("a delete too large to keep does not block a session's earlier undos", async () => {
  const fs = new MemoryFileSystem({ "/big": "0123456789" });
  const session = createSession({ fs, policy: { limits: { fileBytes: 5 } } });
  await session.apply(envelope(add("a", "1")));
  expect((await session.apply(envelope(remove("big")))).notes).toMatchObject([{ code: "no-history" }]);
  expect((await session.undo()).problems).toMatchObject([{ code: "nothing-to-undo" }]);
  expect((await session.undo()).status).toBe("applied");
  expect(fs.snapshot()).toEqual({});
});

test("a late insertion is refused for a NUL that lies far from it", async () => {
  const sections = Array.from({ length: 40 }, (_, n) => update("f", `const v${n} = 1;`, "a"));
  const patch = envelope(...sections, "*** Update File: f\n@@ const v900 = 1;\n+b\n@@\n-const v901 = 1;\n+c\n");
  const { problems } = await applyPatch(patch, { fs: new MemoryFileSystem({ "/f": `${numbered(9000)}\0\n` }) });
  expect(problems).toMatchObject([{ code: "encoding" }]);
});

test("a late edit that brings debris into a long line is refused", async () => {
  const edit = (n, newText) => ({ kind: "str_replace", path: "f.js", oldText: `const v${n} = 1;`, newText });
  const edits = [...Array(40).keys()].map((n) => edit(n, "a;")).concat(edit(29_000, "\n// ... rest of the code\n"));
  const { problems } = await applyPatch(edits, { fs: new MemoryFileSystem({ "/f.js": numbered(30_000, "") }) });
  expect(problems).toMatchObject([{ code: "debris" }]);
});

test("a diff may hold a chain of 15,000 renames", async () => {
  const rename = (n) =>
    `diff --git a/f${n} b/f${n + 1}\nsimilarity index 100%\nrename from f${n}\nrename to f${n + 1}\n`;
  const diff = Array.from({ length: 15_000 }, (_, n) => rename(n)).join("");
  const { value } = await fromUnifiedDiff(diff, { fs: new MemoryFileSystem({}) });
  expect([value.operations[0].path, value.operations.at(-1).path]).toEqual(["f14999", "f0"]);
});
