// Recognises the commands by which a model calls apply_patch through a shell tool. Nothing is run or expanded.

export type ShellCall =
  /** `cwd` is the folder of a leading `cd`, as it was spelled. The patch's relative paths start there. */
  | { readonly kind: "patch"; readonly patch: string; readonly cwd?: string }
  /** A patch in place of a command. A shell would run its lines, so tell the model to call apply_patch. */
  | { readonly kind: "bare-patch" }
  /** Anything else, which is for the real shell. */
  | { readonly kind: "other" };

const OTHER: ShellCall = { kind: "other" };

const NAME = "apply_?patch";
/** Bare, or in quotes, with nothing that a shell would expand or unescape. */
const FOLDER = String.raw`[^\s'"\\$\x60;&|<>(){}*?[\]#~][^\s'"\\$\x60;&|<>(){}*?[\]]*|'[^'\n]+'|"(?:[^"\\$\x60\n]|\\[^"\\$\x60\n])+"`;
const TAG = String.raw`\\?[^\s'"\\$\x60;&|<>()#][^\s'"\\$\x60;&|<>()]*|'[^'\n]+'|"[^"\\\n]+"`;
const OPENING = new RegExp(
  String.raw`^[ \t\r\n]*(?:cd[ \t]+(${FOLDER})[ \t]*&&[ \t\r\n]*)?${NAME}[ \t]*<<(-|(?!-))[ \t]*(${TAG})[ \t]*(\r?\n)`,
);
/** Longer than any path. On megabytes the pattern would overflow the stack. */
const MAX_OPENING_LENGTH = 16_384;

/** The flags after which each shell takes its script. */
const SCRIPT_FLAGS: readonly (readonly [shell: RegExp, flags: RegExp])[] = [
  [/^(bash|zsh|sh)$/i, /^-l?c$/],
  [/^(pwsh|powershell)$/i, /^(-NoProfile\0)?-Command$/i],
  [/^cmd$/i, /^\/c$/i],
];

/** Reads an argv, or a script in Bash's syntax, for a call of apply_patch. The patch itself is not parsed. */
export function interceptShell(command: string | readonly string[]): ShellCall {
  if (typeof command === "string") return readScript(command);
  if (!Array.isArray(command) || !command.every((word) => typeof word === "string")) return OTHER;
  const [program = "", ...rest]: readonly string[] = command;
  const last = rest.pop();
  if (last === undefined) return isBarePatch(program) ? { kind: "bare-patch" } : OTHER;
  if (rest.length === 0 && new RegExp(`^${NAME}$`).test(program)) return { kind: "patch", patch: last };
  const shell = (program.split(/[\\/]/).at(-1) as string).replace(/\.[^.]*$/, "");
  return SCRIPT_FLAGS.some(([name, flags]) => name.test(shell) && flags.test(rest.join("\0")))
    ? readScript(last)
    : OTHER;
}

const isBarePatch = (text: string): boolean => text.trimStart().startsWith("*** Begin Patch");

const unquoted = (word: string): string => (/^['"]/.test(word) ? word.slice(1, -1) : word.replace(/^\\/, ""));

function readScript(script: string): ShellCall {
  if (isBarePatch(script)) return { kind: "bare-patch" };
  const [opening, folder, dash, tag, lineEnd] = OPENING.exec(script.slice(0, MAX_OPENING_LENGTH)) ?? [];
  if (opening === undefined || tag === undefined) return OTHER;
  const cwd = folder === undefined ? undefined : unquoted(folder);
  // `cd` reads these as options, or as the folder before.
  if (cwd?.startsWith("-")) return OTHER;

  const written = script.slice(opening.length).split("\n");
  const lines = dash ? written.map((line) => line.replace(/^\t+/, "")) : written;
  const closing = unquoted(tag);
  const end = lines.findIndex((line) => line === closing || (lineEnd === "\r\n" && line === `${closing}\r`));
  if (end < 0 || lines.slice(end + 1).some((line) => line.trim() !== "")) return OTHER;
  const patch = end === 0 ? "" : `${lines.slice(0, end).join("\n")}\n`;
  return cwd === undefined ? { kind: "patch", patch } : { kind: "patch", patch, cwd };
}
