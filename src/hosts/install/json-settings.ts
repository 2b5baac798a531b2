import { getNodeValue, type Node } from "jsonc-parser";
import { append, isEmpty, parseJson, remove, replace } from "./json-text.js";
import { SettingsError, type SettingsFile, type Table, under } from "./setup.js";

/** Something of ours in a JSON file. */
export type Entry =
  /** The object at `path` is ours. Keys that the person has added to it stay for as long as it does. */
  | { readonly path: readonly string[]; readonly keys: (current: unknown) => Table }
  /** One item of the array at `path` is ours: one equal to `item`, or else one for which `isOurs` holds. */
  | { readonly path: readonly string[]; readonly item: unknown; readonly isOurs?: (item: unknown) => boolean };

export function jsonSettings(path: string, entries: readonly Entry[]): SettingsFile {
  return {
    path,
    install: (text) => entries.reduce(add, text.trim() === "" ? "{}\n" : text),
    uninstall: (text, before) => entries.reduce((rest, entry) => take(rest, entry, before), text),
    excerpt: (text) => (text.trim() === "" ? undefined : excerptOf(parseJson(text), entries, 0)),
    isMarked: (text) =>
      entries.some(
        (entry) =>
          "isOurs" in entry && find(text, entry.path)?.children?.some((it) => entry.isOurs?.(getNodeValue(it))),
      ),
  };
}

/** `entries` are those whose paths lead to `node`, in `depth` steps. */
function excerptOf(node: Node, entries: readonly Entry[], depth: number): unknown {
  const [first] = entries;
  if (first?.path.length === depth) {
    if ("keys" in first) return under(first.keys(undefined), getNodeValue(node));
    return entries.flatMap((entry) => ("item" in entry && findOurs(node, entry) ? [entry.item] : []));
  }
  const excerpt: Table = {};
  for (const key of new Set(entries.map(({ path }) => path[depth] as string))) {
    const [child, within] = [childOf(node, key), entries.filter(({ path }) => path[depth] === key)];
    if (child) excerpt[key] = excerptOf(child, within, depth + 1);
  }
  return excerpt;
}

function add(text: string, entry: Entry): string {
  const node = find(text, entry.path);
  if ("keys" in entry) {
    const keys = Object.entries(entry.keys(node && getNodeValue(node)));
    return keys.reduce((rest, [key, value]) => set(rest, [...entry.path, key], value), text);
  }
  if (!node) return set(text, entry.path, [entry.item]);
  if (node.type !== "array") throw new SettingsError(`${entry.path.join(".")} is not an array`);
  const ours = findOurs(node, entry);
  if (!ours) return append(text, node, entry.item);
  return holds(ours, entry.item) ? text : replace(text, ours, entry.item);
}

function set(text: string, path: readonly string[], value: unknown): string {
  const node = find(text, path);
  if (node) return holds(node, value) ? text : replace(text, node, value);
  const [parentPath, key] = [path.slice(0, -1), path.at(-1) as string];
  const parent = find(text, parentPath);
  if (!parent) return set(text, parentPath, { [key]: value });
  if (parent.type !== "object") throw new SettingsError(`${parentPath.join(".")} is not an object`);
  return append(text, parent, value, key);
}

function take(text: string, entry: Entry, before: unknown): string {
  const node = find(text, entry.path);
  if (!node) return text;
  const theirs = valueAt(before, entry.path);
  if ("item" in entry) {
    const wasThere = [theirs].flat().some((it) => isSame(it, entry.item));
    const ours = wasThere ? undefined : findOurs(node, entry);
    return ours ? prune(remove(text, ours), entry.path, before) : text;
  }
  if (theirs === undefined) return prune(remove(text, node.parent as Node), entry.path.slice(0, -1), before);
  return Object.keys(entry.keys(undefined)).reduce((rest, key) => {
    const [path, value] = [[...entry.path, key], valueAt(theirs, [key])];
    if (value !== undefined) return set(rest, path, value);
    const property = find(rest, path)?.parent;
    return property ? remove(rest, property) : rest;
  }, text);
}

/** Removes the containers that `install` made and that are left empty, up to the file itself. */
function prune(text: string, path: readonly string[], before: unknown): string {
  const node = find(text, path);
  if (!node || !isEmpty(text, node)) return text;
  if (valueAt(before, path) !== undefined) return replace(text, node, getNodeValue(node));
  if (node.parent) return prune(remove(text, node.parent), path.slice(0, -1), before);
  return /^\s*\{\s*\}\s*$/.test(text) ? "" : text;
}

const find = (text: string, path: readonly string[]): Node | undefined =>
  text.trim() === "" ? undefined : path.reduce<Node | undefined>(childOf, parseJson(text));

/** Of two properties with one name the last counts, as in `JSON.parse`. */
function childOf(node: Node | undefined, key: string): Node | undefined {
  const properties = node?.type === "object" ? node.children : undefined;
  return properties?.findLast((property) => property.children?.[0]?.value === key)?.children?.[1];
}

const valueAt = (value: unknown, path: readonly string[]): unknown => path.reduce((it, key) => Object(it)[key], value);

const findOurs = (array: Node, { item, isOurs }: Extract<Entry, { item: unknown }>): Node | undefined =>
  array.children?.find((child) => holds(child, item) || isOurs?.(getNodeValue(child)));

const holds = (node: Node, value: unknown): boolean => isSame(getNodeValue(node), value);

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
