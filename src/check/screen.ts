// Diagnostics go to a model, and checkers quote what they read.
import { resolve } from "node:path";
import { settled } from "../fs/look.js";
import { realPath } from "../fs/real-path.js";
import type { Context } from "../workspace/context.js";
import type { PlanFiles } from "./files.js";

export const WITHHELD = "(not shown: it may quote a file that needs approval)";

/** Whether a model may see what is at an absolute path, which may lead through links. */
export async function mayQuoteFile(
  path: string,
  files: PlanFiles,
  { fs, survey, mayQuote }: Context,
): Promise<boolean> {
  try {
    const real = await realPath(fs, path);
    await settled(() => survey.visit(real, []));
    return mayQuote(real, [path], await fs.stat(real)) && files.mayQuote(real);
  } catch {
    return false;
  }
}

/** Text that belongs to no one file may come from any of the patch's files, or from any file that it names. */
export async function mayQuoteText(text: string, files: PlanFiles, workspace: Context): Promise<boolean> {
  return (
    files.changes.keys().every((path) => files.mayQuote(path)) && !(await namesGuardedFile(text, files, workspace))
  );
}

export async function namesGuardedFile(text: string, files: PlanFiles, workspace: Context): Promise<boolean> {
  const words = text.match(/[^\s"'`()<>[\]{}:,;=]+/g) ?? [];
  // A name may hold spaces, and end a sentence.
  const phrases = text.split(/[\n"'`:,]/).map((phrase) => phrase.trim());
  for (const name of new Set([...words, ...words.map((word) => word.replace(/\.$/, "")), ...phrases])) {
    const path = resolve(workspace.cwd, name);
    if ((await mayBeFile(path, workspace)) && !(await mayQuoteFile(path, files, workspace))) return true;
  }
  return false;
}

async function mayBeFile(path: string, { fs }: Context): Promise<boolean> {
  try {
    const entry = await fs.stat(path);
    return entry !== undefined && entry.kind !== "folder";
  } catch {
    // Most words are not names at all.
    return false;
  }
}
