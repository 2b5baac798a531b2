import { getNodeValue, type Node } from "jsonc-parser";
import { append, isEmpty, parseJson, remove, replace } from "./json-text.js";
import { SettingsError, type SettingsFile } from "./setup.js";

/** Something of ours in a JSON file. */
export type Entry =
  /** The object at `path` is ours. Keys that the person has added to it stay until it is uninstalled. */
  | { readonly path: readonly string[]; readonly keys: (current: unknown) => Record<string, unknown> }
  /** One item of the array at `path` is ours: one equal to `item`, or else one for which `isOurs` holds. */
  | { readonly path: readonly string[]; readonly item: unknown; readonly isOurs?: (item: unknown) => boolean };

export function jsonSettings(path: string, entries: readonly Entry[]): SettingsFile {
  return {
    path,
    install: (text) => entries.reduce(add, text.trim() === "" ? "{}\n" : text),
    uninstall: (text) => entries.reduce(take, text),
  };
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

function take(text: string, entry: Entry): string {
  const node = text.trim() === "" ? undefined : find(text, entry.path);
  if (!node) return text;
  if ("keys" in entry) return prune(remove(text, node.parent as Node), entry.path.slice(0, -1));
  const ours = findOurs(node, entry);
  return ours ? prune(remove(text, ours), entry.path) : text;
}

/** Removes the containers that are left empty, up to the file itself. */
function prune(text: string, path: readonly string[]): string {
  if (/^\s*\{\s*\}\s*$/.test(text)) return "";
  const node = find(text, path);
  return node?.parent && isEmpty(text, node) ? prune(remove(text, node.parent), path.slice(0, -1)) : text;
}

/** Of two properties with one name the last counts, as in `JSON.parse`. */
function find(text: string, path: readonly string[]): Node | undefined {
  let node: Node | undefined = parseJson(text);
  for (const key of path) {
    const properties: Node[] = node?.type === "object" ? (node.children ?? []) : [];
    node = properties.findLast((property) => property.children?.[0]?.value === key)?.children?.[1];
  }
  return node;
}

const findOurs = (array: Node, { item, isOurs }: Extract<Entry, { item: unknown }>): Node | undefined =>
  array.children?.find((child) => holds(child, item) || isOurs?.(getNodeValue(child)));

const holds = (node: Node, value: unknown): boolean => JSON.stringify(getNodeValue(node)) === JSON.stringify(value);
