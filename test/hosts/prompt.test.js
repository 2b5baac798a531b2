import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacks } from "../support/programs.js";
import { add, CLI, cli, envelope, PROJECT, update, workspace } from "../support/workspace.js";

const PATCH = envelope(update(".env", "MODE=dev", "MODE=live"), add("src/new.js", "export {};"));

/** Runs a shell command in a real terminal, with the patch in ../patch. */
function terminal(command = `cat ../patch | node ${CLI}`, patch = PATCH) {
  const cwd = workspace({ ".env": "MODE=dev\n", "../patch": patch });
  const tmux = (...args) => execFileSync("tmux", ["-S", join(dirname(cwd), "tmux"), ...args], { encoding: "utf8" });
  const script = `trap : INT; unset NO_COLOR; ${command}; echo "exit $?"; sleep 60`;
  tmux("-f", "/dev/null", "new-session", "-d", "-x", "120", "-y", "150", "-c", cwd, "sh", "-c", script);
  onTestFinished(() => tmux("kill-server"));
  const screen = (...flags) => tmux("capture-pane", "-p", "-J", ...flags);
  return {
    cwd,
    screen,
    type: (...keys) => tmux("send-keys", ...keys),
    shows: (text) => expect.poll(() => screen(), { timeout: 20_000 }).toContain(text),
    env: () => fs.readFileSync(join(cwd, ".env"), "utf8"),
  };
}

describe.skipIf(lacks("tmux"))("on a terminal in tmux, with the patch piped in", () => {
  test.each([
    [["y", "Enter"], "exit 0", "MODE=live\n"],
    [["n", "Enter"], "exit 4", "MODE=dev\n"],
    [["C-c"], "exit 4", "MODE=dev\n"],
    [["C-d"], "exit 4", "MODE=dev\n"],
  ])("%j gives %s", async (keys, exit, content) => {
    const run = terminal();
    await run.shows("Apply?");
    expect(run.screen()).toMatch(/modified +\.env +\+1 -1\n +new +src\/new\.js +\+1 -0\n +new folder +src\//);
    expect(run.screen("-e")).toContain("\x1b[7mlive");
    run.type(...keys);
    await run.shows(exit);
    expect(run.env()).toBe(content);
  });

  test("an install does not offer to be remembered", async () => {
    const run = terminal(`node ${CLI} install pi --project`);
    await run.shows("Apply? [y]es  [n]o  [d]");
    run.type("n", "Enter");
    await run.shows("exit 4");
  });

  test("a file that changes while it waits is not overwritten", async () => {
    const run = terminal();
    await run.shows("Apply?");
    fs.appendFileSync(join(run.cwd, ".env"), "PORT=1\n");
    run.type("y", "Enter");
    await run.shows("exit 1");
    expect(run.env()).toBe("MODE=dev\nPORT=1\n");
    expect(fs.readdirSync(run.cwd)).toEqual([".env"]);
  });

  test("always is remembered for that path and permission alone", async () => {
    const run = terminal();
    await run.shows("Apply?");
    run.type("a", "Enter");
    await run.shows("exit 0");
    expect(cli(run.cwd, [], envelope(update(".env", "MODE=live", "MODE=test"))).status).toBe(0);
    expect(cli(run.cwd, [], envelope("*** Delete File: .env\n")).status).toBe(3);
  });

  test("a long diff says that it is clipped, d shows it all, and NO_COLOR is honoured", async () => {
    const lines = Array.from({ length: 60 }, (_, index) => `KEY${index}=\x1b[2J`);
    const run = terminal(`NO_COLOR=1 node ${CLI} < ../patch`, envelope(add("\x1b[H.pem", ...lines)));
    await run.shows("Apply?");
    expect(run.screen()).toContain("diff clipped");
    expect(run.screen()).not.toContain("KEY59");
    run.type("d", "Enter");
    await run.shows("+KEY59=\\u{1b}[2J");
    expect(run.screen()).toContain("ask: create \\u{1b}[H.pem");
    expect(run.screen("-e")).not.toContain("\x1b");
  });

  test("a yes that was typed before the question does not answer it", async () => {
    const run = terminal(`while [ ! -e ../go ]; do sleep 0.05; done; node ${CLI} < ../patch`);
    run.type("y", "Enter");
    await run.shows("y\n");
    fs.writeFileSync(join(run.cwd, "../go"), "");
    await run.shows("Apply?");
    run.type("n", "Enter");
    await run.shows("exit 4");
    expect(run.env()).toBe("MODE=dev\n");
  });

  test("apply_patch never prompts", async () => {
    await terminal(`node ${join(PROJECT, "dist/apply-patch.js")} < ../patch`).shows("exit 3");
  });

  test("with nothing piped in, it prints its usage instead of waiting", async () => {
    const run = terminal(`node ${CLI}`);
    await run.shows("exit 2");
    expect(run.screen()).toContain("Usage: patchgate");
  });
});
