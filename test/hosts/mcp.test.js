import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { EDIT, FILES, patchOf, SECRET_EDIT, testAgentScenarios } from "../support/agent-scenarios.js";
import { add, CLI, cli, envelope, PROJECT, treeOf, update, workspace } from "../support/workspace.js";

const NEWEST = { mode: { pin: "2026-07-28" } };
const CLIENTS = {
  "the 1.x client": {
    Client: OldClient,
    Transport: OldTransport,
    elicit: ElicitRequestSchema,
    roots: ListRootsRequestSchema,
  },
  "the 2.x client on 2025": {
    Client,
    Transport: StdioClientTransport,
    elicit: "elicitation/create",
    roots: "roots/list",
  },
  "the 2.x client on 2026": {
    Client,
    Transport: StdioClientTransport,
    elicit: "elicitation/create",
    roots: "roots/list",
    version: NEWEST,
  },
};

async function connect(
  cwd,
  { kind = CLIENTS["the 2.x client on 2026"], flags = [], onAsk, roots, name = "test" } = {},
) {
  const capabilities = { ...(onAsk && { elicitation: {} }), ...(roots && { roots: {} }) };
  const client = new kind.Client({ name, version: "1" }, { capabilities, versionNegotiation: kind.version });
  if (onAsk) client.setRequestHandler(kind.elicit, async ({ params }) => onAsk(params));
  if (roots)
    client.setRequestHandler(kind.roots, async () => ({
      roots: roots().map((path) => ({ uri: pathToFileURL(path).href })),
    }));
  const args = [CLI, "mcp", ...flags];
  await client.connect(new kind.Transport({ command: process.execPath, args, cwd, env: process.env }));
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  return {
    client,
    tools,
    apply: (edit, more) => client.callTool({ name: "apply_patch", arguments: { patch: patchOf(edit), ...more } }),
    edit: (args) => client.callTool({ name: "edit", arguments: args }),
    undo: (args = {}) => client.callTool({ name: "undo", arguments: args }),
  };
}

const YES = { action: "accept", content: { approve: true } };
const outcomeOf = (result) => result._meta["patchgate/outcome"];
const codeOf = (result) => outcomeOf(result).problems[0].code;

describe.each(Object.entries(CLIENTS))("%s", (_name, kind) => {
  testAgentScenarios(async (cwd, edits, person) => {
    const onAsk = ({ message }) => (person(message) ? YES : { action: "decline" });
    const { apply } = await connect(cwd, { kind, onAsk });
    const replies = [];
    for (const edit of edits) {
      const { content, isError } = await apply(edit);
      expect(isError).toBe(!content[0].text.startsWith("Success"));
      replies.push(content[0].text);
    }
    return replies;
  });

  test("if it cannot ask it is told so, and the model cannot approve", async () => {
    const cwd = workspace(FILES);
    const { apply } = await connect(cwd, { kind });
    const result = await apply(SECRET_EDIT);
    expect([result.isError, outcomeOf(result).status]).toEqual([true, "ask"]);
    expect(result.content[0].text).toContain("cannot ask the user");
    expect(JSON.stringify(result)).not.toContain("hidden");
    for (const more of [{ yes: true }, { approvedPlan: outcomeOf(result).planId }])
      expect((await apply(SECRET_EDIT, more)).isError).toBe(true);
    expect(treeOf(cwd)).toEqual(FILES);
  });

  test("a cancelled question is not called declined, and the model gets the plan's id", async () => {
    const cwd = workspace(FILES);
    const result = await (await connect(cwd, { kind, onAsk: () => ({ action: "cancel" }) })).apply(SECRET_EDIT);
    expect(result.content[0].text).toMatch(new RegExp(`nobody was asked.*--approve ${outcomeOf(result).planId}`, "s"));
    expect(treeOf(cwd)).toEqual(FILES);
    expect(cli(cwd, ["--approve", outcomeOf(result).planId]).status).toBe(0);
    expect(treeOf(cwd)[".env"]).not.toBe(FILES[".env"]);
  });

  test("it works in the client's first root, may write in the others, and follows their changes", async () => {
    const [started, first, second] = [workspace(FILES), workspace(FILES), workspace(FILES)];
    let roots = [join(first, "gone"), first, second];
    const { apply } = await connect(started, {
      kind,
      roots: () => roots,
      onAsk: ({ message }) => (message.includes("(secret)") ? YES : { action: "decline" }),
    });
    for (const edit of [EDIT, SECRET_EDIT, [join(second, "a.txt"), "one", "two"]])
      expect((await apply(edit)).isError).toBe(false);
    expect([started, first, second].map((cwd) => treeOf(cwd)["a.txt"])).toEqual(["one\n", "two\n", "two\n"]);
    roots = [first];
    expect(codeOf(await apply([join(second, "a.txt"), "two", "three"]))).toBe("declined");
  });
});

