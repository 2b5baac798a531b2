import fs from "node:fs";
import { join } from "node:path";
import { Agent, applyPatchTool, Runner, RunState, setTracingDisabled, tool } from "@openai/agents-core";
import { assistantMessage, ScriptedModel } from "@openai/agents-core/testing";
import { createSession } from "patchgate";
import { patchEditor, patchFunction } from "patchgate/openai";
import { describe, expect, test } from "vitest";
import { EDIT, FILES, operationOf, patchOf, SECRET_EDIT, testAgentScenarios } from "../support/agent-scenarios.js";
import { treeOf, workspace } from "../support/workspace.js";

setTracingDisabled(true);
const runner = new Runner({ tracingDisabled: true });

const fileCall = (operation) => ({ type: "apply_patch_call", operation });
const editCall = (edit) => fileCall(operationOf(edit));
const functionCall = (input) => ({ type: "function_call", name: "apply_patch", arguments: JSON.stringify(input) });

/** An agent whose model makes one call a turn. */
function agentWith(patchTool, calls) {
  const turns = calls.map((call, index) => [{ ...call, callId: `call-${index}`, status: "completed" }]);
  const model = new ScriptedModel([...turns, [assistantMessage("done")]]);
  return new Agent({ name: "editor", model, tools: [patchTool] });
}

const outputsSeenBy = ({ model }) => model.lastCall.request.input.filter((item) => "output" in item);
const repliesSeenBy = (agent) => outputsSeenBy(agent).map(({ output }) => output.text ?? output);

/** Saves and restores the run at each pause, as a server would. */
async function runWithPauses(agent, answer) {
  let result = await runner.run(agent, "edit");
  while (result.interruptions.length > 0) {
    const state = await RunState.fromString(agent, result.state.toString());
    for (const item of state.getInterruptions()) {
      if (answer(item)) state.approve(item);
      else state.reject(item);
    }
    result = await runner.run(agent, state);
  }
  return repliesSeenBy(agent);
}

describe("the editor, pausing the run", () => {
  testAgentScenarios((cwd, edits, person) => {
    const patches = patchEditor({ cwd });
    const agent = agentWith(applyPatchTool(patches), edits.map(editCall));
    return runWithPauses(agent, (item) => person(patches.question(item).text));
  });
});

describe("the editor, with onApproval", () => {
  testAgentScenarios(async (cwd, edits, person) => {
    const patches = patchEditor({ cwd });
    const onApproval = async (_context, item) => ({ approve: person(patches.question(item).text) });
    const agent = agentWith(applyPatchTool({ ...patches, onApproval }), edits.map(editCall));
    await runner.run(agent, "edit");
    return repliesSeenBy(agent);
  });
});

describe("the function tool", () => {
  testAgentScenarios((cwd, edits, person) => {
    const patches = patchFunction({ cwd });
    const calls = edits.map((edit) => functionCall({ patch: patchOf(edit) }));
    return runWithPauses(agentWith(tool(patches), calls), (item) => person(patches.question(item).text));
  });
});

test("it creates, moves and deletes in a session of yours, and marks a failure", async () => {
  const cwd = workspace({ old: "x\n", gone: "y\n" });
  const session = createSession({ cwd });
  const operations = [
    { type: "create_file", path: "new", diff: "+z" },
    { type: "update_file", path: "old", diff: "", moveTo: "moved" },
    { type: "delete_file", path: "gone" },
    { type: "delete_file", path: "gone" },
  ];
  const agent = agentWith(applyPatchTool(patchEditor(session)), operations.map(fileCall));
  await runner.run(agent, "edit");
  expect(outputsSeenBy(agent).map(({ status }) => status)).toEqual(["completed", "completed", "completed", "failed"]);
  await session.undo();
  expect(treeOf(cwd)).toEqual({ new: "z\n", moved: "x\n", gone: "y\n" });
});

test.each([
  ["is left out", ({ editor }) => ({ editor })],
  ["is overruled", (it) => ({ ...it, needsApproval: async (...call) => (await it.needsApproval(...call)) && false })],
])("nothing is approved when needsApproval %s", async (_name, wire) => {
  const cwd = workspace(FILES);
  const agent = agentWith(applyPatchTool(wire(patchEditor({ cwd }))), [editCall(SECRET_EDIT)]);
  await runner.run(agent, "edit");
  expect(repliesSeenBy(agent)).toEqual([expect.stringContaining("error[needs-approval]")]);
  expect(treeOf(cwd)).toEqual(FILES);
});

test("alwaysApprove does not cover a plan that nobody saw", async () => {
  const cwd = workspace(FILES);
  const calls = [SECRET_EDIT, [".env", "KEY=new", "KEY=unseen"]].map(editCall);
  const agent = agentWith(applyPatchTool(patchEditor({ cwd })), calls);
  const { state, interruptions } = await runner.run(agent, "edit");
  state.approve(interruptions[0], { alwaysApprove: true });
  await runner.run(agent, state);
  expect(repliesSeenBy(agent)[1]).toContain("error[needs-approval]");
  expect(treeOf(cwd)[".env"]).toContain("KEY=new");
});

test("resuming without an answer does not swap the plan that was shown", async () => {
  const cwd = workspace(FILES);
  const agent = agentWith(applyPatchTool(patchEditor({ cwd })), [editCall(SECRET_EDIT)]);
  const first = await runner.run(agent, "edit");
  fs.appendFileSync(join(cwd, ".env"), "MORE=1\n");
  const { state, interruptions } = await runner.run(agent, first.state);
  state.approve(interruptions[0]);
  await runner.run(agent, state);
  expect(repliesSeenBy(agent)).toEqual([expect.stringContaining("error[plan-changed]")]);
});

test("an approver is asked in place, and the run does not pause", async () => {
  const cwd = workspace(FILES);
  const agent = agentWith(applyPatchTool(patchEditor({ cwd, approver: () => true })), [editCall(SECRET_EDIT)]);
  expect((await runner.run(agent, "edit")).finalOutput).toBe("done");
  expect(treeOf(cwd)[".env"]).toContain("KEY=new");
});

test("needsApproval writes nothing, even if the call stops needing approval meanwhile", async () => {
  const cwd = workspace({ ...FILES });
  const grant = { path: join(cwd, ".env"), permission: "modify" };
  const listed = [[], [grant]];
  const patches = patchEditor({ cwd, grants: { list: () => listed.shift(), add() {} } });
  expect(await patches.needsApproval(undefined, operationOf(SECRET_EDIT), "first")).toBe(true);
  expect(await patches.needsApproval(undefined, operationOf(SECRET_EDIT), "second")).toBe(false);
  expect(treeOf(cwd)).toEqual(FILES);
});

test("the function tool takes no options from the model", async () => {
  const cwd = workspace(FILES);
  const inputs = [
    { patch: patchOf(SECRET_EDIT), yes: true },
    { patch: patchOf(EDIT), dryRun: true },
  ];
  const agent = agentWith(tool(patchFunction({ cwd })), inputs.map(functionCall));
  await runner.run(agent, "edit");
  expect(repliesSeenBy(agent)).toEqual(Array(2).fill(expect.stringContaining("one key")));
  expect(treeOf(cwd)).toEqual(FILES);
});
