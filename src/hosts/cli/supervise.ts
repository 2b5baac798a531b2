// The commands of a person who watches an agent.
import { formatJson, formatPatchEntry, type ListedPatch, openSupervisor, textOfLines } from "../../index.js";
import { applyPatchIn, deferSignals, type Flags, optionsOf, runCommand } from "./run.js";
import { isTerminal, wantsColour, write } from "./stdio.js";

/** A program may start the command with a stdin that it neither writes nor closes. */
const WAIT_FOR_PATCH_MS = 1000;

export const takeBackCommand = (direction: "undo" | "redo", flags: Flags, id: string | undefined): Promise<number> =>
  runCommand(flags, async (options) => (await openSupervisor({ ...options, signal: deferSignals() }))[direction](id));

export const dismissCommand = (flags: Flags, id: string): Promise<number> =>
  runCommand(flags, async (options) => (await openSupervisor(options)).dismiss(id));

export async function historyCommand(flags: Flags & { readonly undone?: boolean }): Promise<number> {
  const supervisor = await openSupervisor(optionsOf(flags));
  const undone = await supervisor.undone();
  const patches = flags.undone ? undone : await supervisor.history();
  const none = `No ${flags.undone ? "undone " : ""}patch is on record for this workspace.`;
  const hint =
    flags.undone || undone.length === 0 ? "" : "note: `patchgate history --undone` lists what can be redone\n";
  write(1, flags.json ? formatJson(patches) : listing(patches, supervisor.cwd, none) + hint);
  return 0;
}

export async function pendingCommand(flags: Flags): Promise<number> {
  const supervisor = await openSupervisor(optionsOf(flags));
  const { plans, elsewhere } = await supervisor.pending();
  const others = textOfLines(elsewhere.map((cwd) => `note: other plans wait in ${cwd}`));
  write(1, flags.json ? formatJson(plans) : listing(plans, supervisor.cwd, "No plan is waiting here.") + others);
  return 0;
}

export async function showCommand(flags: Flags, id: string | undefined): Promise<number> {
  const supervisor = await openSupervisor(optionsOf(flags));
  // As for a question: an agent may share the person's terminal, but it captures what it is to read.
  const attended = (await isTerminal(1)) && (await isTerminal(2));
  const patch = await supervisor.show(id, attended ? "person" : "model");
  const notes = [
    ...patch.notes,
    ...(patch.withheld ? ["guarded files are shown only in a terminal, with no pipe"] : []),
  ];
  const view = { here: supervisor.cwd, colour: attended && wantsColour() };
  write(1, flags.json ? formatJson(patch) : formatPatchEntry({ ...patch, notes }, view));
  return 0;
}

/** `--approve ID` with no file. A patch on stdin must give that plan. Without one, the waiting plan is applied. */
export function approveCommand(flags: Flags, id: string): Promise<number> {
  return runCommand(flags, async (options) => {
    const supervisor = await openSupervisor(options);
    const input = (await isTerminal(0)) ? undefined : await stdinIfAny(supervisor.isWaiting(id));
    return input ? applyPatchIn(options, input) : supervisor.approve(id, { signal: deferSignals() });
  });
}

const listing = (patches: readonly ListedPatch[], here: string, none: string): string =>
  patches.map((patch) => formatPatchEntry(patch, { here })).join("") || `${none}\n`;

/** A reader of stdin, unless that is empty or, with `mayGiveUp`, stays silent. */
async function stdinIfAny(mayGiveUp: boolean): Promise<((limit: number) => Promise<Buffer>) | undefined> {
  const pieces: AsyncIterator<Buffer> = process.stdin[Symbol.asyncIterator]();
  const silence = new Promise<void>((resolve) => mayGiveUp && setTimeout(resolve, WAIT_FOR_PATCH_MS).unref());
  const first = await Promise.race([pieces.next(), silence]);
  if (!first || first.done) return undefined;
  return async (limit) => {
    const read: Buffer[] = [];
    for (let piece: IteratorResult<Buffer> = first, size = 0; !piece.done; piece = await pieces.next()) {
      read.push(piece.value);
      size += piece.value.length;
      if (size > limit) break;
    }
    return Buffer.concat(read);
  };
}