test("-C outranks the client's roots, and so does a starting folder within them", async () => {
  const [cwd, other] = [workspace({ ...FILES, "sub/a.txt": "one\n" }), workspace(FILES)];
  await (await connect(other, { flags: ["-C", cwd], roots: () => [other] })).apply(EDIT);
  await (await connect(join(cwd, "sub"), { roots: () => [other, cwd] })).apply(EDIT);
  expect([treeOf(cwd), treeOf(other)]).toEqual([{ ...FILES, "a.txt": "two\n", "sub/a.txt": "two\n" }, FILES]);
});

test("a question's first line names the guarded file and the reason, and its diff comes first", async () => {
  let question;
  const onAsk = ({ message }) => {
    question = message;
    return YES;
  };
  const { client } = await connect(workspace(FILES), { onAsk });
  const patch = envelope(add("NOTES.md", ...Array(120).fill("note")), update(...SECRET_EDIT));
  await client.callTool({ name: "apply_patch", arguments: { patch } });
  expect(question.split("\n")[0]).toBe("patchgate asks about .env (secret) in a change to 2 files");
  expect(question).toMatch(/\+KEY=new.*\+note/s);
});

test("under Codex's read-only mode every tool is rejected, even with --yes", async () => {
  const cwd = workspace(FILES);
  const { client, apply } = await connect(cwd, { flags: ["--yes"] });
  await apply(EDIT);
  const _meta = { "x-codex-turn-metadata": { sandbox_mode: "read-only" } };
  const calls = { apply_patch: { patch: patchOf(SECRET_EDIT) }, edit: { file_path: "b", content: "" }, undo: {} };
  for (const [name, args] of Object.entries(calls))
    expect(codeOf(await client.callTool({ name, arguments: args, _meta }))).toBe("rejected");
  expect(treeOf(cwd)).toEqual({ ...FILES, "a.txt": "two\n" });
});

test("edit replaces and writes, under the same policy and undo", async () => {
  const cwd = workspace({ ...FILES, "run.sh": { text: "a\n", mode: "755" } });
  const { edit, undo } = await connect(cwd);
  expect((await edit({ file_path: "a.txt", old_string: "ne", new_string: "ld" })).content[0].text).toContain("M a.txt");
  await edit({ file_path: "new/b.txt", content: "b\n", overwrite: true });
  expect(codeOf(await edit({ file_path: "run.sh", content: "b\n" }))).toBe("needs-approval");
  const rewritten = await edit({ file_path: "run.sh", content: "b\n", overwrite: true });
  expect(rewritten.content[0].text).toBe("Success. Updated the following files:\nM run.sh\n");
  const changed = { ...FILES, "a.txt": "old\n", "new/b.txt": "b\n" };
  expect(treeOf(cwd)).toEqual({ ...changed, "run.sh": { text: "b\n", mode: "755" } });

  expect(codeOf(await edit({ file_path: ".env", content: "", overwrite: true }))).toBe("needs-approval");
  expect(codeOf(await edit({ file_path: ".git/config", content: "" }))).toBe("rejected");
  for (const args of [{}, { old_string: "old" }, { old_string: "old", new_string: "x", content: "y" }])
    expect(codeOf(await edit({ file_path: "a.txt", ...args }))).toBe("syntax");
  await undo();
  expect(treeOf(cwd)).toEqual({ ...changed, "run.sh": { text: "a\n", mode: "755" } });
});

