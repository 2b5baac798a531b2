// What a model is told about the tool. It pays for each token at every turn.

export const TOOL_NAME = "apply_patch";

export const INSTRUCTIONS = `Edits files with a patch. All of the patch is applied, or none of it.

*** Begin Patch
*** Update File: src/app.py
@@ def greet(name):
     name = name.strip()
-    print("Hi", name)
+    print("Hello", name)
     return name
*** Add File: docs/new.md
+Each line of a new file starts with a plus.
*** Delete File: old.txt
*** Update File: before.txt
*** Move to: after.txt
*** End Patch

- Paths count from the workspace's root. Put related changes in one patch.
- Start each chunk of an Update with "@@", in file order. Start each of its lines with a space (context), "-" (remove) or "+" (add).
- Copy context and removed lines exactly, as whole lines. Give about three lines of context on each side, and skip none between them. If they could match twice, give more, or copy the enclosing function's first line after the "@@".
- Give added lines context too. A chunk of "+" lines alone goes straight after the line that its "@@" names; to append to the file, put "*** End of File" after it.
- Write added lines out in full: a placeholder such as "... existing code ..." is refused.
- A path that ends in "/" deletes or moves a whole folder. "*** Mode: 755" under an Add or Update header makes the file executable.
- To rewrite a whole file, Delete it and then Add it in the same patch.
- A refusal means that no file changed. Fix what the error names, and send the whole patch again.
- Only the user can approve a patch that needs approval. If one is declined or rejected, do not make that change another way.
`;

/** New each time, because SDKs write into the schemas that they are given. */
export function argumentSchema() {
  return {
    type: "object" as const,
    properties: {
      patch: { type: "string" as const, description: 'The whole patch, from "*** Begin Patch" to "*** End Patch".' },
    },
    required: ["patch" as const],
    additionalProperties: false as const,
  };
}

export const functionDefinition = () => ({ name: TOOL_NAME, description: INSTRUCTIONS, parameters: argumentSchema() });
