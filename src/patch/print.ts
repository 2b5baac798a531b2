import { PatchError } from "../problem.js";
import { splitLines } from "../text/lines.js";
import { AS_WRITTEN, type Chunk, type ChunkLine, ENDING_NOTES, type Operation, type Patch, PREFIXES } from "./patch.js";
import { trimPads } from "./scanner.js";

/** The parser's inverse. Throws `PatchError` for a path or line that the language cannot spell. */
export function printPatch(patch: Patch): string {
  return `*** Begin Patch\n${patch.operations.map(printOperation).join("")}*** End Patch\n`;
}

function printOperation(operation: Operation): string {
  const path = printPath(operation.path);
  if (operation.kind === "delete") return `*** Delete File: ${path}\n`;
  const mode = operation.executable === undefined ? "" : `*** Mode: ${operation.executable ? 755 : 644}\n`;
  const asWritten = operation.asWritten ? `${AS_WRITTEN}\n` : "";
  if (operation.kind === "add") {
    const lines = splitLines(operation.content).map(({ text, ending }) =>
      printLine(ending === "\n" ? { kind: "added", text } : { kind: "added", text, ending }),
    );
    return `*** Add File: ${path}\n${mode}${lines.join("")}${asWritten}`;
  }
  const move = operation.moveTo === undefined ? "" : `*** Move to: ${printPath(operation.moveTo)}\n`;
  return `*** Update File: ${path}\n${move}${mode}${operation.chunks.map(printChunk).join("")}${asWritten}`;
}

function printChunk({ anchors, lines, startLine, scope, endOfFile, blankAfter }: Chunk): string {
  // A closing " @@" is dropped on reading, so one more keeps an anchor that ends in it.
  const headers = anchors.map((anchor) => `@@ ${oneLine(anchor)}${anchor.endsWith("@@") ? " @@" : ""}\n`);
  if (startLine !== undefined) {
    const range = (absent: ChunkLine["kind"]): string => {
      const count = lines.filter((line) => line.kind !== absent).length;
      return `${count === 0 ? startLine - 1 : startLine},${count}`;
    };
    const numbers = startLine === 0 ? "-0 +0" : `-${range("added")} +${range("removed")}`;
    headers.unshift(`@@ ${numbers} @@${scope === undefined ? "" : ` ${oneLine(scope)}`}\n`);
  }
  return `${headers.join("") || "@@\n"}${lines.map(printLine).join("")}${endOfFile ? "*** End of File\n" : blankAfter ? "\n" : ""}`;
}

function printLine({ kind, text, ending }: ChunkLine): string {
  return `${PREFIXES[kind]}${oneLine(text)}\n${ending === undefined ? "" : `${ENDING_NOTES[ending]}\n`}`;
}

function printPath(path: string): string {
  if (path === "" || trimPads(path) !== path) throw inexpressible("a path that is empty or has space at an end", path);
  return path.endsWith("**") ? `${oneLine(path)} ***` : oneLine(path);
}

function oneLine(text: string): string {
  if (text.includes("\n") || text.endsWith("\r")) throw inexpressible("a line break inside a line", text);
  return text;
}

function inexpressible(what: string, text: string): PatchError {
  return new PatchError({ code: "inexpressible", message: `a patch cannot hold ${what}: ${JSON.stringify(text)}` });
}
