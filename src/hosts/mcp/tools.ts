// What a model is told about the server. It pays for each token at every turn.
import { type Edit, PatchError, textOfLines } from "../../index.js";
import { FIELDS, replaceEdit, writeEdits } from "../agents/edit-tool.js";
import { argumentSchema, INSTRUCTIONS } from "../agents/tool-text.js";

export const SERVER_INSTRUCTIONS =
  "Make every file change with this server's apply_patch or edit tool, not with a built-in editing tool or the shell. They check the change against the project's policy, and keep it for undo.";

export interface CommonArguments {
  readonly dryRun?: boolean;
  readonly worktree?: string;
}

export interface EditArguments extends CommonArguments {
  readonly file_path: string;
  readonly old_string?: string;
  readonly new_string?: string;
  readonly replace_all?: boolean;
  readonly content?: string;
  readonly overwrite?: boolean;
  readonly asWritten?: boolean;
}

const argumentsOf = (properties: object, required: string[]) => ({
  type: "object" as const,
  properties: {
    ...properties,
    dryRun: { type: "boolean", description: "Show the verdict and the diff, and write nothing." },
    worktree: { type: "string", description: "A git worktree to work in, if not the workspace." },
  } as const,
  required,
  additionalProperties: false,
});

export const TOOLS = {
  apply_patch: {
    title: "Apply a patch",
    description: INSTRUCTIONS,
    arguments: argumentsOf(argumentSchema().properties, ["patch"]),
  },
  edit: {
    title: "Edit a file",
    description:
      "Changes one file. Give old_string and new_string to replace text that occurs once, or content to write the whole file. A refusal means that no file changed.",
    arguments: argumentsOf(
      {
        file_path: FIELDS.path,
        old_string: FIELDS.oldText,
        new_string: FIELDS.newText,
        replace_all: FIELDS.replaceAll,
        content: FIELDS.content,
        overwrite: FIELDS.overwrite,
        asWritten: FIELDS.asWritten,
      },
      ["file_path"],
    ),
  },
  undo: {
    title: "Undo the last patch",
    description:
      "Takes back your last patch. Call it again for the one before. It refuses to discard later edits. If this server has made no patch, it asks the user before it takes back the workspace's last.",
    arguments: argumentsOf({}, []),
  },
};

/** Names the keys that a tool does not take, which the SDK's validator only counts. Undefined if there are none. */
export function unknownArguments(tool: keyof typeof TOOLS, args: unknown): string | undefined {
  const known = Object.keys(TOOLS[tool].arguments.properties);
  const unknown = Object.keys(Object(args)).filter((key) => !known.includes(key));
  if (unknown.length === 0) return undefined;
  return textOfLines([`it takes no "${unknown.join('" or "')}"; its arguments are ${known.join(", ")}`]).trimEnd();
}

/** Throws `PatchError` unless the arguments are plainly one of a replacement and a write. */
export function editsOf(args: EditArguments, base: string): Edit[] {
  const { file_path: path, old_string: oldText, new_string: newText, replace_all: replaceAll, content } = args;
  // Models under a strict schema fill the arguments that they do not need with "".
  if (content !== undefined && !oldText && !newText) return writeEdits(base, path, content, args);
  if (!content && oldText !== undefined && newText !== undefined)
    return [replaceEdit(path, oldText, newText, { replaceAll, asWritten: args.asWritten })];
  throw new PatchError({ code: "syntax", message: "give either old_string and new_string, or content" });
}

/** A field, because some clients accept a form that has none without showing it. A cancelled plan waits under `planId`. */
export const approvalForm = (planId: string | undefined) => ({
  type: "object" as const,
  properties: {
    approve: {
      type: "boolean" as const,
      title: "Apply this change",
      ...(planId && { description: `To read the whole diff first, cancel and run: patchgate show ${planId}` }),
      default: false,
    },
  },
  required: ["approve"],
});
