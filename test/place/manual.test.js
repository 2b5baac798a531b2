import fs from "node:fs";
import { join } from "node:path";
import { applyPatch, formatOutcome } from "patchgate";
import { expect, test } from "vitest";
import { CWD, filesIn, memoryWorkspace } from "../support/fuzz.js";
import { envelope, PROJECT } from "../support/workspace.js";

const page = fs.readFileSync(join(PROJECT, "docs/placement.md"), "utf8");

const examples = [...page.matchAll(/^#+ (.*)\n(?:(?!#).*\n)*?```example\n.*\n([^`]*)```/gm)].map(([, rule, table]) => {
  const rows = table.split("\n").map((row) => row.split(/ │ ?/));
  const column = (at) => rows.map((cells) => cells[at]?.trimEnd()).filter(Boolean);
  return [rule, ...[0, 1, 2].map((at) => `${column(at).join("\n")}\n`)];
});

async function send(file, chunks) {
  const options = memoryWorkspace({ f: file });
  const outcome = await applyPatch(envelope("*** Update File: f\n", chunks), options);
  return { outcome, text: filesIn(options.fs, CWD).f };
}

test.each(examples)("the manual's example: %s", async (_, file, chunks, result) => {
  const { outcome, text } = await send(file, chunks);
  expect(outcome.status === "applied" ? text : `error[${outcome.problems[0].code}]\n`).toBe(result);
});

test("every example is read, and the hint is shown as it is printed", async () => {
  expect(examples).toHaveLength(page.split("```example").length - 1);
  const { outcome } = await send("def load():\n    log()\ndef save():\n    log()\n", "@@\n-    log()\n+    warn()\n");
  expect(page).toContain(formatOutcome(outcome));
});
