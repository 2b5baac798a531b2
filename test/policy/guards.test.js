import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { applyPatch, assess, loadRuleset, openWorkspace, parsePatch, planPatch } from "patchgate";
import { afterEach, describe, expect, test, vi } from "vitest";
import { CWD, memoryWorkspace } from "../support/fuzz.js";
import { add, envelope, move, remove, update, workspace } from "../support/workspace.js";

afterEach(() => vi.unstubAllEnvs());

/** The rules that object to a patch, or "none". */
async function objections(sections, options) {
  const outcome = await applyPatch(envelope(...[sections].flat()), options);
  if (outcome.status === "applied") return "none";
  return [...new Set(outcome.findings.map(({ rule }) => rule))].join();
}
const inProject = () => ({ ...memoryWorkspace({ "project/a": "" }), cwd: `${CWD}/project` });
const words = (text) => text.trim().split(/\s+/);
const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8", stdio: "pipe" });

describe.each([
  [
    "secret",
    `.env_prod .env-local api/prod.env .dev.vars.staging .envrc local.settings.json id_rsa_work keys/github_ed25519
    AuthKey_1.p8 api.example.com.key .ssh/config _netrc .config/gh/hosts.yml auth.json .composer/auth.json .my.cnf
    kubeconfig .vault-token gcp-credentials.json serviceAccountKey.json client_secret_1.json config/secrets.prod.yml
    terraform.tfstate.backup terraform.tfvars secrets/db_password .zsh_history`,
  ],
  [
    "grants-permissions",
    `.claude/hooks/a.sh .claude/statusline.sh .claude.json .codex/rules/a.rules .codex/hooks.json .gemini/policies/a.toml
    opencode.jsonc .opencode/tools/a.ts .pi/mcp.json .cursor/cli.json .windsurf/hooks.json .clinerules/hooks/TaskStart
    .kiro/settings/mcp.json .github/hooks/a.json .aider.conf.yml .vscode/mcp.json web/.roo/mcp.json .unheard-of/mcp.json
    .unheard-of/settings.json .claude/skills/a/.claude/settings.json .claude/worktrees/a/.mcp.json .CLAUDE./Settings.json`,
  ],
  [
    "runs-code",
    `.husky/pre-push .githooks/commit-msg .pre-commit-config.yaml .config/lefthook.toml .vscode/tasks.json
    .vscode/settings.json .zed/tasks.json a.code-workspace .devcontainer/devcontainer.json .nvim.lua
    .venv/lib/site-packages/a.pth`,
  ],
  [
    "none",
    `AGENTS.md package.json .github/workflows/ci.yml .github/settings.yml .vscode/launch.json .env.local.example
    secrets.example.yaml .codex/prompts/a.md .codex/skills/a/run.py .claude/agents/a.md .gemini/commands/a.toml
    .cursor/rules/a.mdc .agents/skills/a/SKILL.md .claude/worktrees/a/src/hooks/b.ts src/hooks/pre-commit.ts
    locales/en/auth.json src/settings.json k8s/serviceaccount.yaml src/secrets/index.ts id_ed25519.pub tokens.json
    .env/pyvenv.cfg .bashrc .config/fish/config.fish .eslintrc.json src/config HEAD.md .azure/pipelines.yml`,
  ],
])("the rule %s", (rule, paths) => {
  test.each(words(paths))("is for %s", async (path) =>
    expect(await objections(add(path, "x"), inProject())).toBe(rule),
  );
});

test("a workspace in a hidden folder is no agent's settings", async () => {
  const options = { ...memoryWorkspace({ ".tmp1/a": "" }), cwd: `${CWD}/.tmp1` };
  expect(await objections(add("settings.json", "{}"), options)).toBe("none");
});

