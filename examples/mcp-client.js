// An MCP client that starts `patchgate mcp`, sends a patch, and answers the server's question.
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { inScratchFolder, PATCH } from "./scratch.js";

const patchgate = join(import.meta.dirname, "../dist/cli.js");

await inScratchFolder(async (cwd) => {
  const client = new Client({ name: "example", version: "1.0.0" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler("elicitation/create", async ({ params }) => {
    console.log(params.message);
    return { action: "accept", content: { approve: true } }; // A real client waits for the person's answer here.
  });
  const args = [patchgate, "mcp", "-C", cwd, "--approval", "always", "--no-history"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  const result = await client.callTool({ name: "apply_patch", arguments: { patch: PATCH } });
  console.log(result.content[0].text);
  await client.close();
});