test("edit's refusals name its own arguments", async () => {
  const { edit } = await connect(workspace({ a: "x\nx\n" }));
  const refusalOf = async (args) => (await edit({ file_path: "a", ...args })).content[0].text;
  expect(await refusalOf({ old_string: "x", new_string: "y" })).toMatch(/lines 1 and 2.*set replace_all/s);
  expect(await refusalOf({ old_string: "z", new_string: "y" })).not.toContain("oldText");
  expect(await refusalOf({ path: "a", old_str: "x" })).toMatch(/no "path" or "old_str"; .* file_path, old_string/);
  expect(await refusalOf({ content: 1 })).toContain("content must be string");
  for (const args of [{ content: "y" }, { old_string: "", new_string: "y" }])
    expect(await refusalOf(args)).toContain('"content" with "overwrite"');
});

test.each([
  { old_string: "one();\ntwo();\nthree();\n", new_string: "// ... existing code ...\n" },
  { content: "// ... existing code ...\n", overwrite: true },
])("edit refuses a placeholder until it is sent as written: %j", async (args) => {
  const cwd = workspace({ "a.js": "one();\ntwo();\nthree();\n" });
  const { edit } = await connect(cwd);
  expect(codeOf(await edit({ file_path: "a.js", ...args }))).toBe("debris");
  await edit({ file_path: "a.js", ...args, asWritten: true });
  expect(treeOf(cwd)).toEqual({ "a.js": "// ... existing code ...\n" });
});

test("a cancelled edit waits under the id in its form: no tool applies it, and the person's command does", async () => {
  const cwd = workspace(FILES);
  let id;
  function onAsk({ requestedSchema }) {
    id = requestedSchema.properties.approve.description.split(" ").at(-1);
    return { action: "cancel" };
  }
  const { client, edit, undo } = await connect(cwd, { onAsk });
  const args = { file_path: ".env", old_string: "KEY=old", new_string: "KEY=new" };
  for (const more of [{}, {}, { approve: id }, { approvedPlan: id }, { yes: true }]) await edit({ ...args, ...more });
  await undo({ id });
  await client.callTool({ name: "apply_patch", arguments: { patch: `--approve ${id}` } });
  expect(treeOf(cwd)).toEqual(FILES);
  expect([cli(cwd, ["show", id]).status, cli(cwd, ["--approve", id]).status]).toEqual([0, 0]);
  expect(treeOf(cwd)[".env"]).toBe("KEY=new\nTOKEN=hidden\n");
});

test("replacing nothing makes a new file, and never replaces one", async () => {
  const cwd = workspace(FILES);
  const { edit } = await connect(cwd);
  await edit({ file_path: "b.txt", old_string: "", new_string: "b\n" });
  expect((await edit({ file_path: "a.txt", old_string: "", new_string: "b\n" })).isError).toBe(true);
  expect(treeOf(cwd)).toEqual({ ...FILES, "b.txt": "b\n" });
});

test("a named worktree is a workspace with its own policy, one outside asks, and a plain folder is refused", async () => {
  const policy = JSON.stringify({ rules: [{ verdict: "reject", paths: ["gen/**"] }] });
  const tree = { ...FILES, "patchgate.json": policy, ".git/HEAD": "", "gen/a.txt": "one\n", "../out/a.txt": "one\n" };
  const side = {
    "../out/.git": "gitdir: ../ws/.git/worktrees/out\n",
    "side/.git": "gitdir: ../.git/worktrees/side\n",
    "side/patchgate.json": policy,
  };
  const cwd = workspace({ ...tree, ...side, "side/a.txt": "one\n" });
  const { apply, edit, undo } = await connect(cwd);
  await apply(EDIT, { worktree: "side" });
  expect(codeOf(await edit({ file_path: "gen/b", content: "", worktree: "side" }))).toBe("rejected");
  expect(codeOf(await apply(EDIT, { worktree: "gen" }))).toBe("bad-option");
  expect(codeOf(await apply(EDIT, { worktree: "../out" }))).toBe("needs-approval");
  expect(treeOf(cwd)).toEqual({ ...tree, ...side, "side/a.txt": "two\n" });
  await undo({ worktree: "side" });
  expect(treeOf(cwd)["side/a.txt"]).toBe("one\n");
});

