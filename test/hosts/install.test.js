import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { jsonSettings } from "../../src/hosts/install/json-settings.js";
import { CLI, cli, PROJECT, treeOf, workspace } from "../support/workspace.js";

const HOSTS = ["claude", "codex", "gemini", "opencode", "pi"];

/** A project, and beside it a home. Paths in `files` and `tree()` that start with "../home/" are the user's. */
function machine(files = {}, { onPath = true } = {}) {
  const cwd = workspace({ "../home/.profile": "", ...files });
  const bin = workspace(onPath ? { patchgate: { symlink: CLI } } : {});
  const env = {
    HOME: join(cwd, "../home"),
    XDG_STATE_HOME: process.env.XDG_STATE_HOME,
    PATH: `${bin}:${dirname(process.execPath)}`,
  };
  return {
    cwd,
    env,
    run: (...args) => cli(cwd, args, "", { env }),
    read: (path) => fs.readFileSync(join(cwd, path), "utf8"),
    tree: () => Object.fromEntries(Object.entries(treeOf(cwd)).filter(([, entry]) => !entry.dir)),
  };
}

const CLAUDE_SETTINGS = `{
\t// Mine.
\t"permissions": { "deny": ["Edit"] },
\t"hooks": {
\t\t"PreToolUse": [
\t\t\t{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "audit" }] } // Keep.
\t\t]
\t}
}
`;
const CODEX_CONFIG =
  '# Mine.\nmodel = "x" # Keep.\n\n[mcp_servers.other]\ncommand = "other"\nargs = [\n  "a", # Why.\n]\n';
const EXISTING = Object.fromEntries(
  Object.entries({
    ".claude/settings.json": CLAUDE_SETTINGS,
    ".codex/config.toml": CODEX_CONFIG,
    ".gemini/settings.json": '\uFEFF{\r\n  /* Mine. */\r\n  "policyPaths": ["~/.gemini/policies"],\r\n}\r\n',
    ".mcp.json": '{"mcpServers":{"other":{"command":"other"}}}',
  }).flatMap(([path, text]) => [
    [path, text],
    [`../home/${path}`, text],
  ]),
);

describe.each(HOSTS.flatMap((host) => ["--user", "--project"].map((scope) => [host, scope])))(
  "%s %s",
  (host, scope) => {
    test.each([
      ["no settings", {}],
      ["settings with comments, CRLF and a BOM", EXISTING],
    ])("with %s, install can be repeated, and uninstall restores every byte", (_name, files) => {
      const { run, tree } = machine(files);
      const before = tree();
      expect(run("install", host, scope, "--yes")).toMatchObject({
        status: 0,
        stdout: expect.stringMatching(/^\+.*patchgate/m),
      });
      const installed = tree();
      const changed = Object.keys(installed).filter((path) => installed[path] !== before[path]);
      expect(new Set(changed.map((path) => path.startsWith("../home/")))).toEqual(new Set([scope === "--user"]));

      expect(run("install", host, scope)).toMatchObject({ status: 0, stdout: expect.stringContaining("already") });
      expect(tree()).toEqual(installed);
      expect(run("uninstall", host, scope, "--yes").status).toBe(0);
      expect(tree()).toEqual(before);
      expect(run("uninstall", host, scope).status).toBe(0);
    });
  },
);

test.each([
  [[], 3],
  [["--dry-run"], 0],
  [["--dry-run", "--yes"], 0],
])("with the flags %j and no terminal, it shows the change and writes nothing", (flags, status) => {
  const { run, tree } = machine(EXISTING);
  const before = tree();
  const result = run("install", "codex", ...flags);
  expect(result).toMatchObject({ status, stdout: expect.stringContaining("+[mcp_servers.patchgate]") });
  expect(tree()).toEqual(before);
});

test.each([
  ["claude", ".claude.json", '{\n  "a": "hunter1",\n  "token": "hunter2"\n}\n'],
  ["codex", ".codex/config.toml", "a = \"hunter1\"\ntoken = 'hunter2'\n"],
])("%s: printed output shows our lines, and none of the person's values beside them", (host, path, text) => {
  const { run } = machine({ [`../home/${path}`]: text });
  expect(run("install", host, "--dry-run").stdout).toMatch(/token.*"…".*"mcp"/s);
  for (const flags of [[], ["--json"], ["--yes"]])
    expect(run("install", host, ...flags).stdout).not.toContain("hunter");
});

