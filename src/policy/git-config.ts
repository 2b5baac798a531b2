// Just enough of git's file formats to learn where its hooks are. Asking git would start a program for every patch.
import { isAbsolute, join } from "node:path";

/** Whether git would accept these bytes as a repository's HEAD. */
export const isGitHead = (bytes: Buffer): boolean =>
  /^(?:ref:\s*refs\/|[0-9a-f]{40})/i.test(bytes.toString("latin1", 0, 256));

/** A section's header, a comment, or a key and its value, which a backslash can continue. See git-config(1). */
const TOKEN = /\[([\w.-]+)(?:[ \t]+"(?:\\.|[^"\\\n])*")?\]|[#;].*|([a-z][a-z\d-]*)[ \t]*(?:=((?:\\\r?\n|.)*))?/gi;
const VALUE = /^(?:"(?:\\.|[^"\\])*"|\\.|[^"\\#;])*/;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", b: "\b" };

const withoutSubsection = (key: string): string => key.toLowerCase().replace(/\..*\./s, ".");

/** Each setting as "section.key" in lower case, without any subsection, and its value. */
export function* settingsIn(text: string): Generator<[key: string, value: string]> {
  let section = "";
  for (const [, header, key, raw] of text.matchAll(TOKEN)) {
    section = header ?? section;
    if (raw === undefined) continue;
    const spelled = (VALUE.exec(raw.replace(/\\\r?\n/g, ""))?.[0] ?? "").trim();
    const value = spelled.replace(/\\(.)|"/g, (_, escaped = "") => ESCAPES[escaped] ?? escaped);
    yield [withoutSubsection(`${section}.${key}`), value];
  }
}

/** The settings whose value git runs in the course of an everyday command, such as status, add or commit. */
export const COMMAND_KEYS = new Set([
  ...["hook.command", "core.fsmonitor", "core.sshcommand", "credential.helper", "merge.driver"],
  ...["filter.clean", "filter.smudge", "filter.process", "diff.external", "diff.command", "diff.textconv"],
]);

/** The words of a shell command that may name a file: "tools/lint" and "a.py" in `tools/lint --fix && python a.py`. */
export const filesInCommand = (command: string): string[] =>
  [...command.matchAll(/"([^"]*)"|'([^']*)'|[^\s"';&|<>()!]+/g)]
    .map(([word, double, single]) => double ?? single ?? word)
    .filter((word) => /[/.]/.test(word) && !/^-|\/$/.test(word));

/** The files of the system's and the user's settings. */
export function globalFiles(home: string): string[] {
  const { GIT_CONFIG_SYSTEM, GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME } = process.env;
  const files = [
    GIT_CONFIG_SYSTEM ?? "/etc/gitconfig",
    GIT_CONFIG_GLOBAL ?? "",
    join(XDG_CONFIG_HOME || join(home, ".config"), "git/config"),
    join(home, ".gitconfig"),
  ];
  return files.filter(isAbsolute);
}

/** The settings that GIT_CONFIG_COUNT passes. */
export function* settingsInEnvironment(): Generator<[key: string, value: string]> {
  for (let index = 0; index < Number(process.env.GIT_CONFIG_COUNT); index++) {
    const [key, value] = [process.env[`GIT_CONFIG_KEY_${index}`], process.env[`GIT_CONFIG_VALUE_${index}`]];
    if (key === undefined || value === undefined) return;
    yield [withoutSubsection(key), value];
  }
}
