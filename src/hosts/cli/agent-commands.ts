import type { Command } from "commander";
import type { Action } from "./action.js";

export function addAgentCommands(_program: Command, _action: Action): void {}
