// Compiled by examples.test.js, and never run: the real SDKs must accept what the adapters make.
import { applyPatchTool, type RunToolApprovalItem, tool } from "@openai/agents-core";
import { generateText, type LanguageModel } from "ai";
import * as version6 from "ai6";
import type OpenAI from "openai";
import { createSession, type Outcome } from "patchgate";
import { patchTool } from "patchgate/ai";
import { answerPatchCalls, builtInTool, customTool, functionTool, patchEditor, patchFunction } from "patchgate/openai";

export async function responses(client: OpenAI) {
  const response = await client.responses.create({ tools: [builtInTool, customTool, functionTool] });
  const { outputs } = await answerPatchCalls(response, createSession(), { signal: AbortSignal.abort() });
  return client.responses.create({ input: outputs });
}

export function agents(item: RunToolApprovalItem) {
  const patches = patchEditor({ cwd: "." }, { shownPlans: new Map() });
  return [applyPatchTool(patches), tool(patchFunction()), patches.question(item)?.text];
}

export async function vercel(model: LanguageModel): Promise<Outcome | undefined> {
  const tools = { apply_patch: patchTool() };
  const { content, staticToolResults } = await generateText({ model, tools, prompt: "" });
  for (const part of content) if (part.type === "tool-approval-request") tools.apply_patch.question(part);
  return staticToolResults[0]?.output;
}

export function withToolApproval(model: LanguageModel) {
  const tools = { apply_patch: patchTool() };
  return generateText({ model, tools, prompt: "", toolApproval: { apply_patch: tools.apply_patch.approval } });
}

export function vercel6(model: version6.LanguageModel) {
  return version6.generateText({ model, tools: { apply_patch: patchTool() }, prompt: "" });
}
