// Installs the five hosts outside the project, and runs test/real-hosts in a network that has only loopback.
// Arguments go to vitest: `npm run test:hosts -- -t codex`. PATCHGATE_HOSTS names the directory for the hosts.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

const HOSTS = {
  "@anthropic-ai/claude-code": "2.1.361",
  "@earendil-works/pi-coding-agent": "1.12.0",
  "@google/gemini-cli": "0.72.0",
  "@openai/codex": "0.182.0",
  "opencode-ai": "1.19.6",
};

const lacking = ["unshare", "ip", "tmux", "git"].filter((name) => spawnSync(name, ["-V"]).error);
if (lacking.length > 0) {
  console.error(`test:hosts runs on Linux, and needs: ${lacking.join(", ")}`);
  process.exit(2);
}

const directory = resolve(process.env.PATCHGATE_HOSTS ?? join(homedir(), ".cache/patchgate-hosts"));
const outdated = Object.entries(HOSTS).filter(([name, version]) => {
  const manifest = join(directory, "node_modules", name, "package.json");
  return !fs.existsSync(manifest) || JSON.parse(fs.readFileSync(manifest, "utf8")).version !== version;
});
if (outdated.length > 0) {
  const packages = outdated.map(([name, version]) => `${name}@${version}`);
  execFileSync("npm", ["install", "--prefix", directory, "--save-exact", "--no-audit", ...packages], {
    stdio: "inherit",
  });
}

const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", "test/real-hosts/vitest.config.js"];
const withLoopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
const { status } = spawnSync(
  "unshare",
  ["--map-root-user", "--net", ...withLoopback, process.execPath, ...vitest, ...process.argv.slice(2)],
  { stdio: "inherit", env: { ...process.env, PATCHGATE_HOSTS_BIN: join(directory, "node_modules/.bin") } },
);
process.exit(status ?? 1);
