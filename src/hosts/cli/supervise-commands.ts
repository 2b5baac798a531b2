import type { Command } from "commander";
import type { Action } from "./action.js";

const load = () => import("./supervise.js");

export function addSuperviseCommands(program: Command, action: Action): void {
  program
    .command("history")
    .description("list the patches that can be undone, newest first")
    .option("--undone", "list those that can be redone instead")
    .action(action(async (flags) => (await load()).historyCommand(flags)));
  program
    .command("show")
    .description("print the diff of the last patch")
    .argument("[id]", "another patch, from `history` or `pending`")
    .action(action(async (flags, id) => (await load()).showCommand(flags, id)));
  program
    .command("undo")
    .description("take back the last patch, and keep later edits")
    .argument("[id]", "another patch, from `history`")
    .action(action(async (flags, id) => (await load()).takeBackCommand("undo", flags, id)));
  program
    .command("redo")
    .description("take back the last undo")
    .argument("[id]", "another patch, from `history --undone`")
    .action(action(async (flags, id) => (await load()).takeBackCommand("redo", flags, id)));
  program
    .command("pending")
    .description("list the plans that wait for --approve")
    .action(action(async (flags) => (await load()).pendingCommand(flags)));
  program
    .command("dismiss")
    .description("drop a waiting plan without applying it")
    .argument("<id>", "a plan, from `pending`")
    .action(action(async (flags, id) => (await load()).dismissCommand(flags, id as string)));
}