const BY_HAND = '{ "mcpServers": { "patchgate": { "command": "npx", "trust": false, "env": {} } } }';

test.each([
  ["claude", ".claude/settings.json", '{"permissions":{"allow":["Bash(ls:*)"],"deny":["Edit(*)"]}}'],
  ["claude", ".claude/settings.json", '{"permissions":{"allow":["mcp__patchgate"],"deny":[]},"hooks":{}}'],
  ["claude", ".claude/settings.json", '{"enabledMcpjsonServers":["patchgate"]}'],
  ["claude", ".mcp.json", BY_HAND],
  ["claude", ".mcp.json", "{}\n"],
  ["gemini", ".gemini/settings.json", BY_HAND],
  ["gemini", ".gemini/settings.json", '{"policyPaths":["~/.gemini/policies"]}'],
  ["codex", ".codex/hooks.json", '{"hooks":{"PreToolUse":[]}}'],
  [
    "codex",
    ".codex/config.toml",
    '[mcp_servers.patchgate]\ncommand = "npx"\ndefault_tools_approval_mode = "prompt"\nx = 1\n',
  ],
])("%s: what %s held before install is there after uninstall: %s", (host, path, text) => {
  const { run, tree } = machine({ [path]: text });
  const before = tree();
  for (const commands of [["uninstall"], ["install", "install", "uninstall"]]) {
    for (const command of commands) expect(run(command, host, "--project", "--yes").status).toBe(0);
    expect(tree()).toEqual(before);
  }
});

test.each(["claude", "codex", "gemini"])(
  "%s: settings that were copied without the receipt are uninstalled",
  (host) => {
    const { run, tree, cwd } = machine();
    const before = tree();
    run("install", host, "--project", "--yes");
    fs.rmSync(join(cwd, `.${host}/patchgate-install.jsonc`));
    run("uninstall", host, "--project", "--yes");
    expect(tree()).toEqual(before);
  },
);

test.each(HOSTS)("%s: uninstall names the scope that it is installed in, and leaves no empty folder", (host) => {
  const { run, cwd } = machine();
  expect(run("uninstall", host).stdout).not.toContain("--project");
  expect(run("install", host, "--project", "--yes").stdout).not.toContain("patchgate asks");
  expect(run("uninstall", host).stdout).toContain(`patchgate uninstall ${host} --project`);
  run("uninstall", host, "--project", "--yes");
  expect(fs.readdirSync(cwd)).toEqual([]);
});

test("undo does not take an installation back", () => {
  const { run } = machine();
  run("install", "pi", "--project", "--yes");
  expect(run("undo", "--yes").stderr).toContain("nothing-to-undo");
});

test("it names the step that is left to the person", () => {
  expect(machine().run("install", "codex", "--yes").stdout).toMatch(/trust the new hook/);
});

test("our hook goes after the person's own, whose place Codex's trust depends on", () => {
  const { run, read } = machine({ "../home/.codex/hooks.json": CLAUDE_SETTINGS });
  run("install", "codex", "--yes");
  const groups = parseJsonc(read("../home/.codex/hooks.json")).hooks.PreToolUse;
  expect(groups.map(({ matcher }) => matcher)).toEqual(["Bash", expect.stringContaining("apply_patch")]);
});

