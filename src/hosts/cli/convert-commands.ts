import { type Command, Option } from "commander";
import type { Action } from "./action.js";
import type { ConvertFlags } from "./convert.js";

export function addConvertCommands(program: Command, action: Action): void {
  program
    .command("convert")
    .description("print a unified or git diff as a patch envelope, or the reverse; writes no file")
    .argument("[file]", "the input (default: stdin)")
    .addOption(new Option("--to <format>", "what to print").choices(["envelope", "unified"]).default("envelope"))
    .option("-p, --strip <count>", "leading folders to drop from a diff's paths (default: its two names tell)")
    .action(action<ConvertFlags>(async (flags, file) => (await import("./convert.js")).convertCommand(flags, file)));
}
