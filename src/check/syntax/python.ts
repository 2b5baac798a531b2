import "./baseline-wasm.js";
import { CLEAN, type Parsed } from "./parsed.js";
import { type Diagnostic, PositionEncoding, Workspace } from "./ruff.js";

/** Errors of Python's compiler that Ruff counts as lint: a stray `break`, `continue` or `return`, and `except:` not last. */
const COMPILE_ERRORS = ["F701", "F702", "F706", "F707"];

const ruff = new Workspace({ "target-version": "py315", lint: { select: COMPILE_ERRORS } }, PositionEncoding.Utf16);

export function parsePython({ text }: { readonly text: string }): Parsed {
  const [first] = (ruff.check(text) as Diagnostic[]).sort(
    ({ start_location: a }, { start_location: b }) => a.row - b.row || a.column - b.column,
  );
  if (!first) return CLEAN;
  const { row, column } = first.start_location;
  return { kind: "error", line: row, column, message: first.message };
}
