import { parseSection } from "../patch/section.js";
import { PatchError, unwrap } from "../problem.js";
import { updateBytes } from "./update.js";

/**
 * Applies the body of one file section to a text, with the signature of the OpenAI Agents SDK's `applyDiff`.
 * As there, "create" gives a text without a final newline. Throws `PatchError`.
 */
export function applyDiff(input: string, diff: string, mode: "default" | "create" = "default"): string {
  if (mode !== "create" && diff.trim() === "") return input;
  const operation = unwrap(parseSection({ kind: mode === "create" ? "add" : "update", path: "the text" }, diff));
  if (operation.kind === "add") return operation.content.replace(/\n$/, "");
  if (!input.isWellFormed())
    throw new PatchError({ code: "encoding", message: "the text holds half of a surrogate pair" });
  const chunks = operation.kind === "update" ? operation.chunks : [];
  const bytes = Buffer.from(input);
  const { parts, splices } = updateBytes(bytes, chunks, { path: operation.path, mayQuote: true, strict: false });
  if (bytes.length !== input.length) return Buffer.concat(parts).toString();

  // In ASCII a byte's offset is a character's, so what stays need not be decoded again.
  let [output, at] = ["", 0];
  for (const splice of splices) {
    output += input.slice(at, splice.start) + splice.bytes.toString();
    at = splice.end;
  }
  return output + input.slice(at);
}
