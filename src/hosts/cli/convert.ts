import {
  formatDiff,
  formatJson,
  fromUnifiedDiff,
  openWorkspace,
  PatchError,
  printPatch,
  toUnifiedDiff,
  unwrap,
} from "../../index.js";
import { type Flags, optionsOf } from "./run.js";
import { isTerminal, readInput, write } from "./stdio.js";

export interface ConvertFlags {
  readonly to: "envelope" | "unified";
  readonly strip?: string;
}

export async function convertCommand(flags: Flags & ConvertFlags, file: string | undefined): Promise<number> {
  if (file === undefined && (await isTerminal(0)))
    throw new PatchError({ code: "bad-option", message: "convert needs a file, or its input on stdin" });
  if (flags.strip !== undefined && flags.to === "unified")
    throw new PatchError({ code: "bad-option", message: "--strip is for reading a diff, not for --to unified" });
  const options = optionsOf(flags);
  const { limits } = await openWorkspace(options);
  const input = readInput(file, limits.patchBytes);
  const strip = flags.strip === undefined ? undefined : Number(flags.strip);
  const text =
    flags.to === "unified"
      ? unwrap(await toUnifiedDiff(input, options))
      : printPatch(unwrap(await fromUnifiedDiff(input, { ...options, strip })));

  if (flags.json) write(1, formatJson(flags.to === "unified" ? { diff: text } : { patch: text }));
  // A pipe needs every byte, and a terminal must not be repainted by them.
  else write(1, (await isTerminal(1)) ? formatDiff(text) : text);
  return 0;
}
