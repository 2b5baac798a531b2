// Edits JSON with comments as text. jsonc-parser's own `modify` reformats neighbouring lines, and drops the comments
// before a member that it removes. Here, removing what was appended gives back the very same text.
import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { lineEndOf, SettingsError } from "./setup.js";

export function parseJson(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split("\n").length;
    throw new SettingsError(`it is not valid JSON: ${printParseErrorCode(error.error)} on line ${line}`);
  }
  if (root?.type !== "object") throw new SettingsError("it does not hold a JSON object");
  return root;
}

/** Adds a last member to an object, with `key`, or to an array. */
export function append(text: string, parent: Node, value: unknown, key?: string): string {
  const last = parent.children?.at(-1);
  const close = endOf(parent) - 1;
  const at = text.slice(0, close).trimEnd().length;
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const isOneLine = !text.slice(parent.offset, close).includes("\n");

  let member: string;
  if (isOneLine && last) member = ` ${label}${JSON.stringify(value)}`;
  else {
    const outer = indentAt(text, parent.offset);
    const indent = (last && indentAt(text, last.offset)) || outer + indentUnitOf(text);
    member = lineEndOf(text) + indent + label + print(text, value, indent);
    if (isOneLine) member += lineEndOf(text) + outer;
  }
  if (!last) return splice(text, at, at, member);
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${member},`);
  return splice(splice(text, at, at, member), endOf(last), endOf(last), ",");
}

export function replace(text: string, node: Node, value: unknown): string {
  return splice(text, node.offset, endOf(node), print(text, value, indentAt(text, node.offset)));
}

/** Removes a property or an array's item, with its comma. */
export function remove(text: string, member: Node): string {
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const start = text.slice(0, member.offset).trimEnd().length;
  // Taking the line break after a `//` comment would pull the rest of this line into the comment.
  const gap = text.slice(previous ? endOf(previous) : member.parent?.offset, start);
  const keepsBreak = /\/\/.*$/.test(gap) && !/^,?[ \t]*\r?\n/.test(text.slice(endOf(member)));
  const comma = commaAfter(text, member) ?? (previous && commaAfter(text, previous));
  const spans = [[keepsBreak ? member.offset : start, endOf(member)] as const];
  if (comma !== undefined) spans.push([comma, comma + 1]);
  return spans.sort((a, b) => b[0] - a[0]).reduce((rest, [from, to]) => splice(rest, from, to, ""), text);
}

/** Whether an object or array has neither members nor comments. */
export const isEmpty = (text: string, node: Node): boolean =>
  /^[[{]\s*[\]}]$/.test(text.slice(node.offset, endOf(node)));

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

const print = (text: string, value: unknown, indent: string): string =>
  JSON.stringify(value, undefined, indentUnitOf(text)).replaceAll("\n", lineEndOf(text) + indent);

const endOf = (node: Node): number => node.offset + node.length;
const splice = (text: string, from: number, to: number, put: string): string =>
  text.slice(0, from) + put + text.slice(to);
const indentUnitOf = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
