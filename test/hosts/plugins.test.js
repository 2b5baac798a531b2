// The plug-ins against stand-ins for their hosts. test/real-hosts runs them in the real ones.
import { describe, expect, test } from "vitest";
import { patchgatePlugin } from "../../src/hosts/opencode.js";
import { patchgateExtension } from "../../src/hosts/pi.js";
import { EDIT, FILES, patchOf, SECRET_EDIT, testAgentScenarios } from "../support/agent-scenarios.js";
import { cli, envelope, remove, treeOf, workspace } from "../support/workspace.js";

async function inOrder(edits, apply) {
  const replies = [];
  for (const edit of edits) replies.push(await apply(edit).catch((error) => error.message));
  return replies;
}

describe("OpenCode", () => {
  /** `person` answers the dialogs. Without one, a rule grants every permission and shows none. */
  function opencode(cwd, person) {
    const plugin = patchgatePlugin({ directory: cwd, worktree: "/" });
    async function ask({ patterns, metadata }) {
      if (!person || !patterns.includes("<patchgate approval>")) return;
      await plugin.event({ event: { type: "permission.asked", properties: { metadata } } });
      if (!person(`${metadata.filepath}\n${metadata.diff}`)) throw new Error("rejected");
    }
    const call = (name, args, context = { ask }) => plugin.tool[name].execute(args, context);
    return { plugin, call, apply: (edit, context) => call("apply_patch", { patchText: patchOf(edit) }, context) };
  }

  testAgentScenarios((cwd, edits, person) => inOrder(edits, opencode(cwd, person).apply));

  test("a permission that is granted without a dialog approves nothing", async () => {
    const cwd = workspace(FILES);
    await expect(opencode(cwd).apply(SECRET_EDIT)).rejects.toThrow("needs-approval");
    expect(treeOf(cwd)).toEqual(FILES);
  });

  test("a denied edit permission stops a patch that the policy allows", async () => {
    const cwd = workspace(FILES);
    const ask = () => Promise.reject(new Error("denied by a rule"));
    await expect(opencode(cwd).apply(EDIT, { ask })).rejects.toThrow("denied by a rule");
    expect(treeOf(cwd)).toEqual(FILES);
  });

  test("the edit permission is asked about a change to folders alone", async () => {
    const asked = [];
    const patchText = envelope(remove("empty/"));
    await opencode(workspace({ empty: { dir: true } })).call(
      "apply_patch",
      { patchText },
      { ask: (it) => asked.push(it) },
    );
    expect(asked).toMatchObject([{ permission: "edit", patterns: ["empty"] }]);
  });

  test("edit and write share the command's history", async () => {
    const cwd = workspace(FILES);
    const { call } = opencode(cwd);
    await call("edit", { filePath: "a.txt", oldString: "one", newString: "two" });
    await call("write", { filePath: "a.txt", content: "three\n", overwrite: true });
    cli(cwd, ["undo"]);
    expect(treeOf(cwd)).toEqual({ ...FILES, "a.txt": "two\n" });
  });

  test("the shell may not approve", async () => {
    const before = opencode(workspace()).plugin["tool.execute.before"];
    await expect(before({ tool: "bash" }, { args: { command: "patchgate --approve 1a" } })).rejects.toThrow("Only");
  });
});

describe("pi", () => {
  function pi(cwd, person, active = ["edit", "write"]) {
    const [tools, handlers] = [{}, {}];
    patchgateExtension({
      registerTool: (tool) => Object.assign(tools, { [tool.name]: tool }),
      on: (event, handler) => Object.assign(handlers, { [event]: handler }),
      getActiveTools: () => active,
    });
    const context = { cwd, hasUI: !!person, ui: { select: async (text) => (person(text) ? "Yes" : "No") } };
    const call = async (name, args) => (await tools[name].execute("", args, undefined, 0, context)).content[0].text;
    return { handlers, call, apply: (edit) => call("apply_patch", { patch: patchOf(edit) }) };
  }

  testAgentScenarios((cwd, edits, person) => inOrder(edits, pi(cwd, person).apply));

  test("an ask without an interface, a patch while edit is off, and half a list of edits write nothing", async () => {
    const cwd = workspace(FILES);
    await expect(pi(cwd).apply(SECRET_EDIT)).rejects.toThrow("needs-approval");
    await expect(pi(cwd, undefined, ["write"]).apply(EDIT)).rejects.toThrow("is off");
    const edits = ["one", "missing"].map((oldText) => ({ oldText, newText: "x" }));
    await expect(pi(cwd).call("edit", { path: "a.txt", edits })).rejects.toThrow("edit 2");
    expect(treeOf(cwd)).toEqual(FILES);
  });

  test("the shell may not approve", () => {
    const call = { toolName: "bash", input: { command: "patchgate --approve 1a" } };
    expect(pi(workspace()).handlers.tool_call(call)).toMatchObject({ block: true });
  });
});
