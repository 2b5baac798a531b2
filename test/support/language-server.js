// A language server with one habit, named by its first argument. It finds the word BAD, and logs its process id.
import fs from "node:fs";
import { createMessageConnection, ResponseError } from "vscode-jsonrpc/node";

const [habit, log] = process.argv.slice(2);
fs.appendFileSync(log, `${process.pid}\n`);
setInterval(() => {}, 1000);

const rpc = createMessageConnection(process.stdin, process.stdout);
const texts = new Map();
const errorsIn = (text) =>
  text.split("\n").flatMap((content, line) => {
    const start = { line, character: content.indexOf("BAD") };
    return start.character < 0 ? [] : [{ range: { start, end: start }, message: "bad word" }];
  });
const push = (uri, diagnostics) => rpc.sendNotification("textDocument/publishDiagnostics", { uri, diagnostics });

rpc.onRequest("initialize", () => ({ capabilities: {} }));
rpc.onNotification("exit", () => process.exit());
rpc.onRequest("shutdown", () => null);
rpc.onNotification("textDocument/didOpen", ({ textDocument: { uri, text } }) => {
  texts.set(uri, text);
  if (habit === "crash") process.exit(3);
  if (habit === "push") setTimeout(push, 50, uri, errorsIn(text));
});
rpc.onNotification("textDocument/didChange", ({ textDocument, contentChanges }) => {
  texts.set(textDocument.uri, contentChanges[0].text);
});
rpc.onNotification("textDocument/didClose", ({ textDocument }) => push(textDocument.uri, []));
rpc.onRequest("textDocument/diagnostic", ({ textDocument }) =>
  habit === "pull" ? { kind: "full", items: errorsIn(texts.get(textDocument.uri)) } : new ResponseError(-32601, "no"),
);
if (habit !== "hang") rpc.listen();
