import { homedir } from "node:os";
import { formatJson, formatOutcome, formatRequest, type Outcome, openWorkspace, textOfLines } from "../../index.js";
import { type Direction, SETUPS, settingsEdits, siteOf } from "../install/install.js";
import type { SettingsFile } from "../install/setup.js";
import type { Host } from "./install-commands.js";
import { askOnTerminal, hasTerminal } from "./prompt.js";
import { deferSignals, exitCodeOf, type Flags, optionsOf } from "./run.js";
import { isTerminal, write } from "./stdio.js";

/** More than any host's change has. */
const DIFF_LINES = 200;

export interface InstallFlags {
  readonly project?: boolean;
}

export async function installCommand(direction: Direction, host: Host, flags: Flags & InstallFlags): Promise<number> {
  const options = optionsOf(flags);
  const workspace = await openWorkspace({
    ...options,
    cwd: flags.project ? options.cwd : homedir(),
    // The person sees every change to a host's settings, whatever they have approved before.
    policy: { ...options.policy, approval: "always" },
    grants: undefined,
    // `uninstall` is the way back. `undo` is for the agent's edits, and one too many must not remove the gate.
    history: false,
  });
  const site = siteOf(process.argv[1] as string, flags.project ? workspace.cwd : undefined);
  const { title, files, steps } = SETUPS[host](site);
  const scope = flags.project ? "for this project" : "for this user";
  const say = (...lines: string[]) => flags.json || write(1, textOfLines(lines));

  const edits = settingsEdits(files, direction);
  if (edits.length === 0) {
    if (flags.json) write(1, formatJson(NOTHING_TO_DO));
    if (direction === "uninstall") say(`patchgate is not installed in ${title} ${scope}.`);
    else say(`patchgate is already installed in ${title} ${scope}.`, ...steps);
    return 0;
  }

  const proposal = await workspace.prepare(edits);
  const asked = proposal.decision === "ask" ? await proposal.request() : undefined;
  // The person typed the command, and needs no reasons for being asked.
  const request = asked && { ...asked, findings: [] };
  const asks = request && !flags.yes && !flags.dryRun && (await isTerminal(2)) && hasTerminal();
  if (request && !asks && !flags.json) {
    const fullDiff = withoutTheirValues(request.fullDiff, files);
    write(1, formatRequest({ ...request, fullDiff }, { colour: false, diffLines: "all" }));
  }
  const consent = asks ? await askOnTerminal(request, DIFF_LINES) : undefined;
  const outcome = await proposal.commit({ consent, signal: deferSignals() });

  if (flags.json) write(1, formatJson({ ...outcome, diff: outcome.diff && withoutTheirValues(outcome.diff, files) }));
  else if (outcome.status === "applied") {
    if (direction === "uninstall") say(`Removed patchgate from ${title} ${scope}. Restart it.`);
    else say(`Installed patchgate in ${title} ${scope}. Restart it.`, ...steps, ...pathWarnings(files, flags));
  } else if (outcome.status === "previewed" && request) say("Dry run: nothing was written.");
  else write(2, textOf(outcome));
  return outcome.status === "previewed" && request ? 0 : exitCodeOf(outcome);
}

const NOTHING_TO_DO: Outcome = {
  status: "applied",
  operations: [],
  files: [],
  newFolders: [],
  problems: [],
  notes: [],
  findings: [],
};

const ourText = (files: readonly SettingsFile[]): string => files.map((file) => file.install("")).join("");

/** Settings hold tokens, and this output may go to a log or a model. `"token": "abc"` is shown as `"token": "…"`. */
function withoutTheirValues(diff: string, files: readonly SettingsFile[]): string {
  const ours = ourText(files);
  return diff.replace(/("(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*')(\s*:)?/g, (whole, quoted: string, colon?: string) =>
    colon || ours.includes(quoted) ? whole : '"…"',
  );
}

function pathWarnings(files: readonly SettingsFile[], { project }: InstallFlags): string[] {
  const text = ourText(files);
  if (text.includes("_npx"))
    return ["These settings name npx's cache, which npm may empty. Install patchgate for good, and run this again."];
  const isLocal = project && /cli\.js|file:\/\//.test(text);
  return isLocal ? ["These settings name paths of this machine, so do not commit them."] : [];
}

const textOf = (outcome: Outcome): string =>
  outcome.status === "ask" ? "Nothing was written. To make this change, add --yes.\n" : formatOutcome(outcome);
