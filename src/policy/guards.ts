// The guards that no name shows. Those that a name does are in names/.
import type { Guard } from "./names/kind.js";

export type { Guard };

export const GIT_HOOK: Guard = { rule: "runs-code", reason: "git runs it as a hook" };
export const GIT_COMMAND: Guard = { rule: "runs-code", reason: "git's settings name it in a command" };
export const GIT_SETTINGS: Guard = { rule: "runs-code", reason: "git reads settings from it, which can name commands" };
export const GIT_FOLDER: Guard = {
  rule: "runs-code",
  reason: "git takes its folder for a repository, and runs the commands and hooks set there",
};
export const OWN_SETTINGS: Guard = { rule: "grants-permissions", reason: "it sets what patchgate allows" };
export const AGENT_HEADER: Guard = {
  rule: "grants-permissions",
  reason: "its header gives an agent hooks, servers or permissions",
};

/** What git reads in a folder that it takes for a repository. See gitrepository-layout(5). */
export const GIT_ENTRIES = new Set(
  "head config config.worktree commondir gitdir hooks info objects refs packed-refs index".split(" "),
);

/** From githooks(5). */
export const GIT_HOOKS = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
  commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive
  post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman
  p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change`;