describe("a home folder's start-up files", () => {
  test.each(words(".zshenv .bash_profile .gitconfig .config/fish/conf.d/a.fish Library/LaunchAgents/a.plist"))(
    "include %s",
    async (path) => {
      const cwd = workspace();
      vi.stubEnv("HOME", cwd);
      vi.stubEnv("USERPROFILE", cwd);
      expect(await objections(add(path, "x"), { cwd })).toBe("runs-code");
    },
  );

  test.each([
    [".bashrc", "../ws/bashrc"],
    [".config/fish/conf.d/a.fish", "../../../../ws/bashrc"],
  ])("are guarded in the repository that %s links to", async (name, symlink) => {
    const cwd = workspace({ bashrc: "1\n", unused: "1\n", [`../home/${name}`]: { symlink } });
    vi.stubEnv("HOME", join(cwd, "../home"));
    expect(await objections(remove("bashrc"), { cwd })).toBe("runs-code");
    expect(await objections(remove("unused"), { cwd })).toBe("none");
  });
});

describe("git's hooks", () => {
  test.each([
    "[core]\n\thooksPath = tools/my hooks\n",
    '\uFEFF[CORE] HooksPath="tools/my hooks" ; why\r\n',
    "[core]\nbare\n# [other]\nhookspath = ./tools/\\\nmy hooks/ # why\n",
    '[alias]\na = "[x] #"\n[include]\npath = ../shared\n',
    '[includeIf "gitdir:**"]\npath = ../shared\n',
  ])("are where git finds them by %j", async (config) => {
    const cwd = workspace({ "tools/a": "", shared: "[core]\nhooksPath = tools/my hooks\n" });
    git(cwd, "init");
    fs.writeFileSync(join(cwd, ".git/config"), config);
    expect(git(cwd, "config", "core.hooksPath")).toContain("tools/my hooks");
    expect(await objections(add("tools/my hooks/pre-commit", "x"), { cwd })).toBe("runs-code");
    expect(await objections(add("my hooks/lib.sh", "x"), { cwd: join(cwd, "tools") })).toBe("runs-code");
    expect(await objections(add("tools/build.sh", "x"), { cwd })).toBe("none");
  });

  test.each([
    ["the user's settings", { "../home/.gitconfig": "[core]\nhooksPath = ~/../ws/h\n" }, "h/pre-push"],
    ["a file that the settings include", { ".git/config": "[include]\npath = ../team.ini\n" }, "team.ini"],
    ["a link in .git/hooks", { ".git/hooks/pre-commit": { symlink: "../../lint.sh" } }, "lint.sh"],
    ["a link in place of .git/hooks", { ".git/hooks": { symlink: "../h" } }, "h/pre-push"],
    ["a repository inside", { "sub/.git/config": "[core]\nhooksPath = h\n" }, "sub/h/pre-push"],
    ["a hook in the settings", { ".git/config": '[hook "a"]\ncommand = sh tools/lint --fix .\n' }, "tools/lint"],
    ["a filter's command", { ".git/config": '[filter "a"]\nclean = python \\"my tool.py\\" %f\n' }, "my tool.py"],
    ["a monitor with arguments", { ".git/config": "[core]\nfsmonitor = tools/watch -q\n" }, "tools/watch"],
    ["a template", { "../home/.gitconfig": "[init]\ntemplateDir = ~/../ws/t\n" }, "t/hooks/pre-push"],
    ["a repository above", { ".git/HEAD": "", "../.git/config": "[core]\nhooksPath = ws/h\n" }, "h/pre-push"],
    ["settings of over 1 MiB", { ".git/config": `${"#\n".repeat(2 ** 19)}[core]\nhooksPath = h\n` }, "h/pre-push"],
    ["the work tree's own top", { ".git/config": "[core]\nhooksPath = .\n" }, "pre-push"],
    [
      "the main work tree's settings",
      {
        ".git": "gitdir: ../main/.git/worktrees/ws\n",
        "../main/.git/worktrees/ws/commondir": "../..\n",
        "../main/.git/config": "[core]\nhooksPath = h\n",
      },
      "h/pre-push",
    ],
  ])("are found through %s", async (_, tree, path) => {
    const cwd = workspace(tree);
    vi.stubEnv("HOME", join(cwd, "../home"));
    expect(await objections(add(path, "x"), { cwd })).toBe("runs-code");
    expect(await objections(add("other", "x"), { cwd })).toBe("none");
  });
});

