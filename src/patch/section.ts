import { DEFAULT_LIMITS } from "../limits.js";
import { attempt, PatchError, type Result } from "../problem.js";
import type { Operation } from "./patch.js";
import { PatchReader } from "./reader.js";

export type SectionHeader =
  | { readonly kind: "add"; readonly path: string }
  | { readonly kind: "update"; readonly path: string; readonly moveTo?: string };

/** Parses the body of one Add or Update that came without its header, as in the Responses API. Lines count from the body. */
export function parseSection(header: SectionHeader, body: string): Result<Operation> {
  return attempt(() => {
    // The real paths stay out of the text, where a line break in one could start another section.
    const opening =
      header.kind === "add" ? "Add File: _" : `Update File: _${header.moveTo === undefined ? "" : "\n*** Move to: _"}`;
    const reader = new PatchReader(DEFAULT_LIMITS);
    reader.read(`*** Begin Patch\n*** ${opening}\n`);
    reader.restartNumbering();
    if (body !== "") reader.read(body.endsWith("\n") ? body : `${body}\n`);
    reader.read("*** End Patch\n");
    reader.finish();
    const [operation, extra] = reader.operations;
    if (extra || (operation?.kind === "update" && operation.moveTo !== undefined && !("moveTo" in header))) {
      const message = `the diff for ${header.path} holds a file header`;
      throw new PatchError({ code: "syntax", message, help: "send only the lines and chunks of that one file" });
    }
    return { ...operation, ...header } as Operation;
  });
}
