import { homedir } from "node:os";
import { resolve } from "node:path";
import { formatDiff, formatJson, formatOutcome, type Outcome, openWorkspace, textOfLines } from "../../index.js";
import { type Direction, removeEmptyFolders, SETUPS, settingsEdits, siteOf } from "../install/install.js";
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
  const setup = setupOf(host, flags.project ? workspace.cwd : undefined);
  const { title, files, steps } = setup;
  const scope = flags.project ? "for this project" : "for this user";
  const say = (...lines: string[]) => flags.json || write(1, textOfLines(lines));

  const edits = settingsEdits(setup, direction);
  if (edits.length === 0) {
    if (flags.json) write(1, formatJson(NOTHING_TO_DO));
    if (direction === "uninstall") say(`patchgate is not installed in ${title} ${scope}.`, ...otherScope(host, flags));
    else say(`patchgate is already installed in ${title} ${scope}.`, ...steps);
    return 0;
  }

  const proposal = await workspace.prepare(edits);
  const asked = proposal.decision === "ask" ? await proposal.request() : undefined;
  // The person typed the command, and needs no reasons for being asked.
  const request = asked && { ...asked, findings: [] };
  const asks = request && !flags.yes && !flags.dryRun && (await isTerminal(2)) && hasTerminal();
  if (request && !asks && !flags.json) {
    say(`The change to the settings of ${title}, in ${request.cwd}:`, "");
    write(1, `${formatDiff(withoutTheirValues(request.fullDiff, files))}\n`);
  }
  const consent = asks ? await askOnTerminal(request, { diffLines: DIFF_LINES, offersAlways: false }) : undefined;
  const outcome = await proposal.commit({ consent, signal: deferSignals() });
  if (outcome.status === "applied" && flags.project) removeEmptyFolders(edits, workspace.cwd);

  if (flags.json) write(1, formatJson({ ...outcome, diff: outcome.diff && withoutTheirValues(outcome.diff, files) }));
  else if (outcome.status === "applied") {
    if (direction === "uninstall")
      say(`Removed patchgate from ${title} ${scope}. Restart it.`, ...otherScope(host, flags));
    else say(`Installed patchgate in ${title} ${scope}. Restart it.`, ...steps, ...pathWarnings(files, flags));
  } else if (outcome.status === "previewed" && request) say("Dry run: nothing was written.");
  else write(2, textOf(outcome));
  return outcome.status === "previewed" && request ? 0 : exitCodeOf(outcome);
}

const setupOf = (host: Host, project: string | undefined) => SETUPS[host](siteOf(process.argv[1] as string, project));

/** Says so if patchgate is installed in the scope that was not named. */
function otherScope(host: Host, { project, directory = "." }: Flags & InstallFlags): string[] {
  try {
    if (settingsEdits(setupOf(host, project ? undefined : resolve(directory)), "uninstall").length === 0) return [];
  } catch {
    // Settings that were not asked about must not fail the command.
    return [];
  }
  const [scope, flag] = project ? ["user", "--user"] : ["project", "--project"];
  return [`It is installed for this ${scope}. To remove that, run: patchgate uninstall ${host} ${flag}`];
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
