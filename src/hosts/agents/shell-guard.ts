// A refusal tells the model the command with which the person can approve. An eager model runs it in its own shell.
// These patterns stop that. They do not stop a model that sets out to get round them: it could write the file itself.

/** Where a shell starts a command: at the start of a line, or after `;`, `&&`, `|`, `(`, `then`, `do` or `sh -c "`. */
const COMMAND_START = String.raw`(?:^|[;&|({]|\b(?:then|else|do)\b|sh -l?c ["'])[ \t]*`;

/** Such as `npx patchgate -C app --approve ID`. Gemini CLI reads this too, and refuses a group with a quantifier. */
export const APPROVAL_COMMAND = String.raw`(npx [^;&|\n\\]*|[\w./~-]*/|)patchgate( [^;&|\n\\]*|) (--approve|--yes|-y)\b`;

export const ONLY_THE_PERSON_APPROVES =
  "Only the user may answer for a patchgate change, so this command was not run. Ask them to run it.";

export const runsCommand = (script: unknown, pattern: string): boolean =>
  new RegExp(COMMAND_START + pattern, "m").test(String(script));
