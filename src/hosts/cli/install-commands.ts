import { Argument, type Command, Option } from "commander";
import type { Action } from "./action.js";
import type { InstallFlags } from "./install.js";

const HOSTS = ["claude", "codex", "gemini", "opencode", "pi"] as const;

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
}
