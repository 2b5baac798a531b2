// Turns what a model sent into a patch. Nothing else is ever taken from it.

import * as v from "valibot";
import {
  type Operation,
  type Outcome,
  outcomeOfError,
  PatchError,
  type Problem,
  parseSection,
  type Result,
} from "../../index.js";

// Strict, because ignoring a key such as "dryRun" would write what the model did not mean to.
const ARGUMENTS = v.strictObject({ patch: v.string() });

const path = v.string();
const destination = v.nullish(path);
const FILE_OPERATION = v.variant("type", [
  v.object({ type: v.literal("create_file"), path, diff: v.string() }),
  v.object({ type: v.literal("delete_file"), path }),
  // The wire says move_to, and the Agents SDK moveTo.
  v.object({ type: v.literal("update_file"), path, diff: v.string(), move_to: destination, moveTo: destination }),
]);

export const refusal = (problems: readonly Problem[]): Outcome => outcomeOfError(new PatchError(problems));

const syntaxError = (message: string): Result<never> => ({ ok: false, problems: [{ code: "syntax", message }] });

/** Undefined, which `patchInArguments` refuses, for text that is not JSON. */
export function parseArguments(json: unknown): unknown {
  try {
    return JSON.parse(String(json));
  } catch {
    return undefined;
  }
}

/** The patch text in the arguments of the function form. */
export function patchInArguments(value: unknown): Result<string> {
  if (v.is(ARGUMENTS, value)) return { ok: true, value: value.patch };
  return syntaxError('the arguments must be a complete JSON object with one key, the string "patch"');
}

/** One `operation` of OpenAI's built-in tool. */
export function parseFileOperation(value: unknown): Result<Operation> {
  if (!v.is(FILE_OPERATION, value)) {
    const message =
      "an operation must be create_file or update_file with a path and a diff, or delete_file with a path";
    return syntaxError(message);
  }
  const { path } = value;
  if (value.type === "delete_file") return { ok: true, value: { kind: "delete", path } };
  const moveTo = value.type === "update_file" ? (value.move_to ?? value.moveTo ?? undefined) : undefined;
  const kind = value.type === "create_file" ? "add" : "update";
  const parsed = parseSection(moveTo === undefined ? { kind, path } : { kind: "update", path, moveTo }, value.diff);
  if (parsed.ok) return { ok: true, value: withOneFinalNewline(parsed.value) };
  return { ok: false, problems: parsed.problems.map((it) => ({ ...it, path, message: `${path}: ${it.message}` })) };
}

/** OpenAI's own `applyDiff` joins the lines of a new file, so there a last "+" alone is how a file gets its final newline. */
const withOneFinalNewline = (operation: Operation): Operation =>
  operation.kind === "add" ? { ...operation, content: operation.content.replace(/(?<=\n)\n$/, "") } : operation;