test("a file that a patch breaks is reported, and a clean one adds no words", async () => {
  const { edit } = await connect(workspace({ "a.json": "[1]\n" }));
  const textAfter = async (old_string, new_string) =>
    (await edit({ file_path: "a.json", old_string, new_string })).content[0].text;
  expect(await textAfter("1", "2")).toBe("Success. Updated the following files:\nM a.json\n");
  expect(await textAfter("]", "")).toMatch(/a\.json:\d/);
});

test("Gemini CLI gets a refusal as plain text, which it shows to the person", async () => {
  const { apply } = await connect(workspace(FILES), { name: "gemini-cli-mcp-client" });
  expect(await apply(SECRET_EDIT)).toMatchObject({
    isError: false,
    content: [{ text: expect.stringMatching(/^error/) }],
  });
});

test("it has instructions and three tools to load at once, and programs get the object of --json in _meta", async () => {
  const cwd = workspace(FILES);
  const { client, tools, apply } = await connect(cwd);
  expect(client.getInstructions()).toContain("apply_patch");
  const _meta = { "anthropic/alwaysLoad": true };
  const annotations = { destructiveHint: true, readOnlyHint: false };
  expect(tools).toMatchObject(["apply_patch", "edit", "undo"].map((name) => ({ name, annotations, _meta })));
  const result = await apply(EDIT, { dryRun: true });
  expect(result).not.toHaveProperty("structuredContent");
  expect(outcomeOf(result)).toEqual(JSON.parse(cli(cwd, ["--json", "--dry-run"], patchOf(EDIT)).stdout));
  expect(treeOf(cwd)).toEqual(FILES);
});

test("an undo that a new server asks about waits for the person too", async () => {
  const cwd = workspace({ a: "1\n" });
  cli(cwd, [], envelope(update("a", "1", "2")));
  const { client } = await connect(cwd);
  const { status, planId } = outcomeOf(await client.callTool({ name: "undo", arguments: {} }));
  expect([status, treeOf(cwd)]).toEqual(["ask", { a: "2\n" }]);
  expect(cli(cwd, ["--approve", planId]).status).toBe(0);
  expect(treeOf(cwd)).toEqual({ a: "1\n" });
});

test("only an accepted form that says yes approves", async () => {
  const cwd = workspace(FILES);
  const answers = [{ action: "decline" }, { action: "accept", content: { approve: false } }];
  const { apply } = await connect(cwd, { onAsk: () => answers.shift() });
  while (answers.length > 0) expect(codeOf(await apply(SECRET_EDIT))).toBe("declined");
  expect(treeOf(cwd)).toEqual(FILES);
});

test("undo takes back its own patches and no others, and asks like a patch", async () => {
  const cwd = workspace(FILES);
  let asks = 0;
  const { apply, undo } = await connect(cwd, { onAsk: () => ++asks && YES });
  await apply(SECRET_EDIT);
  cli(cwd, [], patchOf(EDIT));
  expect(outcomeOf(await undo({ dryRun: true })).status).toBe("previewed");
  await undo();
  expect([asks, treeOf(cwd)]).toEqual([2, { ...FILES, "a.txt": "two\n" }]);
  expect(codeOf(await undo())).toBe("nothing-to-undo");
});

test("a server that has made no patch asks before it undoes the history's last", async () => {
  const cwd = workspace(FILES);
  cli(cwd, [], patchOf(EDIT));
  const asks = [];
  const { undo } = await connect(cwd, { onAsk: ({ message }) => asks.push(message) && YES });
  await undo();
  expect([asks, treeOf(cwd)]).toEqual([[expect.stringContaining("this server did not make the patch")], FILES]);
  expect(asks[0]).not.toContain("the policy says");
});

test("--yes answers asks, and with --no-history undo reaches only the server's own patches", async () => {
  const cwd = workspace(FILES);
  cli(cwd, [], patchOf(EDIT));
  const { apply, undo } = await connect(cwd, { flags: ["--yes", "--no-history"] });
  expect((await apply(SECRET_EDIT)).isError).toBe(false);
  await undo();
  expect(codeOf(await undo())).toBe("nothing-to-undo");
  expect(treeOf(cwd)).toEqual({ ...FILES, "a.txt": "two\n" });
});

