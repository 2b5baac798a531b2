// A person's machine in a scratch directory: a home, a git project, and patchgate and one host on the PATH.
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import { CLI } from "../support/workspace.js";
import { startModel } from "./model.js";

const HOST_TIMEOUT_MS = 60_000;
/** An interface drops keys that come as soon as a dialog is drawn. */
const KEY_PAUSE_MS = 1000;

export async function createMachine(host, files) {
  const root = fs.mkdtempSync(join(tmpdir(), "machine-"));
  const [home, project, bin, tmp] = ["home", "project", "bin", "tmp"].map((name) => join(root, name));
  for (const directory of [home, project, bin, tmp]) fs.mkdirSync(directory);
  fs.symlinkSync(CLI, join(bin, "patchgate"));

  const model = await startModel();
  const offline = host.offline({ url: model.url, home, project });
  // Nothing is inherited, so no host can find the real user's settings or keys.
  const env = {
    PATH: [bin, process.env.PATCHGATE_HOSTS_BIN, dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter),
    HOME: home,
    TMPDIR: tmp,
    // Not the default, to show that the host's patchgate and the person's agree on where history is.
    XDG_STATE_HOME: join(home, "state"),
    LANG: "C.UTF-8",
    SHELL: "/bin/bash",
    ...offline.env,
  };
  writeFiles(home, offline.files);
  execFileSync("git", ["init", "-q"], { cwd: project, env });

  function run([command, ...args], input = "") {
    return new Promise((resolve) => {
      const options = { cwd: project, env, timeout: HOST_TIMEOUT_MS, killSignal: "SIGKILL", maxBuffer: 1 << 26 };
      const child = execFile(command, args, options, (_error, stdout, stderr) =>
        resolve({ status: child.exitCode, output: stdout + stderr }),
      );
      child.stdin.end(input);
    });
  }

  const read = (name) =>
    fs.existsSync(join(project, name)) ? fs.readFileSync(join(project, name), "utf8") : undefined;
  return {
    home,
    project,
    bin,
    read,
    patchgate: (...args) => run(["patchgate", ...args]),
    async commit() {
      await run(["git", "add", "-A", "--", ":!.claude"]);
      await run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Start"]);
    },
    reset: () => writeFiles(project, files),
    close: model.close,

    /** Runs the host with nobody there. Rejects if it hangs, or stops before the model has read every result. */
    async headless(calls, flags = host.editing) {
      const conversation = model.play(calls);
      const { status, output } = await run(host.headless(flags));
      if (status === null || conversation.replies.length < calls.length)
        throw new Error(`exit ${status} after ${JSON.stringify(conversation.replies)}:\n${output.slice(-3000)}`);
      return conversation;
    },

    /** Runs the host in a terminal, until the test ends or `quit` is called. */
    interactive(calls, flags = host.editing, prompt = ["go"]) {
      const conversation = model.play(calls);
      const socket = join(fs.mkdtempSync(join(root, "tmux-")), "socket");
      const tmux = (...args) =>
        execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], { cwd: project, env, encoding: "utf8" });
      tmux("new-session", "-d", "-x", "120", "-y", "45", "--", ...host.interactive(flags, prompt));
      let running = true;
      const quit = () => {
        if (running) tmux("kill-server");
        running = false;
      };
      const until = (check) => vi.waitFor(check, { timeout: HOST_TIMEOUT_MS, interval: 250 });
      /** Resolves to the screen, once it matches. */
      const see = (pattern) =>
        until(() => {
          const screen = tmux("capture-pane", "-p");
          if (!pattern.test(screen)) throw new Error(`${pattern} is not on the screen:\n${screen}`);
          return screen;
        });
      async function press(...keys) {
        for (const key of keys) {
          await setTimeout(KEY_PAUSE_MS);
          tmux("send-keys", key);
        }
      }
      onTestFinished(quit);
      return { ...conversation, see, press, quit };
    },
  };
}

function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name);
    fs.rmSync(path, { force: true });
    if (content === undefined) continue;
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, undefined, 2));
  }
}
