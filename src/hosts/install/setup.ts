/** Where and how patchgate is being installed. */
export interface Site {
  /** The project's directory, or undefined to install for the user. */
  readonly project: string | undefined;
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  /** The words that start this installation's command: `["patchgate"]`, or Node and a path. */
  readonly command: readonly [string, ...string[]];
  /** What a plug-in must import to get one of this package's entry points. */
  specifierOf(entry: "opencode" | "pi"): string;
}

/** One of a host's files. Both methods map its text to its new text, where "" stands for no file. */
export interface SettingsFile {
  readonly path: string;
  install(text: string): string;
  uninstall(text: string): string;
}

export interface Setup {
  readonly title: string;
  readonly files: readonly SettingsFile[];
  /** What is left to the person, such as trusting a hook. */
  readonly steps: readonly string[];
}

/** For a host that asks before each edit of its own by default. */
export const POLICY_DECIDES =
  'The policy now decides which edits ask. To be asked about each, put "approval": "always" in patchgate.json.';

/** The text of a settings file is not something that can be changed safely. */
export class SettingsError extends Error {}

/** A file that is wholly ours. One of the same name without our first line is someone else's, and is left alone. */
export function ownFile(path: string, comment: "#" | "//", body: string): SettingsFile {
  const header = `${comment} Written by \`patchgate install\`. \`patchgate uninstall\` removes it.`;
  return {
    path,
    install(text) {
      if (text !== "" && !text.startsWith(header)) throw new SettingsError("it exists, and patchgate did not write it");
      return `${header}\n${body}`.replaceAll("\n", lineEndOf(text));
    },
    uninstall: (text) => (text.startsWith(header) ? "" : text),
  };
}

export const lineEndOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

/** An MCP server's `command` and `args`. Flags that the person has put after `mcp` are kept. */
export function serverCommand({ command: [command, ...words] }: Site, current: unknown) {
  const args: unknown[] = isObject(current) && Array.isArray(current.args) ? current.args : [];
  return { command, args: [...words, ...(args.includes("mcp") ? args.slice(args.indexOf("mcp")) : ["mcp"])] };
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
