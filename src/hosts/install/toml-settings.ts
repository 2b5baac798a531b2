// No TOML library keeps comments, so our table is cut out and put in as lines, and the parser checks the result.
import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError } from "smol-toml";
import { isObject, lineEndOf, SettingsError, type SettingsFile, type Table, under } from "./setup.js";

/** The table `[group.name]` is ours. Keys and comments that the person has added to it stay for as long as it does. */
export function tomlSettings(
  path: string,
  [group, name]: readonly [string, string],
  keys: (current: unknown) => Table,
): SettingsFile {
  function read(text: string): { ours: unknown; rest: Table } {
    const { [group]: tables, ...rest } = parseToml(text);
    const { [name]: ours, ...others } = isObject(tables) ? tables : {};
    return { ours, rest: { ...rest, [group]: others } };
  }

  /** `changed`, if it differs from `text` only in that our table is now `ours`. */
  function checked(text: string, changed: string, ours: unknown): string {
    try {
      if (isSame(read(changed), { ...read(text), ours })) return changed;
    } catch (error) {
      if (!(error instanceof SettingsError)) throw error;
    }
    throw new SettingsError(`write ${group} as [${group}.NAME] tables, not inline or with dotted keys`);
  }

  const header = new RegExp(String.raw`^\s*\[\s*["']?${group}["']?\s*\.\s*["']?${name}["']?\s*[.\]]`);

  function put(text: string, wanted: Table): string {
    if (isSame(read(text).ours, wanted)) return text;
    const { kept, comments } = cutTables(text, header);
    const table = [...comments, stringify({ [group]: { [name]: wanted } }).trim(), ""].join("\n");
    const gap = kept === "" ? "" : kept.endsWith("\n") ? "\n" : "\n\n";
    return checked(text, kept + (gap + table).replaceAll("\n", lineEndOf(text)), wanted);
  }

  return {
    path,
    install(text) {
      const { ours } = read(text);
      return put(text, { ...(isObject(ours) && ours), ...keys(ours) });
    },
    uninstall(text, before) {
      const { ours } = read(text);
      if (ours === undefined) return text;
      if (!isObject(before)) return checked(text, cutTables(text, header).kept, undefined);
      const theirs = Object.entries(Object(ours)).filter(([key]) => key in before || !(key in keys(ours)));
      return put(text, { ...Object.fromEntries(theirs), ...before });
    },
    excerpt(text) {
      const { ours } = read(text);
      return ours === undefined ? undefined : under(keys(ours), ours);
    },
    isMarked: () => false,
  };
}

/** Cuts out the tables under matching headers. Comments after a table's last key belong to what follows it. */
function cutTables(text: string, header: RegExp): { kept: string; comments: string[] } {
  let kept = "";
  const comments: string[] = [];
  for (const table of text.split(/^(?=[ \t]*\[)/m)) {
    if (!header.test(table)) {
      kept += table;
      continue;
    }
    const lines = table.split(/(?<=\n)/);
    const own = lines.splice(0, lines.findLastIndex((line) => !/^\s*(#|$)/.test(line)) + 1);
    comments.push(...own.flatMap((line) => /^(?:[^"'#]|"(?:[^"\\]|\\.)*"|'[^']*')*(#.*)/.exec(line)?.[1] ?? []));
    kept = kept.replace(/(?<=^|\n)\r?\n$/, "") + lines.join("");
  }
  return { kept, comments };
}

function parseToml(text: string): Table {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    // The parser's own message quotes the lines around the fault, which may hold a token.
    throw error instanceof TomlError ? new SettingsError(`it is not valid TOML, on line ${error.line}`) : error;
  }
}

/** Cloning gives the parser's tables and our literals the same prototype. */
const isSame = (a: unknown, b: unknown): boolean => isDeepStrictEqual(structuredClone(a), structuredClone(b));
