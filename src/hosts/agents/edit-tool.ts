// Replace and write, for models that were trained on those. Each host has its own names for the arguments.
import fs from "node:fs";
import { resolve } from "node:path";
import type { Edit, Outcome, ProblemCode } from "../../index.js";

export const REPLACE_DESCRIPTION =
  "Replaces exact text in a file. The text must occur once, so give enough of the lines around it. A refusal means that no file changed.";
export const WRITE_DESCRIPTION = "Writes a whole file, and makes its folders. A refusal means that no file changed.";

const field = <Type extends string>(type: Type, description: string) => ({ type, description });

export const FIELDS = {
  path: field("string", "The file's path."),
  oldText: field("string", "The exact text to replace."),
  newText: field("string", "The text to put in its place."),
  replaceAll: field("boolean", "Replace every occurrence."),
  content: field("string", "The whole content of the file."),
  overwrite: field("boolean", "True if you have read the existing file, and mean to replace all of it."),
  asWritten: field("boolean", "False, unless a refusal wrongly took your text for a slip."),
};

export interface ReplaceFlags {
  readonly replaceAll?: boolean | undefined;
  readonly asWritten?: boolean | undefined;
}

export interface WriteFlags {
  readonly overwrite?: boolean | undefined;
  readonly asWritten?: boolean | undefined;
}

/** In the hosts' own tools, replacing "" makes a new file. */
export function replaceEdit(path: string, oldText: string, newText: string, flags: ReplaceFlags): Edit {
  const { replaceAll, asWritten } = flags;
  if (oldText === "") return { kind: "create", path, content: newText, asWritten };
  return { kind: "str_replace", path, oldText, newText, replaceAll, asWritten };
}

/**
 * Writing over a file asks, since the model may not know that it is there. With `overwrite` it has said that it does, as
 * with Delete then Add in a patch. A link is still written through, and asks: deleting it would leave its target stale.
 */
export function writeEdits(base: string, path: string, content: string, { overwrite, asWritten }: WriteFlags): Edit[] {
  const write = { kind: "overwrite", path, content, asWritten } as const;
  return overwrite && isPlainFile(resolve(base, path)) ? [{ kind: "remove", path }, write] : [write];
}

function isPlainFile(path: string): boolean {
  try {
    const stats = fs.lstatSync(path);
    return stats.isFile() && stats.nlink === 1;
  } catch {
    return false;
  }
}

/** What a tool calls the fields of `str_replace`. */
export interface FieldNames {
  readonly replaceAll: string;
}

export const howToOverwrite = 'to replace the file on purpose, write its whole "content" with "overwrite" set to true';

/** The library's advice names its own fields. A model can only follow advice that names its tool's arguments. */
export function inToolsWords(outcome: Outcome, names: FieldNames): Outcome {
  const advice: Partial<Record<ProblemCode, string>> = {
    "chunk-ambiguous": `add text that only one place has, or set ${names.replaceAll}`,
    "file-exists": `edit it instead, or ${howToOverwrite}`,
  };
  const problems = outcome.problems.map((problem) => {
    const help = advice[problem.code];
    return help ? { ...problem, help } : problem;
  });
  return { ...outcome, problems };
}
