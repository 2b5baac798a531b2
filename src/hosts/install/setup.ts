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

export type Table = Record<string, unknown>;

/** One of a host's files. Each method takes its text, where "" stands for no file. */
export interface SettingsFile {
  readonly path: string;
  install(text: string): string;
  /** `before` is the excerpt from before the first `install`. What it holds stays, or comes back. */
  uninstall(text: string, before?: unknown): string;
  /** The settings, cut down to what `install` would add or replace, and the containers around that. */
  excerpt(text: string): unknown;
  /** Whether it holds something that only `install` writes. */
  isMarked(text: string): boolean;
}

export interface Setup {
  readonly title: string;
  readonly files: readonly SettingsFile[];
  /** Needed where a file is shared with the person. */
  readonly receiptFolder?: string;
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
    excerpt: () => undefined,
    isMarked: (text) => text.startsWith(header),
  };
}

export const lineEndOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

/** An MCP server's `command` and `args`. Flags that the person has put after `mcp` are kept. */
export function serverCommand({ command: [command, ...words] }: Site, current: unknown) {
  const args: unknown[] = isObject(current) && Array.isArray(current.args) ? current.args : [];
  return { command, args: [...words, ...(args.includes("mcp") ? args.slice(args.indexOf("mcp")) : ["mcp"])] };
}

/** The values that `table` has under the keys of `ours`. */
export const under = (ours: Table, table: unknown): Table =>
  Object.fromEntries(Object.entries(Object(table)).filter(([key]) => Object.hasOwn(ours, key)));

export const isObject = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);
