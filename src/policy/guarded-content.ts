// The few guards that depend on what a patch leaves at a path.
import { basename } from "node:path";
import { childOf, foldedName, isInside } from "../fs/paths.js";
import type { Change, Content } from "../plan/plan.js";
import { isGitHead } from "./git-config.js";
import { guardsOn, mayHaveAgentHeader, plainSpelling } from "./guarded-names.js";
import { AGENT_HEADER, AGENT_HEADER_KEYS, GIT_FOLDER, type Guard } from "./guards.js";
import { anchorsOf, placeGuards } from "./path-rules.js";
import type { Ruleset } from "./policy.js";

export function guardsOnContent({ path, before, after }: Change, ruleset: Ruleset): Guard[] {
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
  if (!mayHaveAgentHeader(path, anchors)) return [];
  const header = headerOf(after);
  return AGENT_HEADER_KEYS.test(header) && header !== headerOf(before) ? [AGENT_HEADER] : [];
}

/** A Markdown file's YAML front matter. */
const headerOf = (content: Content | undefined): string =>
  (content?.kind === "file" && /^\s*---.*\r?\n[\s\S]*?\n---/.exec(content.bytes.toString())?.[0]) || "";
