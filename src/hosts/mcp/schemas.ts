import { argumentSchema } from "../agents/tool-text.js";

const dryRun = { type: "boolean", description: "Show the verdict and the diff, and write nothing." } as const;
const text = { type: "string" } as const;
const listOf = (...required: string[]) =>
  ({
    type: "array",
    items: { type: "object", properties: Object.fromEntries(required.map((key) => [key, text])), required },
  }) as const;

export const APPLY_ARGUMENTS = { ...argumentSchema(), properties: { ...argumentSchema().properties, dryRun } };

export const UNDO_ARGUMENTS = { type: "object", properties: { dryRun }, additionalProperties: false } as const;

/** `Outcome`. It covers failures too, which some clients check against it, and it allows further keys at every level. */
export const OUTCOME = {
  type: "object",
  properties: {
    status: { type: "string", enum: ["applied", "previewed", "refused", "ask", "rejected", "broken"] },
    operations: listOf("kind", "path"),
    files: listOf("kind", "path"),
    newFolders: { type: "array", items: text },
    findings: listOf("verdict", "permission", "path", "rule", "reason"),
    notes: listOf("code", "message"),
    problems: listOf("code", "message"),
    verdict: text,
    planId: text,
    diff: text,
    historyId: text,
  },
  required: ["status", "operations", "files", "newFolders", "findings", "notes", "problems"],
} as const;

/** A field, because some clients accept a form that has none without showing it. */
export const APPROVAL_FORM = {
  type: "object" as const,
  properties: { approve: { type: "boolean" as const, title: "Apply this change", default: false } },
  required: ["approve"],
};
