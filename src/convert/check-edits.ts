import * as v from "valibot";
import { type Limits, pastLimit } from "../limits.js";
import { PatchError, type Problem } from "../problem.js";
import { clip } from "../text/words.js";
import type { Edit } from "./edit.js";
import { withCommandAsEdit } from "./text-editor.js";

const text = v.pipe(
  v.string("must be a string"),
  v.check((value) => value.isWellFormed(), "holds half of a surrogate pair"),
);
const LINE = "must be a whole number, from 1";
const line = v.pipe(v.number(LINE), v.safeInteger(LINE), v.minValue(1, LINE));
// A model under a strict JSON schema sends null for what it leaves out.
const flag = v.nullish(v.boolean("must be true or false"));
const ifExists = v.nullish(v.picklist(["error", "overwrite", "append"], 'must be "error", "overwrite" or "append"'));

const write = { path: text, content: text, ifExists, createParents: flag, asWritten: flag };
const range = { path: text, startLine: line, endLine: line };
const FIELDS = {
  create: write,
  overwrite: write,
  append: write,
  insert: { path: text, line, content: text, asWritten: flag },
  delete_lines: range,
  replace_lines: { ...range, content: text, asWritten: flag },
  str_replace: {
    path: text,
    oldText: v.pipe(text, v.nonEmpty("cannot be empty")),
    newText: text,
    replaceAll: flag,
    asWritten: flag,
  },
  remove: { path: text },
  search_replace: { blocks: text, path: v.nullish(text), asWritten: flag },
} satisfies Record<Edit["kind"], v.ObjectEntries>;

/** Edits may come straight from a model. Throws a `PatchError` that names each field at fault. */
export function checkEdits(input: unknown, limits: Limits): readonly Edit[] {
  if (!Array.isArray(input)) throw new PatchError({ code: "syntax", message: "the edits must be a list" });
  if (input.length > limits.operations) throw new PatchError(pastLimit("the list of edits", "operations", limits));
  const edits = Array.from(input, (edit, index) => withCommandAsEdit(edit, `edit ${index + 1}`)) as Edit[];
  const problems = edits.flatMap((edit, index) => faultsOf(edit, `edit ${index + 1}`));
  if (problems.length > 0) throw new PatchError(problems);
  const texts = edits.flatMap(Object.values).filter((value) => typeof value === "string");
  if (texts.reduce((size, value) => size + Buffer.byteLength(value), 0) > limits.patchBytes)
    throw new PatchError(pastLimit("the list of edits", "patchBytes", limits));
  return edits;
}

function faultsOf(edit: unknown, label: string): Problem[] {
  const kinds = Object.keys(FIELDS) as Edit["kind"][];
  if (!v.is(v.object({ kind: v.picklist(kinds) }), edit)) {
    const help = `the kinds are ${kinds.join(", ")}`;
    return [{ code: "syntax", message: `${label} must be an object with a known "kind"`, help }];
  }
  const { kind, ...fields } = edit;
  const { issues = [] } = v.safeParse(v.strictObject(FIELDS[kind]), fields, { abortPipeEarly: true });
  return issues.map((issue) => {
    const misnamed = issue.expected === "never" ? `is not a field of ${kind}` : "is missing";
    return {
      code: "syntax",
      message: `${label}: "${clip(v.getDotPath(issue) ?? "")}" ${issue.type === "strict_object" ? misnamed : issue.message}`,
      help: `the fields of ${kind} are ${Object.keys(FIELDS[kind]).join(", ")}`,
    };
  });
}
