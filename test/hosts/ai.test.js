import { generateText, isStepCount, simulateReadableStream, streamText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import * as version6 from "ai6";
import { patchTool } from "patchgate/ai";
import { describe, expect, test } from "vitest";
import { EDIT, FILES, patchOf, SECRET_EDIT, testAgentScenarios } from "../support/agent-scenarios.js";
import { treeOf, workspace } from "../support/workspace.js";

const inputOf = (edit) => ({ patch: patchOf(edit) });

/** A model that sends each turn's inputs as calls. Like some providers, it numbers them afresh at every turn. */
function modelSending(turns) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const left = [...turns];
  const model = new MockLanguageModelV3({
    doGenerate: async (request) => turn(request),
    async doStream(request) {
      const { content, finishReason } = turn(request);
      return { stream: simulateReadableStream({ chunks: [...content, { type: "finish", finishReason, usage }] }) };
    },
  });
  function turn({ prompt }) {
    const results = prompt.filter(({ role }) => role === "tool").flatMap(({ content }) => content);
    model.replies = results.map(({ output }) => output.value ?? output.reason);
    const content = (left.shift() ?? []).map((input, index) => ({
      type: "tool-call",
      toolCallId: `call-${index}`,
      toolName: "apply_patch",
      input: JSON.stringify(input),
    }));
    return { content, finishReason: { unified: content.length > 0 ? "tool-calls" : "stop" }, usage, warnings: [] };
  }
  return model;
}

/** Runs to the end. `nextTool` gives the tool for each request, as a web handler might. */
async function converse(turns, nextTool, person, generate = generateText) {
  const model = modelSending(turns);
  const messages = [{ role: "user", content: "edit" }];
  for (;;) {
    const tool = nextTool();
    const result = await generate({ model, messages, tools: { apply_patch: tool }, stopWhen: isStepCount(5) });
    const asks = (await result.content).filter(({ type }) => type === "tool-approval-request");
    if (asks.length === 0) return model.replies;
    const content = asks.map((ask) => {
      const approved = person(tool.question(ask)?.text);
      const answer = { type: "tool-approval-response", approvalId: ask.approvalId, approved };
      return approved ? answer : { ...answer, reason: "declined" };
    });
    messages.push(...((await result.responseMessages) ?? (await result.response).messages), { role: "tool", content });
  }
}

describe.each([
  ["generateText", generateText],
  ["streamText", streamText],
  ["generateText of version 6", version6.generateText],
  ["streamText of version 6", version6.streamText],
])("%s", (_name, generate) => {
  testAgentScenarios((cwd, edits, person) => {
    const tool = patchTool({ cwd });
    const turns = edits.map((edit) => [inputOf(edit)]);
    return converse(turns, () => tool, person, generate);
  });
});

describe("toolApproval", () => {
  /** `approvalOf(tool)` gives the call's `toolApproval`. */
  const withApproval =
    (approvalOf, generate = generateText) =>
    (options) =>
      generate({ ...options, toolApproval: approvalOf(options.tools.apply_patch) });
  const always = () => ({ apply_patch: "user-approval" });

  describe.each([
    ["toolApproval for other tools", withApproval(() => ({ shell: "user-approval" }))],
    ["the tool's own approval, streamed", withApproval((tool) => ({ apply_patch: tool.approval }), streamText)],
    [
      "one function for all tools",
      withApproval(
        (tool) =>
          ({ toolCall, messages }) =>
            tool.approval(toolCall.input, { ...toolCall, messages }),
      ),
    ],
  ])("with %s", (_name, generate) => {
    testAgentScenarios((cwd, edits, person) => {
      const tool = patchTool({ cwd });
      return converse(
        edits.map((edit) => [inputOf(edit)]),
        () => tool,
        person,
        generate,
      );
    });
  });

  test.each([
    ["generateText", generateText],
    ["streamText", streamText],
  ])(
    "%s: when every call is put to the person, each has a question, and applies once approved",
    async (_name, generate) => {
      const cwd = workspace(FILES);
      const tool = patchTool({ cwd });
      const questions = [];
      await converse(
        [[inputOf(EDIT)], [inputOf(SECRET_EDIT)]],
        () => tool,
        (text) => questions.push(text) > 0,
        withApproval(always, generate),
      );
      expect(questions).toEqual([expect.stringContaining("+two"), expect.stringContaining("+KEY=new")]);
      expect(treeOf(cwd)).toEqual({ ...FILES, "a.txt": "two\n", ".env": "KEY=new\nTOKEN=hidden\n" });
    },
  );

  test.each([undefined, "approved"])(
    "a toolApproval function that answers %s for all does not answer an ask",
    async (status) => {
      const cwd = workspace(FILES);
      const generate = withApproval(() => () => status);
      const model = modelSending([[inputOf(SECRET_EDIT)]]);
      await generate({ model, prompt: "edit", tools: { apply_patch: patchTool({ cwd }) }, stopWhen: isStepCount(2) });
      expect([model.replies, treeOf(cwd)]).toEqual([[expect.stringContaining("error[needs-approval]")], FILES]);
    },
  );
});

