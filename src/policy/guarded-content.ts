// The few guards that depend on what a patch leaves at a path.
import { basename } from "node:path";
import { childOf, foldedName, isInside } from "../fs/paths.js";
import type { Change, Content } from "../plan/plan.js";
import { isGitHead } from "./git-config.js";
import { guardsOn, isAgentPrompt, plainSpelling } from "./guarded-names.js";
import { AGENT_HEADER, GIT_FOLDER, type Guard } from "./guards.js";
import { anchorsOf, namesOf, placeGuards } from "./path-rules.js";
import type { Ruleset } from "./policy.js";

export function guardsOnContent(change: Change, ruleset: Ruleset): Guard[] {
  const { path, before, after } = change;
  if (!after) return [];
  const anchors = anchorsOf(path, ruleset);
  // No folder is a repository without one, so this asks however the rest arrives.
  if (plainSpelling(basename(path)) === "head" && (after.kind !== "file" || isGitHead(after.bytes)))
    return [GIT_FOLDER];
  // A link that is moved to ".vscode" brings all of its folder there.
  if (after.kind === "link") {
    const places = placeGuards(ruleset, (place) => isInside(foldedName(path), place));
    return [...guardsOn(childOf(path, "mcp.json"), anchors), ...places];
  }
  if (!namesOf(change, ruleset).some((name) => isAgentPrompt(name, anchorsOf(name, ruleset)))) return [];
  if (after.kind !== "file") return [AGENT_HEADER];
  const [old, now] = [headerOf(before), headerOf(after)];
  // The old header counts too, since dropping "permission: deny" widens.
  return old !== now && [old, now].some(setsRights) ? [AGENT_HEADER] : [];
}

/** A Markdown file's front matter. Some readers take one that is never closed to the end of the file. */
const headerOf = (content: Content | undefined): string =>
  (content?.kind === "file" && /^\s*---.*\r?\n[\s\S]*?(?:\n---|$)/.exec(content.bytes.toString())?.[0]) || "";

const RIGHTS = /(?:^|[{,])[ \t]*["']?(?:hooks|mcp[-_]?servers|permissions?|permissionMode)["']?[ \t]*:/im;
/** The tools that a skill may use unasked. Those that only read widen nothing. */
const [ALLOWED_TOOLS, ACTING_TOOL] = [
  /allowed[-_]?tools["']?[ \t]*:/i,
  /\b(?:Bash|PowerShell|shell|Write|Edit|WebFetch|mcp__)|\*/,
];
/** gray-matter evaluates a header that opens with "---js". */
const SCRIPT = /^\s*---[ \t]*(?:js|javascript)\b/i;

function setsRights(header: string): boolean {
  const tools = header.search(ALLOWED_TOOLS);
  return RIGHTS.test(header) || SCRIPT.test(header) || (tools >= 0 && ACTING_TOOL.test(header.slice(tools)));
}
