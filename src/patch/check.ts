import * as v from "valibot";
import { PatchError } from "../problem.js";
import type { Patch } from "./patch.js";

const text = v.pipe(
  v.string(),
  v.check((value) => value.isWellFormed(), "it holds half of a surrogate pair"),
);
const oneLine = v.pipe(
  text,
  v.check((value) => !value.includes("\n"), "it holds a line break"),
);
const lineNumber = v.optional(v.pipe(v.number(), v.integer(), v.minValue(0)));

const line = v.object({
  kind: v.picklist(["context", "removed", "added"]),
  text: oneLine,
  ending: v.optional(v.picklist(["", "\n", "\r\n", "\r"])),
});

const chunk = v.object({
  anchors: v.array(oneLine),
  lines: v.pipe(v.array(line), v.minLength(1)),
  startLine: lineNumber,
  scope: v.optional(oneLine),
  blankAfter: v.optional(v.boolean()),
  endOfFile: v.optional(v.boolean()),
  patchLine: lineNumber,
});

const properties = { executable: v.optional(v.boolean()), asWritten: v.optional(v.boolean()) };

const PATCH = v.object({
  operations: v.array(
    v.variant("kind", [
      v.object({ kind: v.literal("add"), path: text, content: text, ...properties }),
      v.object({ kind: v.literal("delete"), path: text }),
      v.object({
        kind: v.literal("update"),
        path: text,
        moveTo: v.optional(text),
        chunks: v.array(chunk),
        ...properties,
      }),
    ]),
  ),
});

/** For a `Patch` that the parser did not make. Throws `PatchError`. */
export function checkPatch(value: unknown): Patch {
  const [issue] = v.safeParse(PATCH, value, { abortEarly: true }).issues ?? [];
  if (!issue) return value as Patch;
  const message = `this is not a patch: ${v.getDotPath(issue) ?? "the value"}: ${issue.message}`;
  throw new PatchError({
    code: "not-a-patch",
    message,
    help: "pass the patch's text or bytes, a Patch, or an array of edits",
  });
}
