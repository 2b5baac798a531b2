import { resolve } from "node:path";
import { expand } from "brace-expansion";
import { expect, test } from "vitest";
import { guardsOn } from "../../src/policy/guarded-names.js";
import { agentSettings } from "../../src/policy/names/agents.js";
import { commands } from "../../src/policy/names/commands.js";
import { secrets } from "../../src/policy/names/secrets.js";

const anchors = { workspace: resolve("/w"), home: resolve("/h") };
const guards = (path) => guardsOn(resolve(path.replace(/^~/, "/h").replace(/^(?!\/)/, "/w/")), anchors);
const words = (text) => text.trim().split(/\s+/);

test("every spelling of every listed name gets its rule", () => {
  const missed = [...secrets(), ...agentSettings(), ...commands()].flatMap(({ rule, names }) =>
    Object.values(names)
      .flat()
      .flatMap((name) => expand(name))
      .map((name) => name.replaceAll("**/", "a/b/").replaceAll("*", "x").replace(/\/$/, "/x"))
      .filter((path) => !guards(path).some((guard) => guard.rule === rule)),
  );
  expect(missed).toEqual([]);
});

test.each([
  [".pgpass", "PostgreSQL keeps keys, passwords or tokens in it"],
  ["mise.toml", "mise runs it when a shell enters the folder"],
  [".kiro/hooks/a.kiro.hook", "Kiro takes permissions, hooks or plug-ins from its folder"],
])("the reason for %s names the tool", (path, reason) => expect(guards(path)[0].reason).toBe(reason));

test.each([
  ...words(".env~ #.env# .npmrc.bak .pgpass.old a.pem.orig credentials.json.1 secrets.bak.yml .netrc_backup"),
  ...[".env copy", "credentials (1).json", "kaggle - Copy.json"],
])("the copy %s is a secret", (path) => expect(guards(path)[0].rule).toBe("secret"));

test.each([
  ["certs/localhost:8443.key", "secret"],
  ["public.example.com.key", "secret"],
  [".v\u017fcode/ta\u017fks.json", "runs-code"],
  [".pre-commit-con\ufb01g.yaml", "runs-code"],
  ["~/AppData/Roaming/gcloud/access_tokens.db", "secret"],
  ["~/AppData/Roaming/GitHub CLI/hosts.yml", "secret"],
  ["~/AppData/Local/nvim/init.lua", "runs-code"],
  ["~/Library/Application Support/nushell/config.nu", "runs-code"],
  ["~/OneDrive/Documents/PowerShell/profile.ps1", "runs-code"],
  ["/mnt/c/Users/a/.bashrc", "runs-code"],
  ["~/.unheard-ofrc", "runs-code"],
  [".claude/skills/a/.lsp.json", "grants-permissions"],
  [".github/hooks/hooks.example.json", "grants-permissions"],
])("%s gets the rule %s", (path, rule) => expect(guards(path)[0].rule).toBe(rule));

test.each(
  words(`.ssh/id_ed25519.pub keys/public.pem jwt_public_key.pem example.tfvars sample.secrets.yaml
  .claude/settings.example.json .codex/config.toml.example .github/workflows/rotate-secrets.yml .github/prompts/a.md
  chart/templates/secret.yaml k8s/db-sealed-secret.yaml .nvmrc .tool-versions .python-version .vscode/tasks.json.bak
  gradle.properties bunfig.toml flake.nix src/promise.toml src/token.ts .devcontainer/Dockerfile .cargo/config.toml
  .config/goose/skills/a/run.py ~/.prettierrc ~/src/main.rs ~/project/.zshrc ~/AppData/Local/Temp/a/index.js`),
)("%s is an everyday file", (path) => expect(guards(path)).toEqual([]));
