import fs from "node:fs";
import { createInterface } from "node:readline";
import tty from "node:tty";
import { type Answer, type ApprovalRequest, formatRequest } from "../../index.js";
import { STOP_SIGNALS } from "../signals.js";
import { wantsColour, write } from "./stdio.js";

// Stdin holds the patch, so the answer comes from the terminal itself.
const TERMINAL = process.platform === "win32" ? String.raw`\\.\CONIN$` : "/dev/tty";
const FIRST_DIFF_LINES = 40;

export function hasTerminal(): boolean {
  try {
    fs.closeSync(fs.openSync(TERMINAL, "r"));
    return true;
  } catch {
    return false;
  }
}

/** A line that was typed before the question is no answer to it. */
function discardTypeAhead(): void {
  if (process.platform === "win32") return;
  const fd = fs.openSync(TERMINAL, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    while (fs.readSync(fd, Buffer.alloc(4096)) > 0);
  } catch {
    // EAGAIN: nothing more is waiting.
  } finally {
    fs.closeSync(fd);
  }
}

/** Ctrl-C, and the end of input, answer no. */
export async function askOnTerminal(
  request: ApprovalRequest,
  { diffLines = FIRST_DIFF_LINES, offersAlways = true } = {},
): Promise<Answer> {
  const question = `Apply? [y]es  [n]o  ${offersAlways ? "[a]lways for these paths  " : ""}[d] full diff: `;
  const colour = wantsColour();
  discardTypeAhead();
  const input = new tty.ReadStream(fs.openSync(TERMINAL, "r"));
  const answers = createInterface({ input, terminal: false });
  const stop = () => answers.close();
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  try {
    write(2, formatRequest(request, { colour, diffLines }) + question);
    for await (const line of answers) {
      const answer = line.trim().toLowerCase();
      if (/^y(es)?$/.test(answer)) return true;
      if (/^no?$/.test(answer)) return false;
      if (offersAlways && /^a(lways)?$/.test(answer)) return { approved: true, remember: true };
      write(2, (/^d(iff)?$/.test(answer) ? formatRequest(request, { colour, diffLines: "all" }) : "") + question);
    }
    write(2, "\n");
    return false;
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
    input.destroy();
  }
}