test.each([
  ["in another case", {}, add("Tools/H/pre-push", "x")],
  ["in place of a link", { "tools/h": { symlink: "../cfg" } }, [remove("tools/h"), add("tools/h/pre-push", "x")]],
  ["by moving a link above it", { link: { symlink: "cfg" } }, move("link", "tools")],
])("the hooks' folder cannot be made unasked %s", async (_, tree, sections) => {
  const cwd = workspace({ ".git/config": "[core]\nhooksPath = tools/h\n", "cfg/a": "", ...tree });
  expect(await objections(sections, { cwd })).toBe("runs-code");
});

test("another root has the same guards as the workspace", async () => {
  const cwd = workspace({ "../lib/.git/config": "[core]\nhooksPath = h\n" });
  const options = { cwd, policy: { roots: ["../lib"] } };
  expect(await objections(add("../lib/h/pre-push", "x"), options)).toBe("runs-code");
  expect(await objections(add("../lib/.unheard-of/settings.json", "x"), options)).toBe("grants-permissions");
  expect(await objections(add("../lib/a", "x"), options)).toBe("none");
});

describe("a git folder under another name", () => {
  test("cannot be given its HEAD unasked, by an Add or a move", async () => {
    const cwd = workspace({ a: "ref: refs/heads/main\n" });
    expect(await objections(add("store/HEAD", "ref: refs/heads/main"), { cwd })).toBe("runs-code");
    expect(await objections(move("a", "store/HEAD"), { cwd })).toBe("runs-code");
    expect(await objections(add("page/HEAD", "<title>"), { cwd })).toBe("none");
  });

  test("keeps its settings and hooks guarded, and a work tree inside it ordinary", async () => {
    const cwd = workspace();
    git(cwd, "init", "--bare", "store");
    git(cwd, "-C", "store", "config", "remote.a.url", "https://hunter2@example.com");
    expect(await objections(add("store/hooks/update", "x"), { cwd })).toBe("runs-code");
    const preview = await applyPatch(envelope(remove("store/config")), { cwd, dryRun: true });
    expect(JSON.stringify(preview)).not.toContain("hunter2");
    expect(await objections(add("store/main/src/config", "x"), { cwd })).toBe("none");
  });

  test("is known when the stages are run one by one", async () => {
    const options = memoryWorkspace({ "store/HEAD": "ref: refs/heads/main\n" });
    const ruleset = (await loadRuleset(options)).value;
    const plan = await planPatch(parsePatch(envelope(add("store/config", "x"))).value, options);
    expect(assess(plan.value, ruleset).decision).toBe("ask");
  });
});

test.each([
  ["the target of any secret's link", { ".env.local": { symlink: "cfg/a" } }, remove("cfg/a"), "secret"],
  ["that of a link beside it", { "cfg/.env": { symlink: "a" } }, remove("cfg/a"), "secret"],
  ["that of an agent's", { ".claude/settings.json": { symlink: "../cfg/a" } }, remove("cfg/a"), "grants-permissions"],
  ["a name in a linked folder", { "x/.vscode": { symlink: "../cfg" } }, add("x/.vscode/tasks.json", "x"), "runs-code"],
  [
    "a link that becomes an editor's folder",
    { link: { symlink: "cfg" } },
    move("link", ".vscode"),
    "grants-permissions",
  ],
  ["that of a hook's", { ".claude/hooks/a": { symlink: "../../cfg/a" } }, remove("cfg/a"), "grants-permissions"],
  ["that of a package's editor", { "cfg/.vscode/tasks.json": { symlink: "../a" } }, remove("cfg/a"), "runs-code"],
  [
    "that of one link among hundreds",
    Object.fromEntries([...Array(300).keys(), "z.env"].map((name) => [name, { symlink: name > -1 ? "b" : "cfg/a" }])),
    remove("cfg/a"),
    "secret",
  ],
  ["no skill behind a link", { ".claude/skills": { symlink: "../cfg" } }, remove("cfg/a"), "none"],
  ["nor one through it", { ".claude/skills": { symlink: "../cfg" } }, remove(".claude/skills/a"), "none"],
  ["nothing for a loop of links", { ".env": { symlink: ".env" } }, remove("cfg/a"), "none"],
])("a guard covers %s", async (_, tree, section, rule) => {
  expect(await objections(section, { cwd: workspace({ "cfg/a": "1\n", ...tree }) })).toBe(rule);
});

