// A hand-written loop over the Responses API. A scripted `fetch` stands in for the API: remove it to use the real one.
import OpenAI from "openai";
import { answerPatchCalls, builtInTool } from "patchgate/openai";
import { DIFF, inScratchFolder } from "./scratch.js";

const operation = { type: "update_file", path: "greeting.txt", diff: DIFF };
const script = [[{ type: "apply_patch_call", call_id: "call-1", status: "completed", operation }], []];
const fetch = async () => Response.json({ object: "response", status: "completed", output: script.shift() });
const client = new OpenAI({ apiKey: "offline", fetch });

await inScratchFolder(async (cwd) => {
  const input = [{ role: "user", content: "Greet the whole world." }];
  for (;;) {
    const response = await client.responses.create({ model: "gpt-5.1", tools: [builtInTool], input });
    const { outputs } = await answerPatchCalls(response, { cwd });
    if (outputs.length === 0) break;
    input.push(...response.output, ...outputs);
  }
});
