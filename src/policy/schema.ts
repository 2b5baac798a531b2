import * as v from "valibot";
import { forEachLimit } from "../limits.js";
import { PatchError } from "../problem.js";
import { APPROVAL_MODES, DECISIONS, LEVELS, PERMISSIONS, type Policy } from "./policy.js";

const key = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.optional(v.pipe(schema, v.description(description)));
const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const texts = v.array(v.pipe(v.string(), v.minLength(1), v.maxLength(1000)));
// Neither "!" nor ".." does here what it does in a shell, and a rule that silently matches nothing is a hole.
const globs = v.array(
  v.pipe(
    v.string(),
    v.maxLength(1000),
    v.regex(/^(?!!|\.\.\/).+$/, 'a glob cannot be empty, or start with "!" or "../"'),
  ),
);

const program = {
  command: v.pipe(
    v.array(v.string(), 'expected a list such as ["tsc", "--noEmit"], since no shell reads it'),
    v.minLength(1),
    v.description("The program and its arguments. No shell reads them."),
  ),
  name: key(v.string(), "Its name in reports. By default the program's."),
  timeoutMs: key(v.pipe(count, v.minValue(1)), "How long each run may take. The default is 20000."),
};
const checker = v.variant("type", [
  v.strictObject({
    type: v.literal("command"),
    ...program,
    files: key(globs, 'The files whose change runs it. All by default. An argument "{files}" stands for them.'),
  }),
  v.strictObject({
    type: v.literal("server"),
    ...program,
    files: v.pipe(globs, v.description("The files that the language server understands.")),
    languageId: key(v.string(), "By default it follows from each file's extension."),
    initializationOptions: key(v.unknown(), "Passed to the server as they are."),
  }),
]);

export const POLICY_SCHEMA = v.strictObject({
  $schema: v.optional(v.string()),
  approval: key(v.picklist(APPROVAL_MODES), "When a person is asked. Under never, every ask is a reject."),
  level: key(v.picklist(LEVELS), "How much may change unasked. The default is balanced."),
  readOnly: key(v.boolean(), "Rejects every change."),
  roots: key(texts, "More writable folders. Ignored in a workspace's own file."),
  rules: key(
    v.array(
      v.strictObject({
        verdict: v.picklist(DECISIONS),
        paths: globs,
        permissions: v.optional(v.array(v.picklist(PERMISSIONS))),
      }),
    ),
    "Verdicts by glob and permission. Allow rules are ignored in a workspace's own file.",
  ),
  secrets: key(globs, "More files that need approval and are never quoted."),
  createFolders: key(v.boolean(), "Whether missing parent folders may be created."),
  maxNewFolderDepth: key(count, "How many levels of new folders one path may need."),
  maxDeletes: key(count, "Deleting more files than this asks. The default is 50."),
  maxDroppedLines: key(count, "A rewrite that drops more lines is noted, or asks under strict. The default is 100."),
  limits: key(
    v.strictObject(forEachLimit(() => v.optional(count))),
    "The largest patch, and the largest file to update.",
  ),
  check: key(
    v.union([v.boolean(), v.literal("quiet")]),
    'Reports syntax errors after a commit. With "quiet", only in files that the patch broke.',
  ),
  syntaxGate: key(v.boolean(), "Refuses a patch that would add a syntax error."),
  checkers: key(
    v.array(checker),
    "Commands and language servers that report errors after a commit. Ignored in a workspace's own file.",
  ),
});

/** Throws a `PatchError` that names each key at fault. */
export function checkPolicy(value: unknown, source: string): Policy {
  const result = v.safeParse(POLICY_SCHEMA, value);
  if (result.success && !Array.isArray(value)) return result.output;
  const faults = result.issues?.map((issue) => {
    const path = v.getDotPath(issue);
    if (issue.type !== "strict_object" || !path || issue.expected === "Object")
      return `${path ? `"${path}": ` : ""}${issue.message}`;
    return issue.expected === "never" ? `unknown key "${path}"` : `the key "${path}" is missing`;
  });
  throw new PatchError(
    (faults ?? ["expected an object"]).map((fault) => ({
      code: "bad-policy",
      path: source,
      message: `${source}: ${fault}`,
      help: `the keys are ${Object.keys(POLICY_SCHEMA.entries).slice(1).join(", ")}`,
    })),
  );
}
