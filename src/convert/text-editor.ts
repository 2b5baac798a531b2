// The commands of Anthropic's text editor tool, as edits.
import * as v from "valibot";
import { PatchError } from "../problem.js";
import type { Edit } from "./edit.js";

const common = { path: v.string(), asWritten: v.nullish(v.boolean()) };
const text = v.nullish(v.string());
const COMMAND = v.variant("command", [
  v.object({ ...common, command: v.literal("create"), file_text: v.string() }),
  v.object({ ...common, command: v.literal("str_replace"), old_str: v.string(), new_str: text }),
  // Early versions of the tool send the text as new_str.
  v.object({ ...common, command: v.literal("insert"), insert_line: v.number(), insert_text: text, new_str: text }),
]);

/** The edit that a command means. Any other value is returned as it is. Throws `PatchError`. */
export function withCommandAsEdit(value: unknown, label: string): unknown {
  if (!v.is(v.object({ command: v.string(), kind: v.optional(v.undefined()) }), value)) return value;
  const edit = v.is(COMMAND, value) ? editOf(value) : undefined;
  if (edit) return edit;
  throw new PatchError({
    code: "syntax",
    message: `${label} is not a text editor command that changes a file`,
    help: "send create with file_text, str_replace with old_str and new_str, or insert with insert_line and insert_text",
  });
}

function editOf(command: v.InferOutput<typeof COMMAND>): Edit | undefined {
  const { path, asWritten } = command;
  if (command.command === "create") return { kind: "overwrite", path, content: command.file_text, asWritten };
  if (command.command === "str_replace")
    return { kind: "str_replace", path, oldText: command.old_str, newText: command.new_str ?? "", asWritten };
  const content = command.insert_text ?? command.new_str;
  // insert_line is the line after which to insert, and 0 is the top.
  return typeof content === "string"
    ? { kind: "insert", path, line: command.insert_line + 1, content, asWritten }
    : undefined;
}
