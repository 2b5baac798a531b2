// A scripted model on loopback, in the four wire formats that the hosts speak.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const since = (items, isModelTurn) => items.slice(items.findLastIndex(isModelTurn) + 1);
const fromModel = (message) => message.role === "assistant";

/**
 * By the end of the request's path. `newest` is what the host added since the model last spoke, and `stream` the events
 * of an answer: a call, or without one the final words.
 */
const FORMATS = {
  "/responses": {
    // Codex also asks for a thread's title, in a fixed format. Code mode declares its tools among the input.
    isTurn: ({ tools, input, text }) => !text?.format && (tools?.length > 0 || input.some((item) => item.tools)),
    newest: ({ input }) => since(input, ({ type }) => type?.endsWith("_call")).map(({ output }) => output),
    stream(call, id) {
      const named = call && { call_id: id, name: call.name, namespace: call.namespace };
      let item = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Finished." }] };
      if (typeof call?.input === "string") item = { ...named, type: "custom_tool_call", input: call.input };
      else if (call) item = { ...named, type: "function_call", arguments: JSON.stringify(call.input) };
      return [
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", output_index: 0, item: { id, ...item } },
        { type: "response.completed", response: { id } },
      ];
    },
  },
  "/messages": {
    newest: ({ messages }) =>
      since(messages, fromModel)
        .flatMap(({ content }) => content)
        .map((part) => part.content),
    stream(call, id) {
      const [content_block, delta] = call
        ? [
            { type: "tool_use", id, name: call.name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
          ]
        : [
            { type: "text", text: "" },
            { type: "text_delta", text: "Finished." },
          ];
      const usage = { input_tokens: 1, output_tokens: 1 };
      return [
        {
          type: "message_start",
          message: { id: `msg_${id}`, role: "assistant", model: "scripted", content: [], usage },
        },
        { type: "content_block_start", index: 0, content_block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
        { type: "message_stop" },
      ];
    },
  },
  "/chat/completions": {
    newest: ({ messages }) => since(messages, fromModel).map(({ content }) => content),
    stream(call, id) {
      const invoked = call && { name: call.name, arguments: JSON.stringify(call.input) };
      const said = call
        ? { tool_calls: [{ index: 0, id, type: "function", function: invoked }] }
        : { content: "Finished." };
      return [
        {
          id,
          choices: [{ index: 0, delta: { role: "assistant", ...said }, finish_reason: call ? "tool_calls" : "stop" }],
        },
      ];
    },
  },
  ":streamGenerateContent": {
    newest: ({ contents }) => contents.at(-1).parts.map((part) => part.functionResponse?.response),
    stream(call) {
      const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: "Finished." };
      return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
    },
  },
};

/** All the text in a tool's result, whatever its shape. */
const textIn = (value) =>
  typeof value === "string"
    ? value
    : Object.entries(value ?? {})
        .map(([key, inner]) => (key === "type" ? "" : textIn(inner)))
        .join("");

/**
 * `play(calls)` makes the model send one `{ name, input, namespace? }` a turn, or what a function
 * of the request's text returns. The conversation that it returns fills
 * with the host's `requests`, and with the `replies` that the model read.
 */
export async function startModel() {
  let conversation;
  let count = 0;
  const server = createServer(async (request, response) => {
    const path = request.url.split("?")[0];
    const format = request.method === "POST" && Object.entries(FORMATS).find(([end]) => path.endsWith(end))?.[1];
    if (!format) return response.writeHead(404).end("{}");
    // A host that is killed at the end of a test may be in the middle of a request.
    const body = await json(request).catch((error) => (request.complete ? Promise.reject(error) : undefined));
    if (!body) return;
    let call;
    if (format.isTurn?.(body) ?? body.tools?.length > 0) {
      const turn = conversation.requests.push(body) - 1;
      if (conversation.calls[turn - 1]) conversation.replies.push(textIn(format.newest(body)));
      call = conversation.calls[turn];
      if (typeof call === "function") call = call(JSON.stringify(body));
    }
    const events = format.stream(call, `call_${++count}`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((it) => `${it.type ? `event: ${it.type}\n` : ""}data: ${JSON.stringify(it)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    play(calls) {
      conversation = { calls, requests: [], replies: [] };
      return conversation;
    },
    close: () => server.close().closeAllConnections(),
  };
}
