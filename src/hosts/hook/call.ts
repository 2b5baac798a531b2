/** A PreToolUse event, as far as it is used. */
export interface ToolCall {
  readonly cwd: string;
  readonly transcript_path?: string | null;
  /** Only in a subagent's calls. */
  readonly agent_id?: string;
  readonly tool_name: string;
  readonly tool_input: { readonly command?: string; readonly file_path?: string };
}

/** Undefined leaves the call to the host. */
export type HookAnswer = ReturnType<typeof deny> | { readonly updatedInput: object } | undefined;

export const deny = (reason: string) => ({ permissionDecision: "deny", permissionDecisionReason: reason }) as const;

export const isOurTool = ({ tool_name }: ToolCall): boolean => tool_name.startsWith("mcp__patchgate__");
