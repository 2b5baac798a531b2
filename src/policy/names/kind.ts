// How the guarded names are written.
//
// A name is in lower case, and matches in any. It matches at any depth, or from a home folder with "~/", or from the
// workspace with "./". One that ends in "/" covers a folder and all that is in it. "*", "**/" and braces are as in a
// shell. At home, ".config" also stands for macOS's "Library/Application Support" and Windows' "AppData" folders.
//
// Each list is made by a function, since most runs meet no path that needs it.

export interface Guard {
  readonly rule: "secret" | "grants-permissions" | "runs-code";
  /** What the person who is asked reads. */
  readonly reason: string;
}

export interface GuardedKind {
  readonly rule: Guard["rule"];
  /** Why it matters. The guard's reason is the reader and then this, as in "npm keeps passwords or tokens in it". */
  readonly why: string;
  /** By the tool that reads them. */
  readonly names: Readonly<Record<string, string | readonly string[]>>;
  readonly except?: readonly string[];
}

export const DATA = "{json,jsonc,toml,yaml,yml}";