describe("a new tool for each request, with a shared store", () => {
  testAgentScenarios((cwd, edits, person) => {
    const shownPlans = new Map();
    const turns = edits.map((edit) => [inputOf(edit)]);
    return converse(turns, () => patchTool({ cwd }, { shownPlans }), person);
  });
});

test("an approval is refused if the plan that it was given for is not on record", async () => {
  const cwd = workspace(FILES);
  const replies = await converse(
    [[inputOf(SECRET_EDIT)]],
    () => patchTool({ cwd }),
    () => true,
  );
  expect(replies).toEqual([expect.stringContaining("no record of the plan")]);
  expect(treeOf(cwd)).toEqual(FILES);
});

test("an approval does not carry over to a later call with the same id", async () => {
  const cwd = workspace(FILES);
  const tool = patchTool({ cwd });
  const answers = [true, false];
  const turns = [SECRET_EDIT, EDIT, [".env", "KEY=new", "KEY=unseen"]].map((edit) => [inputOf(edit)]);
  await converse(
    turns,
    () => tool,
    () => answers.shift(),
  );
  expect(answers).toEqual([]);
  expect(treeOf(cwd)).toEqual({ ...FILES, "a.txt": "two\n", ".env": "KEY=new\nTOKEN=hidden\n" });
});

test("the question is about its own patch, even when call ids repeat", async () => {
  const tool = patchTool({ cwd: workspace(FILES) });
  const keys = ["KEY=first", "KEY=second", "KEY=first"];
  const questions = [];
  const turns = keys.map((key) => [inputOf([".env", "KEY=old", key])]);
  await converse(
    turns,
    () => tool,
    (question) => !questions.push(question),
  );
  expect(questions).toEqual(keys.map((key) => expect.stringContaining(`+${key}`)));
});

test("nothing is approved when needsApproval is left out", async () => {
  const cwd = workspace(FILES);
  const replies = await converse([[inputOf(SECRET_EDIT)]], () => ({ ...patchTool({ cwd }), needsApproval: false }));
  expect(replies).toEqual([expect.stringContaining("error[needs-approval]")]);
  expect(treeOf(cwd)).toEqual(FILES);
});

test("it takes no options from the model", async () => {
  const cwd = workspace(FILES);
  const replies = await converse([[{ ...inputOf(SECRET_EDIT), yes: true }]], () => patchTool({ cwd }));
  expect(replies).toEqual([expect.stringContaining("one key")]);
  expect(treeOf(cwd)).toEqual(FILES);
});

test("the calls of one step run in order, however slow the store", async () => {
  const cwd = workspace({ n: "0\n" });
  const calls = [0, 1, 2, 3].map((n) => inputOf(["n", n, n + 1]));
  const delays = [0, 0, 0, 0, 30, 20, 10, 0];
  const get = () => new Promise((resolve) => setTimeout(resolve, delays.shift()));
  await converse([calls], () => patchTool({ cwd }, { shownPlans: { get, set() {}, delete() {} } }));
  expect(treeOf(cwd)).toEqual({ n: "4\n" });
});
