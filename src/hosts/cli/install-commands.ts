import { Argument, type Command, Option } from "commander";
import type { HookHost } from "../hook/hook.js";
import type { Action } from "./action.js";
import type { InstallFlags } from "./install.js";
import { readInput, write } from "./stdio.js";

const HOSTS = ["claude", "codex", "gemini", "opencode", "pi"] as const;
const MAX_EVENT_BYTES = 256 * 2 ** 20;

export type Host = (typeof HOSTS)[number];

export function addInstallCommands(program: Command, action: Action): void {
  for (const [direction, description] of [
    ["install", "make patchgate the way that an agent changes files"],
    ["uninstall", "take back what `install` added to an agent's settings"],
  ] as const) {
    program
      .command(direction)
      .description(description)
      .addArgument(new Argument("<host>", "the agent").choices(HOSTS))
      .option("--user", "for all of your projects (the default)")
      .addOption(new Option("--project", "for this project alone").conflicts("user"))
      .action(
        action<InstallFlags>(async (flags, host) =>
          (await import("./install.js")).installCommand(direction, host as Host, flags),
        ),
      );
  }

  program
    .command("hook", { hidden: true })
    .description("answer an agent's PreToolUse event; `install` sets this up")
    .addArgument(new Argument("<host>", "the agent").choices(["claude", "codex"] satisfies HookHost[]))
    .action(action(hookCommand));
}

async function hookCommand(_flags: unknown, host: string | undefined): Promise<number> {
  const { answerHook } = await import("../hook/hook.js");
  write(1, await answerHook(host as HookHost, readInput(undefined, MAX_EVENT_BYTES).toString()));
  return 0;
}
