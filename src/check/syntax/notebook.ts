import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { parseJson } from "./json.js";
import { CLEAN, errorAt, type Parser } from "./parsed.js";

interface Notebook {
  readonly cells?: readonly Cell[];
  readonly metadata?: { kernelspec?: { language?: string }; language_info?: { name?: string } };
}

interface Cell {
  readonly cell_type?: string;
  readonly source?: string | readonly string[];
  readonly outputs?: readonly { output_type?: string }[];
}

/** What IPython adds to Python: `%time f()`, `!ls`, `files = !ls`, `len?`, and magics without their `%`. */
const IPYTHON = /^[ \t]*[%!?]|=[ \t]*[%!]|\?[ \t]*$|^(?:pip|conda|cd|ls|cat|run|time|timeit|env|mkdir|rm|cp|mv) /m;

/** A notebook is strict JSON. If it is in Python, its code cells are parsed too. */
export const parseNotebook: Parser = async (file) => {
  const json = await parseJson(file);
  if (json.kind !== "clean") return json;
  const { cells = [], metadata }: Notebook = JSON.parse(file.text);
  if ((metadata?.kernelspec?.language ?? metadata?.language_info?.name) !== "python") return CLEAN;

  const { parsePython } = await import("./python.js");
  for (const [index, { cell_type, source = "", outputs }] of cells.entries()) {
    const text = [source].flat().join("");
    // A cell that was saved with its error may be there to show that error.
    if (cell_type !== "code" || IPYTHON.test(text) || outputs?.some((it) => it.output_type === "error")) continue;
    // IPython lets a whole cell be indented.
    const parsed = parsePython({ text: text.replace(new RegExp(`^${/^[ \t]*/.exec(text)}`, "gm"), "") });
    if (parsed.kind !== "error") continue;
    const node = findNodeAtLocation(parseTree(file.text) as Node, ["cells", index, "source"]) as Node;
    const { offset } = node.children?.[parsed.line - 1] ?? node.children?.at(-1) ?? node;
    return errorAt(file.text, offset, `in cell ${index + 1}: ${parsed.message}`);
  }
  return CLEAN;
};
