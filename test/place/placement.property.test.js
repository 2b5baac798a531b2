import * as fc from "fast-check";
import { applyPatch, formatOutcome } from "patchgate";
import { expect } from "vitest";
import { CWD, filesIn, memoryWorkspace, property } from "../support/fuzz.js";
import { envelope } from "../support/workspace.js";

// Few distinct statements, so that most chunks have twins, within a function and across them.
const statement = fc.constantFrom("load(user)", "check(user)", "total += price", "return total", "");
const style = fc.constantFrom(
  { head: (name) => `def ${name}():`, indent: "    ", tail: [""] },
  { head: (name) => `function ${name}() {`, indent: "\t", tail: ["}", ""] },
  { head: (name) => `## ${name}`, indent: "", tail: [] },
);
const NAMES = ["save", "save_all", "open", "close"];
const functions = fc.array(fc.tuple(fc.constantFrom(...NAMES), fc.array(statement, { minLength: 1, maxLength: 6 })), {
  minLength: 1,
  maxLength: 5,
});

/** A file, and a chunk that replaces one of its statements or adds a line after it. */
const edits = fc
  .record({ style, functions, pick: fc.nat(), above: fc.nat(2), below: fc.nat(2), inserts: fc.boolean() })
  .map(({ style, functions, pick, above, below, inserts }) => {
    const rows = functions.flatMap(([name, body]) => [
      { text: style.head(name) },
      ...body.map((text) => (text ? { text: style.indent + text, head: style.head(name) } : { text })),
      ...style.tail.map((text) => ({ text })),
    ]);
    const statements = [...rows.keys()].filter((line) => rows[line].head);
    const at = statements[pick % statements.length];
    if (at === undefined) return undefined;
    const lines = rows.map(({ text }) => text);
    const start = Math.max(0, at - above);
    const context = (from, to) => lines.slice(from, to).map((text) => ` ${text}\n`);
    const added = `${style.indent}audit(order)`;
    const body = [...context(start, at), `${inserts ? " " : "-"}${lines[at]}\n`, `+${added}\n`];
    return {
      text: `${lines.join("\n")}\n`,
      body: [...body, ...context(at + 1, at + 1 + below)].join(""),
      start,
      anchor: rows[at].head,
      /** The file once the chunk has been applied from this line on. */
      resultAt: (line) =>
        `${lines.toSpliced(line + at - start + Number(inserts), Number(!inserts), added).join("\n")}\n`,
    };
  })
  .filter(Boolean);

async function send(text, header, body, strict = false) {
  const options = { ...memoryWorkspace({ f: text }), strict };
  const outcome = await applyPatch(envelope(`*** Update File: f\n${header}\n`, body), options);
  return { ...outcome, said: formatOutcome(outcome), text: filesIn(options.fs, CWD).f };
}

property(
  "after a refusal as ambiguous, a retry with an offered line applies at that place",
  [edits, fc.boolean(), fc.boolean()],
  async ({ text, body, anchor, resultAt }, anchored, strict) => {
    const first = await send(text, anchored ? `@@ ${anchor}` : "@@", body, strict);
    fc.pre(first.problems[0]?.code === "chunk-ambiguous");
    const offers = [...first.said.matchAll(/for line (\d+).* \| (@@.*)/g)];
    expect(offers.length, first.said).toBe(first.problems[0].evidence.length);
    expect(offers.length).toBeGreaterThan(1);
    for (const [, line, header] of offers) {
      const retry = await send(text, header, body, strict);
      expect(retry.text, first.said + retry.said).toBe(resultAt(line - 1));
    }
  },
  0.5,
);

property("a true anchor never makes a result worse", [edits], async ({ text, body, start, anchor, resultAt }) => {
  const [bare, anchored] = [await send(text, "@@", body), await send(text, `@@ ${anchor}`, body)];
  for (const { status, text: after } of [bare, anchored])
    expect(after).toBe(status === "applied" ? resultAt(start) : text);
  if (bare.status === "applied") expect(anchored.status, anchored.said).toBe("applied");
});

property("a patch that is sent twice is not applied twice", [edits], async ({ text, body, start, resultAt }) => {
  const first = await send(text, "@@", body);
  fc.pre(first.status === "applied");
  const second = await send(resultAt(start), "@@", body);
  expect(second.text, second.said).toBe(first.text);
});
