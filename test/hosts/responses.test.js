import OpenAI from "openai";
import { formatRequest } from "patchgate";
import { answerPatchCalls, builtInTool, customTool, functionTool } from "patchgate/openai";
import { describe, expect, test } from "vitest";
import { EDIT, FILES, operationOf, patchOf, SECRET_EDIT, testAgentScenarios } from "../support/agent-scenarios.js";
import { treeOf, workspace } from "../support/workspace.js";

const fileCall = (operation) => ({ type: "apply_patch_call", status: "completed", operation });
const customCall = (input) => ({ type: "custom_tool_call", name: "apply_patch", input });
const functionCall = (text) => ({ type: "function_call", name: "apply_patch", arguments: text });
const responseOf = (...calls) => ({
  object: "response",
  status: "completed",
  output: calls.map((call, index) => ({ ...call, call_id: `call-${index}` })),
});

describe.each([
  [builtInTool, (edit) => fileCall(operationOf(edit)), "apply_patch_call_output"],
  [customTool, (edit) => customCall(patchOf(edit)), "custom_tool_call_output"],
  [functionTool, (edit) => functionCall(JSON.stringify({ patch: patchOf(edit) })), "function_call_output"],
])("the $type tool, through the real client", (tool, callOf, outputType) => {
  testAgentScenarios(async (cwd, edits, person) => {
    const responses = [...edits.map((edit) => responseOf(callOf(edit))), responseOf()];
    let sent;
    const fetch = async (_url, { body }) => {
      sent = JSON.parse(body);
      return Response.json(responses.shift());
    };
    const client = new OpenAI({ apiKey: "offline", fetch });
    const approver = (request) => person(formatRequest(request, { colour: false, diffLines: "all" }));
    const input = [];
    while (responses.length > 0) {
      const response = await client.responses.create({ model: "scripted", tools: [tool], input });
      input.push(...response.output, ...(await answerPatchCalls(response, { cwd, approver })).outputs);
    }
    return sent.input.filter(({ type }) => type === outputType).map(({ output }) => output);
  });
});

const CREATE = fileCall({ type: "create_file", path: "new.txt", diff: "+new\n" });

test("the calls of one response are one transaction, and the report goes to the call at fault", async () => {
  const cwd = workspace(FILES);
  const { outputs } = await answerPatchCalls(responseOf(CREATE, fileCall(operationOf(["a.txt", "x", "y"]))), { cwd });
  expect(outputs).toMatchObject([
    { call_id: "call-0", status: "failed", output: expect.stringContaining("see call call-1") },
    { call_id: "call-1", status: "failed", output: expect.stringContaining("error[chunk-not-found]") },
  ]);
  expect(treeOf(cwd)).toEqual(FILES);
});

test("a new file that ends in a bare plus has one final newline, as with OpenAI's applyDiff", async () => {
  const cwd = workspace();
  await answerPatchCalls(responseOf(fileCall({ type: "create_file", path: "a", diff: "+a\n+\n" })), { cwd });
  expect(treeOf(cwd)).toEqual({ a: "a\n" });
});

test("it moves, rewrites, echoes the caller, and leaves other tools' calls alone", async () => {
  const cwd = workspace({ "a.txt": "one\n", "new.txt": "old\n" });
  const caller = { type: "direct" };
  const response = responseOf(
    { type: "function_call", name: "read_file", arguments: "{}" },
    { ...fileCall({ ...operationOf(EDIT), move_to: "b.txt" }), caller },
    fileCall({ type: "delete_file", path: "new.txt" }),
    CREATE,
  );
  const { outputs, outcomes } = await answerPatchCalls(response, { cwd });
  expect(outputs).toMatchObject([{ call_id: "call-1", caller }, { status: "completed" }, { status: "completed" }]);
  expect(outcomes).toHaveLength(1);
  expect(treeOf(cwd)).toEqual({ "b.txt": "two\n", "new.txt": "new\n" });
});

test.each([
  ["an incomplete response", { ...responseOf(CREATE), status: "incomplete" }, "cut-off"],
  ["an unfinished call", responseOf({ ...CREATE, status: "in_progress" }), "cut-off"],
  ["an unknown operation", responseOf(CREATE, fileCall({ type: "chmod", path: "a.txt" })), "syntax"],
  ["a missing operation", responseOf(CREATE, fileCall(null)), "syntax"],
  ["a missing diff", responseOf(fileCall({ type: "create_file", path: "b" })), "syntax"],
  ["a second file in a diff", responseOf(fileCall(operationOf(["a.txt", "one", "x\n*** Delete File: b"]))), "syntax"],
  ["an ask with nobody to ask", responseOf(CREATE, fileCall(operationOf(SECRET_EDIT))), "needs-approval"],
  ["cut-off arguments", responseOf(functionCall('{"patch": "*** Beg')), "syntax"],
  ["a model's own yes", responseOf(functionCall(JSON.stringify({ patch: patchOf(SECRET_EDIT), yes: true }))), "syntax"],
])("%s changes nothing, and every call is answered", async (_name, response, code) => {
  const cwd = workspace(FILES);
  const { outputs, outcomes } = await answerPatchCalls(response, { cwd });
  expect(outcomes[0].problems[0].code).toBe(code);
  expect(outputs).toHaveLength(response.output.length);
  expect(treeOf(cwd)).toEqual(FILES);
});

test("an apply_patch in another namespace is left alone", async () => {
  const cwd = workspace(FILES);
  const inNamespace = (namespace) => ({ ...customCall(patchOf(EDIT)), namespace });
  expect((await answerPatchCalls(responseOf(inNamespace("remote")), { cwd })).outputs).toEqual([]);
  expect(treeOf(cwd)).toEqual(FILES);
  const response = responseOf(inNamespace(null), inNamespace("local"));
  const { outputs } = await answerPatchCalls(response, { cwd }, { namespace: "local" });
  expect(outputs).toMatchObject([{ call_id: "call-1", output: expect.stringMatching(/^Success/) }]);
});
