// The Vercel AI SDK, with a call that waits for approval. A scripted model stands in for a real one.
import { generateText, isStepCount } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { patchTool } from "patchgate/ai";
import { inScratchFolder, PATCH } from "./scratch.js";

const script = [
  { type: "tool-call", toolCallId: "call-1", toolName: "apply_patch", input: JSON.stringify({ patch: PATCH }) },
  { type: "text", text: "Done." },
];
const model = new MockLanguageModelV4({
  doGenerate: async () => ({
    content: [script.shift()],
    finishReason: { unified: script.length > 0 ? "tool-calls" : "stop" },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  }),
});

await inScratchFolder(async (cwd) => {
  const tools = { apply_patch: patchTool({ cwd, policy: { approval: "always" } }) };
  const messages = [{ role: "user", content: "Greet the whole world." }];
  for (;;) {
    const result = await generateText({ model, tools, messages, stopWhen: isStepCount(10) });
    const asks = result.content.filter((part) => part.type === "tool-approval-request");
    if (asks.length === 0) break;
    const answers = asks.map((ask) => {
      console.log(tools.apply_patch.question(ask).text);
      // A real program waits for the person's answer here.
      return { type: "tool-approval-response", approvalId: ask.approvalId, approved: true };
    });
    messages.push(...result.responseMessages, { role: "tool", content: answers });
  }
});
