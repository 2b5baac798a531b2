import { neutralPlace, runToEnd } from "./child.js";
import { CLEAN, GAVE_UP, type Parsed } from "./parsed.js";
import type { CheckedFile } from "./port.js";

/** With -p, luac only parses, and writes no luac.out. */
export async function parseLua({ text }: CheckedFile, signal: AbortSignal): Promise<Parsed> {
  // Lua skips a first line that starts with "#". The space keeps it from loading the rest as bytecode.
  const source = ` ${text.replace(/^#[^\n]*/, "")}`;
  const { code, stderr } = await runToEnd(["luac", "-p", "-"], neutralPlace(), source, signal);
  if (code === 0) return CLEAN;
  const [, line, message] = /stdin:(\d+): (.*)/.exec(stderr) ?? [];
  return message === undefined ? GAVE_UP : { kind: "error", line: Number(line), message };
}
