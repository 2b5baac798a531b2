import { Argument, type Command } from "commander";
import { PatchError, textOfLines } from "../../index.js";
import type { Action } from "./action.js";
import { type Flags, optionsOf } from "./run.js";
import { write } from "./stdio.js";

export function addAgentCommands(program: Command, action: Action): void {
  program
    .command("tool")
    .description("print the tool's definition for a model")
    .addArgument(
      new Argument("[form]", "what to print").choices(["schema", "grammar", "instructions"]).default("schema"),
    )
    .action(action(toolCommand));
  program.command("mcp").description("serve apply_patch, edit and undo over MCP, on stdio").action(action(mcpCommand));
}

async function toolCommand(_flags: Flags, form: string | undefined): Promise<number> {
  const { functionDefinition, INSTRUCTIONS } = await import("../agents/tool-text.js");
  if (form === "grammar") write(1, (await import("../agents/lark.generated.js")).LARK_GRAMMAR);
  else write(1, form === "instructions" ? INSTRUCTIONS : `${JSON.stringify(functionDefinition(), undefined, 2)}\n`);
  return 0;
}

async function mcpCommand(flags: Flags): Promise<number> {
  if (flags.approve !== undefined) {
    throw new PatchError({ code: "bad-option", message: "--approve names one plan, so a server cannot take it" });
  }
  const { serve } = await import("../mcp/serve.js");
  await serve(optionsOf(flags), (error) => write(2, textOfLines([`patchgate mcp: ${error.message}`])));
  return 0;
}
