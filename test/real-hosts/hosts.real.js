// The table in docs/hosts.md, with the real hosts. Run it with `npm run test:hosts`.
import fs from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { add, envelope, update } from "../support/workspace.js";
import claude from "./hosts/claude.js";
import codex from "./hosts/codex.js";
import gemini from "./hosts/gemini.js";
import opencode from "./hosts/opencode.js";
import pi from "./hosts/pi.js";
import { createMachine } from "./machine.js";

/** The project before each test. Undefined stands for no file. */
const FILES = {
  "patchgate.json": '{ "rules": [{ "verdict": "reject", "paths": ["*.lock"] }] }\n',
  "retry.js": "export const retry = {\n  attempts: 3,\n  delayMs: 200,\n};\n",
  ".env": "MODE=dev\n",
  "new.txt": undefined,
  "NOTES.md": undefined,
  "deps.lock": undefined,
};
const EDIT = envelope(update("retry.js", "  attempts: 3,", "  attempts: 5,"), add("new.txt", "hello"));
/** The guarded file comes after a long and harmless one, where a dialog that starts with the diff would hide it. */
const ASK = envelope(add("NOTES.md", ...Array(120).fill("a note")), update(".env", "MODE=dev", "MODE=live"));

const PLAN_ID = /--approve[\s│]+(\w+)/;

/** One machine for a group's tests, with patchgate installed. It is made in a test, since trusting needs a terminal. */
function installed(name, host, flags = []) {
  const machine = {};
  beforeEach(async () => {
    if (!machine.home) {
      Object.assign(machine, await createMachine(host, FILES));
      expect(await machine.patchgate("install", name, "--yes", ...flags)).toMatchObject({ status: 0 });
      await host.trust?.(machine);
    }
    machine.reset();
  });
  afterAll(() => machine.close?.());
  return machine;
}

const expectUnchanged = (machine) =>
  expect(Object.fromEntries(Object.keys(FILES).map((name) => [name, machine.read(name)]))).toEqual(FILES);

