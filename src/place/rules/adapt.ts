// A chunk that matched loosely was typed loosely, and so were its added lines.
import type { Lines } from "../../text/lines.js";
import { hasGarble } from "../search/spelling.js";
import { type Edit, isBlank, isMatched, type Match, type Row, type Target } from "../target.js";
import { reindent } from "./reindent.js";
import { MAX_PARTNERS, respell } from "./respell.js";

/** The edits with the file's indentation and spelling, or else what cannot be told about their added lines. */
export function adaptEdits(file: Lines, target: Target, { edits, rows }: Match) {
  if (!rows) return { edits, reindented: false };
  const indented = reindent(file, target, rows, edits);
  if (!indented) return "indentation";
  const misspelled = rows.filter(({ fit }) => fit === "typography" || fit === "escapes" || fit === "garbled");
  if (misspelled.length === 0) return { edits: indented, reindented: indented !== edits };

  // A model that read "主菜单" as "???", or `"` as `\"`, may have written it so too. Only the file's own spelling is safe.
  const suspect = suspectText(misspelled);
  const respelled: Edit[] = [];
  for (const edit of indented) {
    const removed = rows.slice(edit.change.from, edit.change.to).filter((row) => isMatched(row) && !isBlank(row));
    const added = [];
    for (const [index, line] of edit.added.entries()) {
      const from = Math.max(0, Math.round((index * removed.length) / edit.added.length) - MAX_PARTNERS / 2);
      const partners = removed
        .slice(from, from + MAX_PARTNERS)
        .map((row) => ({ text: row.text, found: file.text(row.line) }));
      const { text, fresh } = respell(line.text, partners);
      const doubted = suspect(fresh);
      if (doubted) return doubted;
      added.push({ ...line, text });
    }
    respelled.push({ ...edit, added });
  }
  return { edits: respelled, reindented: indented !== edits };
}

function suspectText(rows: readonly Row[]): (text: string) => "escapes" | "garbled" | undefined {
  const garbled = rows.filter(({ fit }) => fit === "garbled");
  const byQuestionMarks = garbled.some(({ text }) => !hasGarble(text));
  const escaped = rows.some(({ fit }) => fit === "escapes");
  return (text) => {
    if (garbled.length > 0 && (hasGarble(text) || (byQuestionMarks && text.includes("?")))) return "garbled";
    return escaped && text.includes("\\") ? "escapes" : undefined;
  };
}