test("a model cannot switch --dry-run off", async () => {
  const cwd = workspace(FILES);
  const { apply } = await connect(cwd, { flags: ["--dry-run"] });
  expect(outcomeOf(await apply(EDIT, { dryRun: false })).status).toBe("previewed");
  expect(treeOf(cwd)).toEqual(FILES);
});

test.each([[["--approve", "abc"]], [["-C", "missing"]]])("%s is a usage error at the start", (flags) => {
  expect(cli(workspace(), ["mcp", ...flags])).toMatchObject({ status: 2, stdout: "" });
});

test("calls made at once run in order, and a patch over the SDK's 10 MB is applied", async () => {
  const cwd = workspace({ n: "0\n" });
  const { apply } = await connect(cwd);
  const long = "x".repeat(12_000_000);
  await Promise.all([apply(["n", 0, 1]), apply(["n", 1, 2]), apply(["n", 2, long])]);
  expect(fs.statSync(join(cwd, "n")).size).toBe(long.length + 1);
});

describe("while a commit runs", () => {
  const COUNT = 1500;
  const MANY = envelope(...Array.from({ length: COUNT }, (_, index) => add(`f${index}`, "x")));

  /** Sends a large patch and a second one behind it, and calls `interrupt` once the first is being written. */
  async function interrupted(interrupt) {
    const cwd = workspace();
    const server = spawn(process.execPath, [CLI, "mcp"], { cwd, stdio: ["pipe", "pipe", "inherit"] });
    onTestFinished(() => server.kill("SIGKILL"));
    const exit = once(server, "exit");
    const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const call = (id, patch) => {
      const params = { name: "apply_patch", arguments: { patch }, _meta: { progressToken: id } };
      send({ id, method: "tools/call", params });
    };
    const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };
    send({ id: 1, method: "initialize", params: hello });
    send({ method: "notifications/initialized" });
    call(2, MANY);
    call(3, envelope(add("queued", "x")));

    const messages = [];
    let writing = false;
    for await (const line of createInterface({ input: server.stdout })) {
      const message = JSON.parse(line);
      messages.push(message);
      if (message.id === 4) server.stdin.end();
      if (writing || !message.params?.message.startsWith("write")) continue;
      writing = true;
      interrupt({ server, send, call });
    }
    return { messages, exit: await exit, files: fs.readdirSync(cwd) };
  }

  test("SIGTERM lets it finish and answer, with rising progress, and drops the call that waits", async () => {
    const { messages, exit, files } = await interrupted(({ server }) => server.kill("SIGTERM"));
    expect([exit, files.length]).toEqual([[0, null], COUNT]);
    expect(outcomeOf(messages.find(({ id }) => id === 2).result).status).toBe("applied");
    const progress = messages.filter(({ params }) => params?.progressToken === 2).map(({ params }) => params.progress);
    expect(progress).toEqual([...new Set(progress)].sort((a, b) => a - b));
  });

  test("a closed stdin lets it finish", async () => {
    const { exit, files } = await interrupted(({ server }) => server.stdin.end());
    expect([exit, files.length]).toEqual([[0, null], COUNT]);
  });

  test("a cancelled call that waits is not applied, and the server goes on", async () => {
    const { files } = await interrupted(({ send, call }) => {
      send({ method: "notifications/cancelled", params: { requestId: 3 } });
      call(4, envelope(add("later", "x")));
    });
    expect(files.filter((name) => !name.startsWith("f"))).toEqual(["later"]);
  });
});

test("the SDK is in a file of its own, with its licences", () => {
  const read = (name) => fs.readFileSync(join(PROJECT, "dist", name), "utf8");
  expect(read("mcp-sdk.js")).toContain("notifications/initialized");
  expect(read("core.js") + read("rest.js")).not.toContain("notifications/initialized");
  for (const name of ["@modelcontextprotocol/server", "@modelcontextprotocol/core", "zod", "ajv"])
    expect(read("THIRD-PARTY.txt")).toMatch(new RegExp(`^${name} \\d`, "m"));
});
