// The Agents SDK, with a run that pauses for approval. A scripted model stands in for a real one.
import { Agent, applyPatchTool, Runner, setTracingDisabled } from "@openai/agents-core";
import { assistantMessage, ScriptedModel } from "@openai/agents-core/testing";
import { patchEditor } from "patchgate/openai";
import { DIFF, inScratchFolder } from "./scratch.js";

setTracingDisabled(true);
const operation = { type: "update_file", path: "greeting.txt", diff: DIFF };
const model = new ScriptedModel([
  [{ type: "apply_patch_call", callId: "call-1", status: "completed", operation }],
  [assistantMessage("Done.")],
]);

await inScratchFolder(async (cwd) => {
  const patches = patchEditor({ cwd, policy: { approval: "always" } });
  const agent = new Agent({ name: "editor", model, tools: [applyPatchTool(patches)] });
  const runner = new Runner({ tracingDisabled: true });

  let result = await runner.run(agent, "Greet the whole world.");
  while (result.interruptions.length > 0) {
    for (const item of result.interruptions) {
      console.log(patches.question(item).text);
      result.state.approve(item); // A real program waits for the person's answer here.
    }
    result = await runner.run(agent, result.state);
  }
});
