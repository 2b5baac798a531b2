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
const push = (uri, diagnostics) => void rpc.sendNotification("textDocument/publishDiagnostics", { uri, diagnostics });

const progress = (kind) => void rpc.sendNotification("$/progress", { token: 1, value: { kind } });

/** Announces work that outlasts any wait for silence, and does `finish` at its end. */
function work(finish) {
  progress("begin");
  setTimeout(() => {
    finish();
    progress("end");
  }, 900);
}

let loaded = habit !== "load";
rpc.onRequest("initialize", () => ({ capabilities: { textDocumentSync: { save: habit === "save" } } }));
rpc.onNotification("initialized", () => {
  if (!loaded)
    work(() => {
      loaded = true;
    });
});
rpc.onNotification("textDocument/didSave", ({ textDocument: { uri } }) =>
  work(() => push(uri, errorsIn(texts.get(uri)))),
);
rpc.onNotification("exit", () => process.exit());
rpc.onRequest("shutdown", () => null);
rpc.onNotification("textDocument/didOpen", ({ textDocument: { uri, text } }) => {
  texts.set(uri, text);
  if (habit === "crash") process.exit(3);
  if (habit === "push") setTimeout(push, 50, uri, errorsIn(text));
  if (habit === "progress") {
    push(uri, []);
    work(() => push(uri, errorsIn(text)));
  }
});
rpc.onNotification("textDocument/didChange", ({ textDocument, contentChanges }) => {
  texts.set(textDocument.uri, contentChanges[0].text);
});
rpc.onNotification("textDocument/didClose", ({ textDocument }) => push(textDocument.uri, []));
rpc.onRequest("textDocument/diagnostic", ({ textDocument }) => {
  if (!["pull", "load", "save"].includes(habit)) return new ResponseError(-32601, "no");
  return { kind: "full", items: loaded && habit !== "save" ? errorsIn(texts.get(textDocument.uri)) : [] };
});
if (habit !== "hang") rpc.listen();