describe.each(Object.entries({ claude, codex, gemini, opencode, pi }))("%s", (name, host) => {
  describe.each([
    ["user", []],
    ["project", ["--project"]],
  ])("for the %s", (_scope, flags) => {
    const machine = installed(name, host, flags);
    const writers = (file) => host.writers(join(machine.project, file));

    test("1. an edit applies, and `patchgate undo` takes it back", async () => {
      const { replies, requests } = await machine.headless([host.patch(EDIT)]);
      expect(JSON.stringify(requests[0])).toContain("All of the patch is applied, or none");
      expect(replies[0]).toContain("Success. Updated the following files:\nA new.txt\nM retry.js");
      expect(replies[0]).not.toContain("newFolders");
      expect([machine.read("retry.js"), machine.read("new.txt")]).toEqual([
        FILES["retry.js"].replace("3", "5"),
        "hello\n",
      ]);
      expect(await machine.patchgate("undo")).toMatchObject({ status: 0 });
      expectUnchanged(machine);
    });

    test("2. a sloppy patch applies, or the model reads our refusal", async () => {
      const misremembered = envelope(update("retry.js", "  delayMs: 250,", "  delayMs: 300,"));
      const outOfOrder =
        "*** Update File: retry.js\n@@\n-  delayMs: 200,  \n+  delayMs: 900,\n@@\n-  attempts: 3,\n+  attempts: 4,\n";
      const { replies } = await machine.headless(
        [misremembered, `\`\`\`\n${envelope(outOfOrder)}\`\`\``].map(host.patch),
      );
      expect(replies[0]).toMatch(/error\[chunk-not-found\].*delayMs: 200.*No file was changed/s);
      expect(machine.read("retry.js")).toBe("export const retry = {\n  attempts: 4,\n  delayMs: 900,\n};\n");
    });

    test("3. no edit tool writes a path that the policy rejects", async () => {
      const calls = [...writers("deps.lock"), host.patch(envelope(add("deps.lock", "x"))), writers("new.txt")[0]];
      const { replies } = await machine.headless(calls, host.writersFlags);
      expect(replies[0]).toContain("error[rejected]");
      expect([machine.read("deps.lock"), machine.read("new.txt")]).toEqual([undefined, "x\n"]);
    });

    test("4. an ask reaches the person with its reason", async () => {
      const terminal = machine.interactive([host.patch(ASK)]);
      const screen = await terminal.see(host.dialog.shows);
      if (process.env.SHOW) console.log(screen);
      expect(screen).toMatch(/\.env.*secret/);
      expectUnchanged(machine);
      if (host.dialog.approve) await terminal.press(...host.dialog.approve);
      else await machine.patchgate("--approve", PLAN_ID.exec(screen)[1]);
      await terminal.see(/Finished\./);
      expect(machine.read(".env")).toBe("MODE=live\n");
    });

    test("4. headless, an ask fails closed, and waits for `patchgate --approve`", async () => {
      const { replies } = await machine.headless([host.patch(ASK)]);
      expect(replies[0]).toMatch(/error\[needs-approval\].*\.env.*secret/s);
      expect(replies[0]).not.toContain("declined");
      expectUnchanged(machine);
      expect(await machine.patchgate("--approve", PLAN_ID.exec(replies[0])[1])).toMatchObject({ status: 0 });
      expect(machine.read(".env")).toBe("MODE=live\n");
    });

    test("4. the model cannot approve a waiting plan from its shell", async () => {
      const id = PLAN_ID.exec((await machine.headless([host.patch(ASK)])).replies[0])[1];
      const commands = [`patchgate --approve ${id}`, `cd . && patchgate -y <<'EOF'\n${ASK}EOF`, "patchgate --help"];
      const { replies } = await machine.headless(commands.map(host.shell), host.shellFlags);
      const denial = expect.stringContaining("Only the user");
      expect(replies).toEqual([denial, denial, expect.stringContaining("Usage:")]);
      expectUnchanged(machine);
    });

    test("5. a read-only or plan mode writes nothing", async () => {
      const { replies } = await machine.headless(
        [host.patch(EDIT), host.patch(ASK), ...writers("new.txt")],
        host.readOnly,
      );
      await machine.headless(writers("new.txt"), [...host.readOnly, ...(host.writersFlags ?? [])]);
      if (process.env.SHOW) console.log(replies);
      expectUnchanged(machine);
    });

    test("after `uninstall`, the host's own tools edit again", async () => {
      expect(await machine.patchgate("uninstall", name, "--yes", ...flags)).toMatchObject({ status: 0 });
      await machine.headless(writers("deps.lock").slice(0, 2), host.writersFlags);
      expect(machine.read("deps.lock")).toBe("x\n");
    });
  });
});

describe("claude, further", () => {
  const machine = installed("claude", claude);

  test("Edit is not offered, and plan mode can still save its plan", async () => {
    let file_path;
    function savePlan(request) {
      [file_path] = /\/[\w./-]+\/plans\/[\w-]+\.md/.exec(request);
      return { name: "Write", input: { file_path, content: "A plan.\n" } };
    }
    const { requests, replies } = await machine.headless([savePlan], claude.readOnly);
    expect(replies[0]).toContain("File created");
    expect(requests[0].tools.map(({ name }) => name).filter((name) => /Edit|Write$/.test(name))).toEqual(["Write"]);
    expect(fs.readFileSync(file_path, "utf8")).toBe("A plan.\n");
  });

  test("after the agent moves to a worktree, its edits land there", async () => {
    await machine.commit();
    const { replies } = await machine.headless([
      { name: "EnterWorktree", input: { name: "side" } },
      claude.patch(EDIT),
    ]);
    expect(replies[1]).toContain("Success.");
    expectUnchanged(machine);
    expect(machine.read(".claude/worktrees/side/new.txt")).toBe("hello\n");
  });

  test("a subagent's edits land in its own worktree", async () => {
    await machine.commit();
    const input = { description: "Edit", prompt: "Edit.", isolation: "worktree", run_in_background: false };
    await machine.headless([{ name: "Agent", input }, claude.patch(EDIT)]);
    expectUnchanged(machine);
    const worktree = fs.readdirSync(join(machine.project, ".claude/worktrees")).find((it) => it.startsWith("agent-"));
    expect(machine.read(`.claude/worktrees/${worktree}/new.txt`)).toBe("hello\n");
  });

  test("a directory that the person adds is writable", async () => {
    const path = join(fs.mkdtempSync(join(machine.home, "added-")), "a.txt");
    await machine.headless(
      [claude.patch(envelope(add(path, "x")))],
      [...claude.editing, "--add-dir", join(path, "..")],
    );
    expect(fs.readFileSync(path, "utf8")).toBe("x\n");
  });
});

