// The hint for a chunk that is not in the file.
import type { Lines } from "../../text/lines.js";
import { clip } from "../../text/words.js";
import type { Candidate } from "../rules/situation.js";
import { ALIKE, isSubstantial, likenessAt, MAX_COMPARED, MAX_WRAPPED, squeeze } from "../search/spelling.js";
import { isBlank, isMatched, type Row, type Target } from "../target.js";
import { causeOf, WRAPPED } from "./causes.js";
import { contrast, quote } from "./quote.js";

export const NUL_HELP = "it holds NUL bytes, so it is binary, or UTF-16 without a BOM, which needs --encoding utf-16le";

export function nearMiss(
  file: Lines,
  target: Target,
  nearest: Candidate | undefined,
): { evidence: string[]; help: string } {
  const rows = nearest?.rows;
  if (!rows || !(rows.some((row) => resembles(file, row)) || !rows.some(({ text }) => isSubstantial(text)))) {
    const telling = target.old.findIndex((line) => !isBlank(line));
    const at = Math.max(0, telling);
    const help = file.bytes.includes(0) ? NUL_HELP : "reread the file and copy its lines exactly";
    return {
      evidence: [`not in the file | ${clip(target.old[at]?.text ?? "")}`],
      help: withCause(causeAt(file, target, at, file.count), help),
    };
  }
  const { flaw, start, end } = nearest;
  const isSkipping = (at: number) => (rows[at - 1]?.end ?? Number.POSITIVE_INFINITY) < (rows[at] as Row).line;
  const firstOff = rows.findIndex((row, at) => !isMatched(row) || isSkipping(at));
  const at = flaw && "at" in flaw ? flaw.at : Math.max(0, firstOff);
  const row = rows[at] as Row;
  const line = isMatched(row) && isSkipping(at) ? (rows[at - 1] as Row).end : row.line;
  const evidence = contrast(
    [`${patchLineOf(target, at)} expects`, row.text],
    line < file.count ? [`file line ${line + 1} has`, file.text(line)] : ["the file has", undefined],
  );
  const matched = rows.filter(isMatched).length;
  const skipped = line < row.line ? `, but the chunk leaves out lines ${line + 1}-${row.line}` : "";
  if (matched > 0)
    evidence.push(`nearest place: lines ${start + 1}-${end}, where ${matched} of ${rows.length} lines match${skipped}`);
  const cause = causeAt(file, target, at, line);
  const help = withCause(cause, "if that is the place, copy its lines into the chunk and resend the whole patch");
  // One differing line says it all. Otherwise the model needs to see what stands there.
  const isPlain = matched === rows.length - 1 && end - start === rows.length && cause !== WRAPPED;
  if (!isPlain) evidence.push(...quote(file, Math.max(start - 1, line - 3), Math.max(end + 1, line + 5)));
  return { evidence, help };
}

/** Brackets and blank lines match anywhere, so a place is worth showing only for a line with words. */
const resembles = (file: Lines, row: Row): boolean =>
  isSubstantial(row.text) &&
  (isMatched(row) || (row.fit === "differs" && likenessAt(file, row.text, row.line) >= ALIKE / 2));

const withCause = (cause: string | undefined, help: string): string => (cause ? `${cause}; ${help}` : help);

function causeAt(file: Lines, { old }: Target, at: number, line: number): string | undefined {
  const short = (text = "") => text.slice(0, MAX_COMPARED).trim();
  const around = (count: number, middle: number, textAt: (at: number) => string | undefined) => {
    const from = Math.max(0, middle - MAX_WRAPPED);
    const length = Math.min(count, middle + MAX_WRAPPED) - from;
    return `\n${Array.from({ length }, (_, index) => squeeze(short(textAt(from + index)))).join("\n")}\n`;
  };
  return causeOf({
    kind: old[at]?.kind ?? "context",
    text: short(old[at]?.text),
    found: line < file.count ? short(file.text(line)) : "",
    fileAround: around(file.count, line, (it) => file.text(it)),
    chunkAround: around(old.length, at, (it) => old[it]?.text),
  });
}

function patchLineOf({ chunk }: Target, oldIndex: number): string {
  if (chunk.patchLine === undefined) return "the chunk";
  let [number, passed] = [chunk.patchLine, 0];
  for (const line of chunk.lines) {
    if (line.kind !== "added" && passed++ === oldIndex) break;
    number += line.ending === undefined ? 1 : 2;
  }
  return `patch line ${number}`;
}