test("a subagent's prompt asks only when its header's hooks or permissions could change", async () => {
  const path = ".claude/agents/a.md";
  const options = () => memoryWorkspace({ [path]: "---\npermissionMode: plan\n---\nReview.\n" });
  expect(await objections(update(path, "Review.", "Read."), options())).toBe("none");
  const wider = update(path, "permissionMode: plan", "permissionMode: bypassPermissions");
  expect(await objections(wider, options())).toBe("grants-permissions");
});

test.each([
  ["grants-permissions", "---", "{name: a, hooks: {}}", "---"],
  ["grants-permissions", "---", "permission:", "  bash: allow"],
  ["grants-permissions", "---", "allowed-tools:", "  - Bash", "---"],
  ["grants-permissions", "---js", "{}", "---"],
  ["none", "---", "description: Edit text", "allowed-tools: Read, Grep", "---", "hooks: are explained here"],
])("the rule %s is for a prompt that starts %s %s, also behind a link", async (rule, ...lines) => {
  const cwd = workspace({ "shared/a": "", ".claude/agents": { symlink: "../shared" } });
  for (const path of [".opencode/agents/a.md", ".claude/agents/b.md", "shared/c.md"])
    expect(await objections(add(path, ...lines), { cwd })).toBe(rule);
});

test("dropping a subagent's permissions asks", async () => {
  const path = ".opencode/agents/a.md";
  const options = memoryWorkspace({ [path]: "---\npermission: deny\n---\n" });
  expect(await objections(update(path, "permission: deny", "name: a"), options)).toBe("grants-permissions");
});

test.each([
  ["CODEX_HOME", "state", "state/config.toml", "grants-permissions"],
  ["CODEX_HOME", "state", "state/skills/a/run.py", "none"],
  ["XDG_CONFIG_HOME", "xdg", "xdg/fish/config.fish", "runs-code"],
  ["ZDOTDIR", ".", ".zshrc", "runs-code"],
  ["GOOGLE_APPLICATION_CREDENTIALS", "app-4f2a.json", "app-4f2a.json", "secret"],
])("with %s at %s, %s gets the rule %s", async (variable, value, path, rule) => {
  const cwd = workspace();
  vi.stubEnv(variable, join(cwd, value));
  expect(await objections(add(path, "x"), { cwd })).toBe(rule);
  expect(await objections(add("src/a.js", "x"), { cwd })).toBe("none");
});

test("an allow rule lifts a guard only by naming the file", async () => {
  const allowing = (glob) => ({ ...inProject(), policy: { rules: [{ verdict: "allow", paths: [glob] }] } });
  expect(await objections(add(".vscode/tasks.json", "x"), allowing(".vscode"))).toBe("runs-code");
  expect(await objections(add(".vscode/tasks.json", "x"), allowing(".vscode/*.json"))).toBe("none");
});

test("a patch that is planned again sees a repository that has appeared meanwhile", async () => {
  const cwd = workspace({ "bare/config": "a\n" });
  const proposal = await (await openWorkspace({ cwd })).prepare(envelope(update("bare/config", "a", "A")));
  fs.writeFileSync(join(cwd, "bare/HEAD"), "ref: refs/heads/main\n");
  fs.appendFileSync(join(cwd, "bare/config"), "b\n");
  const { findings } = await proposal.commit({ replan: true });
  expect(findings.map(({ rule }) => rule)).toContain("runs-code");
});