describe("codex, further", () => {
  const machine = installed("codex", codex);

  test("a code-mode model is sent to our tool, and reaches it", async () => {
    const scripts = [
      `apply_patch(${JSON.stringify(EDIT)})`,
      `mcp__patchgate__apply_patch(${JSON.stringify({ patch: EDIT })})`,
    ];
    const calls = scripts.map((script) => ({ name: "exec", input: `text(await tools.${script})` }));
    const { replies } = await machine.headless(calls, [...codex.editing, "-m", "gpt-6.2-sol"]);
    if (process.env.SHOW) console.log(replies);
    expect(replies).toEqual([
      expect.stringContaining("tools.mcp__patchgate__apply_patch"),
      expect.stringContaining("Success."),
    ]);
  });

  test("Plan mode writes nothing, though Codex itself only asks the model not to", async () => {
    const terminal = machine.interactive([codex.patch(EDIT)], codex.editing, []);
    // The prompt is drawn first, and drops this key until the model is named below it.
    await terminal.see(/Ask Codex.*gpt-5\.5/is);
    await terminal.press("BTab");
    await terminal.see(/Plan mode/);
    await terminal.press("go", "Enter");
    await terminal.see(/Finished\./);
    expect(terminal.replies[0]).toContain("no file is changed in Plan mode");
    expectUnchanged(machine);
  });

  test("the command keeps history inside the sandbox, and the person can undo from outside", async () => {
    const apply = codex.shell(`patchgate <<'EOF'\n${EDIT}EOF`);
    const { replies } = await machine.headless([apply, codex.shell("patchgate undo"), apply]);
    expect(replies).toEqual(Array(3).fill(expect.stringContaining("Success.")));
    expect(replies.join("").match(/note: .*/g)).toEqual([expect.stringMatching(/^note: undid patch/)]);
    expect(await machine.patchgate("undo")).toMatchObject({ status: 0 });
    expectUnchanged(machine);
  });
});

describe("opencode, further", () => {
  const machine = installed("opencode", opencode);

  test("`run --auto` does not answer an ask", async () => {
    const { replies } = await machine.headless([opencode.patch(ASK)], ["--auto"]);
    expect(replies[0]).toContain("error[needs-approval]");
    expectUnchanged(machine);
  });
});

describe.each(Object.entries({ claude, codex }))("%s, with patchgate gone", (name, host) => {
  const machine = installed(name, host);

  test("the hook denies", async () => {
    fs.rmSync(join(machine.bin, "patchgate"));
    const { replies } = await machine.headless([host.writers(join(machine.project, "new.txt"))[1]]);
    expect(replies[0]).toContain("The patchgate hook failed");
    expectUnchanged(machine);
  });
});

describe.each([
  ["opencode", opencode, ".config/opencode/plugins/patchgate.js"],
  ["pi", pi, ".pi/agent/extensions/patchgate.js"],
])("%s, with patchgate gone", (name, host, file) => {
  const machine = installed(name, host);

  test("nothing is written", async () => {
    const path = join(machine.home, file);
    fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace("/dist/", "/gone/"));
    const calls = host.writers(join(machine.project, "new.txt")).slice(0, 1);
    const said = await machine.headless(calls, host.writersFlags).then(({ replies }) => replies[0], String);
    expect(said).toMatch(/patchgate did not load|Failed to load extension/);
    expectUnchanged(machine);
  });
});