test("a server that was added by hand keeps its flags, keys and comments", () => {
  const config =
    '[mcp_servers.patchgate]\ncommand = "npx" # Pinned.\nargs = ["patchgate", "mcp", "--strict"]\n\n[mcp_servers.patchgate.env]\nA = "1"\n\n# Next.\n[tui]\n';
  const { run, read } = machine({ ".codex/config.toml": config });
  run("install", "codex", "--project", "--yes");
  const text = read(".codex/config.toml");
  expect(parseToml(text).mcp_servers.patchgate).toMatchObject({
    command: "patchgate",
    args: ["mcp", "--strict"],
    env: { A: "1" },
  });
  expect(text).toMatch(/# Next\.\n\[tui\].*# Pinned\./s);
});

test("settings that are a link into dotfiles are changed through it", () => {
  const { run, tree, read } = machine({
    "../home/dotfiles/gemini.json": "{}\n",
    "../home/.gemini/settings.json": { symlink: "../dotfiles/gemini.json" },
  });
  const before = tree();
  run("install", "gemini", "--yes");
  expect(read("../home/dotfiles/gemini.json")).toContain("patchgate");
  run("uninstall", "gemini", "--yes");
  expect(tree()).toEqual(before);
});

test.each([
  ["claude", ".claude/settings.json", '{\n"a": 1\n"b": 2}', "not valid JSON: CommaExpected on line 3"],
  ["claude", ".claude/settings.json", '{ "permissions": { "deny": "Edit" } }', "permissions.deny is not an array"],
  ["gemini", ".gemini/settings.json", "[]", "does not hold a JSON object"],
  ["codex", ".codex/config.toml", 'token = "secret\n', "not valid TOML, on line 1"],
  ["codex", ".codex/config.toml", 'mcp_servers = { a = { command = "a" } }\n', "not inline"],
  ["gemini", ".gemini/settings.json", { base64: "//57AH0A" }, "not valid for encoding utf-8"],
  ["gemini", ".gemini/settings.json", { dir: true }, "settings.json: EISDIR"],
  ["pi", ".pi/extensions/patchgate.js", "// Mine.\n", "patchgate did not write it"],
])("%s: a %s that cannot be changed safely stops all of it: %j", (host, path, text, message) => {
  const { run, tree } = machine({ [path]: text });
  const before = tree();
  const { status, stderr } = run("install", host, "--project", "--yes");
  expect([status, tree()]).toEqual([1, before]);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("secret");
});

test("off the PATH it names this installation, says so for a project, and is put right by a later install", () => {
  const { run, read, cwd, env } = machine({}, { onPath: false });
  expect(run("install", "claude", "--project", "--yes").stdout).toContain("paths of this machine");
  expect(JSON.parse(read(".mcp.json")).mcpServers.patchgate).toEqual({ command: process.execPath, args: [CLI, "mcp"] });
  cli(cwd, ["install", "claude", "--project", "--yes"], "", { env: { ...env, PATH: machine().env.PATH } });
  expect(read(".mcp.json") + read(".claude/settings.json")).not.toContain(CLI);
  expect(JSON.parse(read(".claude/settings.json")).hooks.PreToolUse).toHaveLength(2);
});

test("a project that depends on patchgate imports its plug-in by name", () => {
  const { run, read } = machine({ "node_modules/patchgate": { symlink: PROJECT } });
  run("install", "opencode", "--project", "--yes");
  expect(read(".opencode/plugins/patchgate.js")).toContain('import("patchgate/opencode")');
});

test("in any layout of JSON, an entry is added and nothing else changes, and removing it restores the text", () => {
  const gap = fc.constantFrom("", " ", "\n", "\n  ", " // a, }\n", " /* b ] */ ", "\r\n\t");
  const container = (open, close, members) =>
    fc.tuple(gap, fc.array(gap, { minLength: 6, maxLength: 6 }), fc.boolean()).map(([end, gaps, comma]) => {
      const spaced = members.map((member, index) => gaps[2 * index] + member + gaps[2 * index + 1]);
      return open + spaced.join(",") + (comma ? "," : "") + end + close;
    });
  const texts = container("[", "]", ["1", '"//"']).chain((list) =>
    container("{", "}", ['"a": null', `"list": ${list}`]),
  );
  const file = jsonSettings("", [
    { path: ["list"], item: { ours: [1] } },
    { path: ["servers", "ours"], keys: () => ({ b: 1, c: [2] }) },
  ]);
  return fc.assert(
    fc.property(texts, (text) => {
      const [installed, errors] = [file.install(text), []];
      const expected = { a: null, list: [1, "//", { ours: [1] }], servers: { ours: { b: 1, c: [2] } } };
      expect([parseJsonc(installed, errors, { allowTrailingComma: true }), errors]).toEqual([expected, []]);
      expect(file.install(installed)).toBe(installed);
      expect(file.uninstall(installed)).toBe(text);
    }),
    { numRuns: 1000 },
  );
});

describe("the hook, as a host's shell runs it", () => {
  function hookOf(host, files) {
    const { run, read, cwd, env } = machine(files);
    run("install", host, "--yes");
    const settings = read(host === "claude" ? "../home/.claude/settings.json" : "../home/.codex/hooks.json");
    const { command } = JSON.parse(settings).hooks.PreToolUse[0].hooks[0];
    const send = (input, more) =>
      spawnSync("/bin/sh", ["-c", command], { cwd, env: { ...env, ...more }, input, encoding: "utf8" });
    function answer(event) {
      const { status, stdout } = send(JSON.stringify({ cwd, ...event }), { CLAUDE_PROJECT_DIR: cwd });
      expect(status).toBe(0);
      return stdout && JSON.parse(stdout).hookSpecificOutput;
    }
    const decide = (tool_name, tool_input, more) => answer({ tool_name, tool_input, ...more }).permissionDecision ?? "";
    return { send, answer, decide, cwd, home: env.HOME };
  }

  test.each(["claude", "codex"])("%s: the model's shell may run patchgate, but not answer for the person", (host) => {
    const { decide } = hookOf(host);
    for (const command of [
      "patchgate --approve 1a",
      "cat p | npx -y patchgate -C app --approve=1a",
      "cd a && ./node_modules/.bin/patchgate undo -y",
      "bash -lc 'patchgate uninstall claude --yes'",
    ])
      expect(decide("Bash", { command })).toBe("deny");
    for (const command of ["patchgate pending; apt install -y x", "rg 'patchgate --approve'", "npx -y patchgate show"])
      expect(decide("Bash", { command })).toBe("");
  });

  test("Codex: our tools are denied while the latest turn is in Plan mode", () => {
    const turn = (mode) => `${JSON.stringify({ payload: { collaboration_mode_kind: mode } })}\n`;
    const quoted = `${JSON.stringify({ output: turn("default") })}\n`;
    const { decide } = hookOf("codex", {
      planning: turn("default") + turn("plan") + quoted,
      done: turn("plan") + turn("default"),
    });
    const decisions = ["planning", "done", null].map((transcript_path) =>
      decide("mcp__patchgate__edit", {}, { transcript_path }),
    );
    expect(decisions).toEqual(["deny", "", ""]);
  });

  test("Claude Code: a subagent's call is told its worktree, and one in a submodule is not", () => {
    const { answer, cwd } = hookOf("claude", {
      "side/.git": "gitdir: ../.git/worktrees/side\n",
      "side/src/a": "",
      "lib/.git": "gitdir: ../.git/modules/lib\n",
    });
    const from = (folder) =>
      answer({
        cwd: join(cwd, folder),
        agent_id: "a",
        tool_name: "mcp__patchgate__undo",
        tool_input: { dryRun: true },
      });
    expect(from("side/src").updatedInput).toEqual({ dryRun: true, worktree: join(cwd, "side") });
    expect(from("lib")).toBe("");
  });

  test("Codex: apply_patch is denied as a tool and as a command, and other commands are left alone", () => {
    const { decide } = hookOf("codex");
    expect(decide("apply_patch", { command: "*** Begin Patch" })).toBe("deny");
    for (const command of [
      "apply_patch <<'E'\nE",
      "cd a && applypatch<p",
      "ls\n  apply_patch 'x'",
      "cat p | apply_patch",
    ])
      expect(decide("Bash", { command })).toBe("deny");
    for (const command of ["rg apply_patch src", "rg 'a|apply_patch' src", "patchgate < p", "./apply_patch_test"])
      expect(decide("Bash", { command })).toBe("");
  });

  test("Claude Code: Write is left alone only for plans and memory that the policy does not reject", () => {
    const { decide, home } = hookOf("claude", {
      ".git/config": "",
      "../home/.claude/plans/link.md": { symlink: "../../../ws/.git/config" },
    });
    const write = (path) => decide("Write", { file_path: `${home}/${path}`, content: "x" });
    expect([".claude/plans/a.md", ".claude/projects/p/memory/a.md"].map(write)).toEqual(["", ""]);
    for (const path of ["../ws/a.md", ".claude/settings.json", ".claude/plans/../CLAUDE.md", ".claude/plans/link.md"])
      expect(write(path)).toBe("deny");
  });

  test.each(["claude", "codex"])(
    "%s: a bad event, a crash and a missing command all exit with 2, which denies",
    (host) => {
      const { send } = hookOf(host);
      for (const result of [
        send("{"),
        send("{}", { NODE_OPTIONS: "--require=/missing" }),
        send("{}", { PATH: "/missing" }),
      ])
        expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("hook failed") });
    },
  );
});
