import fs from "node:fs";
import { join } from "node:path";
import { applyPatch, toUnifiedDiff } from "patchgate";
import { describe, expect, test } from "vitest";
import { add, envelope, move, treeOf, update, workspace } from "../support/workspace.js";

const SECRET = "A=1\nPIN=7391\nB=2\n";
const TREE = { ".env": SECRET, "other.env": "x\n", "../out": SECRET, plain: "1\n" };
const guess = (pin, path = ".env") => update(path, `PIN=${pin}`, "PIN=0");

describe.each([
  ["a chunk", (pin) => envelope(guess(pin))],
  ["an anchor", (pin) => envelope(`*** Update File: .env\n@@ PIN=${pin}\n+x\n`)],
  ["a chunk that changes nothing", (pin) => envelope(update(".env", `PIN=${pin}`, `PIN=${pin}`))],
  ["a chunk that is already applied", (pin) => envelope(`*** Update File: .env\n@@\n A=1\n-x\n+PIN=${pin}\n B=2\n`)],
  ["the whole content", (pin) => envelope(add(".env", "A=1", `PIN=${pin}`, "B=2"))],
  ["a chunk after a move", (pin) => envelope(move(".env", "moved"), guess(pin, "moved"))],
  ["a move onto another secret", (pin) => envelope(`${move(".env", "other.env")}@@\n-PIN=${pin}\n+x\n`)],
  ["a move into .git", (pin) => envelope(`${move(".env", ".git/x")}@@\n-PIN=${pin}\n+x\n`)],
  ["a chunk beside one that fails", (pin) => envelope(guess(pin), update("plain", "9", "x"))],
  ["a chunk beside a syntax error", (pin) => envelope(guess(pin), add("a.json", "["))],
  ["a chunk beside a file that the gate cannot judge", (pin) => envelope(guess(pin), add("a.py", "{% a %}"))],
  ["a file outside", (pin) => envelope(guess(pin, "../out"))],
  ["str_replace", (pin) => [{ kind: "str_replace", path: ".env", oldText: `PIN=${pin}`, newText: "x" }]],
])("a guess by %s", (_, patchOf) => {
  test.each([
    ["nobody to ask", {}],
    ["a dry run", { dryRun: true }],
    ["the gate on", { dryRun: true, syntaxGate: true }],
    ["approval off", { policy: { approval: "never" } }],
    ["a made-up approval", { approvedPlan: "0123" }],
    ["a person who says no", { approver: () => false }],
  ])("gets the same answer, right or wrong, with %s", async (_, options) => {
    const cwd = workspace(TREE);
    const answer = async (pin) => {
      const outcome = await applyPatch(patchOf(pin), { cwd, ...options });
      return JSON.stringify(outcome).replaceAll(outcome.planId ?? "no id", "ID");
    };
    expect(await answer(7391)).toBe(await answer(1111));
    expect(treeOf(cwd)).toEqual(TREE);
  });

  test("is not confirmed by conversion to a diff", async () => {
    const cwd = workspace(TREE);
    expect(await toUnifiedDiff(patchOf(7391), { cwd })).toEqual(await toUnifiedDiff(patchOf(1111), { cwd }));
  });
});

test("the person is told that a patch does not fit, and after a yes the model is too", async () => {
  const requests = [];
  const approver = (request) => requests.push(request) > 0;
  const outcome = await applyPatch(envelope(guess(1111)), { cwd: workspace(TREE), approver });
  expect(requests[0].findings[0].reason).toContain("nothing will be written");
  expect(outcome).toMatchObject({ status: "refused", problems: [{ code: "chunk-not-found" }] });
});

test("the id approves that patch alone, and only until the file changes", async () => {
  const cwd = workspace(TREE);
  const { planId: approvedPlan } = await applyPatch(envelope(guess(7391)), { cwd });
  const answer = async (section) => (await applyPatch(envelope(section), { cwd, approvedPlan, dryRun: true })).status;
  expect([await answer(guess(7391)), await answer(update(".env", "PIN=7391", "PIN=1"))]).toEqual([
    "previewed",
    "refused",
  ]);
  fs.appendFileSync(join(cwd, ".env"), "C=3\n");
  expect(await answer(guess(7391))).toBe("refused");
});

test("a standing grant counts as the person's answer", async () => {
  const cwd = fs.realpathSync(workspace(TREE));
  const grants = { list: () => [{ path: join(cwd, ".env"), permission: "modify" }], add() {} };
  const status = async (pin) => (await applyPatch(envelope(guess(pin)), { cwd, grants })).status;
  expect([await status(1111), await status(7391)]).toEqual(["refused", "applied"]);
});
