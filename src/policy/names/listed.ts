import { AGENT_MARKDOWN, agentSettings } from "./agents.js";
import { commands } from "./commands.js";
import type { GuardedKind } from "./kind.js";
import { secrets } from "./secrets.js";

export interface Listed {
  readonly name: string;
  /** Both are absent for the name of an agent's prompt, which is guarded only by what it holds. */
  readonly kind?: GuardedKind;
  readonly reader?: string;
}

/** Every name, in the order by which the build numbers them. */
export function listNames(): Listed[] {
  const listed: Listed[] = AGENT_MARKDOWN.map((name) => ({ name }));
  for (const kind of [...secrets(), ...agentSettings(), ...commands()])
    for (const [reader, names] of Object.entries(kind.names))
      for (const name of [names].flat()) listed.push({ name, kind, reader });
  return listed;
}
