import type { HookHost } from "../hook/hook.js";
import type { Entry } from "./json-settings.js";
import type { Site } from "./setup.js";

/** Hosts let a tool call through when its hook exits with 1 or 127. Only 2, with a reason on stderr, stops it. */
const OR_DENY = "|| (echo The patchgate hook failed. Install patchgate again, or remove its hook. 1>&2 && exit 2)";

/** A PreToolUse hook, which Claude Code and Codex declare alike. Only Claude Code takes a `condition`. */
export function hookEntry(site: Site, host: HookHost, matcher: string, condition?: string): Entry {
  const tail = ` hook ${host} ${OR_DENY}`;
  return {
    path: ["hooks", "PreToolUse"],
    item: { matcher, hooks: [{ type: "command", if: condition, command: site.command.map(quote).join(" ") + tail }] },
    // The command may have moved since. A group to which the person has added a hook is theirs.
    isOurs(item) {
      const { hooks } = Object(item);
      const only = Array.isArray(hooks) && hooks.length === 1 ? hooks[0] : undefined;
      return String(only?.command).endsWith(tail) && only.if === condition;
    },
  };
}

function quote(word: string): string {
  if (/^[\w/.-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
