import { refuseDebris } from "../patch/debris/find.js";
import { KnownLines } from "../patch/debris/passage.js";
import type { Chunk } from "../patch/patch.js";
import { parseSection } from "../patch/section.js";
import { PatchError, unwrap } from "../problem.js";
import { splicedParts } from "../text/splice.js";
import { updateBytes } from "./update.js";

/**
 * Applies the body of one file section to a text, with the signature of the OpenAI Agents SDK's `applyDiff`.
 * As there, "create" gives a text without a final newline. Throws `PatchError`.
 */
export function applyDiff(input: string, diff: string, mode: "default" | "create" = "default"): string {
  if (mode !== "create" && diff.trim() === "") return input;
  const operation = unwrap(parseSection({ kind: mode === "create" ? "add" : "update", path: "the text" }, diff));
  refuseDebris(operation, new KnownLines(() => (mode === "create" ? "" : input)));
  if (operation.kind === "add") return operation.content.replace(/\n$/, "");
  if (!input.isWellFormed())
    throw new PatchError({ code: "encoding", message: "the text holds half of a surrogate pair" });
  const chunks = operation.kind === "update" ? operation.chunks : [];
  if (input !== "" && chunks[0] && hasNoPlace(chunks[0])) {
    const help = 'give a line of context, or put "*** End of File" after the chunk to add it at the end';
    throw new PatchError({ code: "needs-context", message: "nothing says where chunk 1 goes", help });
  }
  const bytes = Buffer.from(input);
  const { splices } = updateBytes(bytes, chunks, { path: operation.path, mayQuote: true, strict: false });
  if (bytes.length !== input.length) return Buffer.concat(splicedParts(bytes, splices)).toString();

  // In ASCII a byte's offset is a character's, so what stays need not be decoded again.
  let [output, at] = ["", 0];
  for (const splice of splices) {
    output += input.slice(at, splice.start) + splice.bytes.toString();
    at = splice.end;
  }
  return output + input.slice(at);
}

/** The SDK puts such lines at the top and Codex at the end, so either would surprise someone who swaps this in. */
const hasNoPlace = ({ anchors, lines, startLine, endOfFile }: Chunk): boolean =>
  anchors.length === 0 && !startLine && !endOfFile && lines.every(({ kind }) => kind === "added");
