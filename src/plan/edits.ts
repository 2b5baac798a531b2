// Plans edits. They know their own offsets, so they splice the planner's open files without going through chunks.
import { isAscii } from "node:buffer";
import { dirname } from "node:path";
import { checkEdits } from "../convert/check-edits.js";
import type { Edit, InsertEdit, LinesEdit, Literal, StrReplaceEdit, WriteEdit } from "../convert/edit.js";
import { isAsciiText, unknownEncoding } from "../convert/file-text.js";
import { type Block, parseBlocks, readingsOf } from "../convert/search-replace.js";
import { append, editLines, linesOfEdit, oldLinesOf, replaceText } from "../convert/text-edits.js";
import { shownPath } from "../fs/paths.js";
import { pastLimit } from "../limits.js";
import { debrisIn, hasSignOfDebris, MAX_LINE_LENGTH } from "../patch/debris/find.js";
import { KnownLines } from "../patch/debris/passage.js";
import type { AddFile, DeleteFile } from "../patch/patch.js";
import type { Landing } from "../place/update.js";
import { attempt, PatchError, type Problem } from "../problem.js";
import { lineSplices } from "../text/line-splices.js";
import type { Splice, Splices } from "../text/splice.js";
import { countBreaks, type Excerpt, type Span, spanOver } from "../text/working-text.js";
import { updateNotes } from "./notes.js";
import { MARGIN_LINES, type OpenFile, type Sought } from "./open-file.js";
import type { Slot } from "./overlay.js";
import type { PlannedOperation } from "./plan.js";
import { type Draft, type PlanContext, Planner } from "./planner.js";

type Step = Exclude<Edit, { kind: "search_replace" }> | (Block & Literal);

const HOW_TO_INSIST = 'set "asWritten" to true';
/** A line that goes on this far from an edit is minified code or data. */
const LONG_LINE_BYTES = 2048;

/** What the edits came to, in order. All that follow each other on one file are one update. */
export type EditOperation =
  | AddFile
  | DeleteFile
  | { readonly kind: "update"; readonly path: string; readonly file: OpenFile | undefined; readonly chunks: Landing[] };

export async function draftEdits(
  edits: unknown,
  context: PlanContext,
): Promise<Draft & { readonly operations: readonly EditOperation[] }> {
  const steps = stepsOf(checkEdits(edits, context.limits));
  if (steps.length > context.limits.operations)
    throw new PatchError(pastLimit("the list of edits", "operations", context.limits));
  if (steps.length === 0) throw new PatchError({ code: "empty-patch", message: "the list of edits is empty" });

  const planner = new Planner(context, {
    howToCreate: "check the path, or create the file",
    howToInsist: HOW_TO_INSIST,
    soughtIn: (path) => steps.flatMap(({ step }) => (step.path === path ? soughtBy(step) : [])),
  });
  await planner.preload(steps.map(({ step }) => step.path));
  const editor = new EditPlanner(planner, context);
  for (const [index, { step, label }] of steps.entries()) {
    await planner.attempt([step.path], () => editor.run(step), label);
    context.progress("plan", index + 1, steps.length);
  }
  return { ...planner.finish(editor.summary()), operations: editor.operations };
}

function stepsOf(edits: readonly Edit[]): { step: Step; label: string }[] {
  return edits.flatMap((edit, index): { step: Step; label: string }[] => {
    const label = `edit ${index + 1}`;
    if (edit.kind !== "search_replace") return [{ step: edit, label }];
    const blocks = attempt(() => parseBlocks(edit));
    if (!blocks.ok) throw new PatchError(blocks.problems.map((it) => ({ ...it, message: `${label}: ${it.message}` })));
    const { asWritten } = edit;
    return blocks.value.map((block, at) => ({ step: { ...block, asWritten }, label: `${label}, block ${at + 1}` }));
  });
}

function soughtBy(step: Step): Sought {
  if (step.kind === "block") return readingsOf(step).flat();
  return step.kind === "str_replace" ? oldLinesOf(step) : [];
}

class EditPlanner {
  readonly operations: EditOperation[] = [];
  private readonly landings = new Map<OpenFile, Landing[]>();
  /** The Adds that took the place of a file. */
  private readonly rewrites = new Set<EditOperation>();
  /** What the running step says, in the form that an operation takes. */
  private literal: { readonly asWritten?: true } = {};

  constructor(
    private readonly planner: Planner,
    private readonly context: PlanContext,
  ) {}

  async run(step: Step): Promise<void> {
    const { path } = step;
    this.literal = "asWritten" in step && step.asWritten ? { asWritten: true } : {};
    switch (step.kind) {
      case "remove":
        return this.take({ kind: "delete", path });
      case "create":
      case "overwrite":
      case "append":
        return this.write(step);
      case "block": {
        if (step.search.some((line) => line.trim() !== "")) return this.placeBlock(step);
        // An empty SEARCH creates the file, or adds whole lines to its end.
        const content = step.replace.map((line) => `${line}\n`).join("");
        return this.write({ kind: "append", path, content }, { onNewLine: true });
      }
      default:
        return this.rewrite(step);
    }
  }

  /** A file that is written anew, even straight after its removal, is reported as updated: it is neither new nor gone. */
  summary(): PlannedOperation[] {
    const planned: PlannedOperation[] = [];
    for (const operation of this.operations) {
      const { kind, path } = operation;
      const last = planned.at(-1);
      if (kind === "add" && last?.kind === "delete" && last.path === path) planned.pop();
      if (kind === "update") planned.push({ kind, path, chunks: operation.chunks });
      else planned.push(this.rewrites.has(operation) ? { kind: "update", path, chunks: [] } : { kind, path });
    }
    return planned;
  }

  private open(slot: Slot, path: string): OpenFile | undefined {
    const file = this.planner.edit(slot, path);
    if (!file) this.operations.push({ kind: "update", path, file, chunks: [] });
    return file;
  }

  private async take(operation: AddFile | DeleteFile): Promise<void> {
    await this.planner.run(operation);
    this.operations.push(operation);
  }

  private async write({ kind, path, content, ifExists, createParents }: WriteEdit, how = {}): Promise<void> {
    const { planner } = this;
    const slot = await planner.open(path, "write");
    const whenThere = slot.current && (ifExists ?? (kind === "create" ? "error" : kind));
    if (whenThere === "error") {
      const help = 'edit it instead, or set ifExists to "overwrite" or "append"';
      throw new PatchError({ code: "file-exists", message: `${path} already exists`, help });
    }
    if (whenThere === "append") {
      const file = this.open(slot, path);
      if (!file) return;
      const end = file.text.lineAt(Number.POSITIVE_INFINITY);
      const appended = (excerpt: Excerpt) => append(excerpt, content, file.text.endingAfter(excerpt), how);
      return this.spliceNear(file, end, { reach: 0, brings: content, spelled: [content] }, appended);
    }
    if (createParents === false && (await planner.overlay.makeParents(slot)).length > 0) {
      const message = `the folder ${shownPath(this.context.cwd, dirname(slot.path))} does not exist`;
      throw new PatchError({ code: "file-not-found", message, help: "check the path, or set createParents" });
    }
    const operation = { kind: "add", path, content, ...this.literal } as const;
    const last = this.operations.at(-1);
    if (slot.current || (last?.kind === "delete" && last.path === path)) this.rewrites.add(operation);
    return this.take(operation);
  }

  private async rewrite(edit: InsertEdit | LinesEdit | StrReplaceEdit): Promise<void> {
    const { path } = edit;
    const slot = await this.planner.existing(path, "write");
    const file = this.open(slot, path);
    if (edit.kind !== "str_replace") slot.byNumber = true;
    if (!file) return;
    try {
      if (edit.kind === "str_replace") this.replace(file, edit, slot);
      else {
        const { first, last } = linesOfEdit(edit);
        const span = spanOver([file.text.lineAt(first - 1), file.text.lineAt(last)]);
        const excerpt = file.text.excerpt(file.text.widened(span, MARGIN_LINES));
        this.splice(file, excerpt, editLines(excerpt, edit), "content" in edit ? [edit.content] : []);
      }
    } catch (error) {
      if (slot.quotable || !(error instanceof PatchError) || error.problems[0]?.code === "debris") throw error;
      const help = "this path needs approval, so nothing of its content is shown; read the file, and give whole lines";
      throw new PatchError({ code: "chunk-not-found", message: `the edit cannot be placed in ${path}`, help });
    }
  }

  private replace(file: OpenFile, edit: StrReplaceEdit, slot: Slot): void {
    const { limits } = this.context;
    const spelled = [edit.oldText, edit.newText];
    if (!spelled.every(isAsciiText) && !file.hasKnownEncoding) throw unknownEncoding(edit.path);
    const options = {
      // Whether part of a line is there would let a model spell out a secret, one character at a time.
      wholeLinesOnly: !slot.quotable,
      endingAfter: (excerpt: Excerpt) => file.text.endingAfter(excerpt),
      requireFits(growth: number) {
        if (file.text.size + growth > limits.fileBytes)
          throw new PatchError(pastLimit(`the new ${edit.path}`, "fileBytes", limits));
      },
    };
    const found = file.find(oldLinesOf(edit));
    // Each line break of `oldText` may be a CRLF in the file.
    const how = { reach: 2 * Buffer.byteLength(edit.oldText), brings: edit.newText, spelled: [] };
    this.spliceNear(file, found?.length ? spanOver(found) : file.text.all, how, (it) => replaceText(it, edit, options));
  }

  /** Makes an edit that needs only the bytes within `reach` of a span, however long the lines there are. */
  private spliceNear(
    file: OpenFile,
    span: Span,
    { reach, brings, spelled }: { reach: number; brings: string; spelled: readonly string[] },
    splicesIn: (excerpt: Excerpt) => Splices,
  ): void {
    const { text } = file;
    const hasSign = !this.literal.asWritten && hasSignOfDebris(brings);
    const longLine = hasSign ? MAX_LINE_LENGTH : LONG_LINE_BYTES;
    const padded = text.padded(span, reach + longLine + 1);
    const near = text.excerpt(padded);
    const made = attempt(() => splicesIn(near));
    if (!made.ok && near.isWhole) throw new PatchError(made.problems);
    // A refusal names lines, and says what else the file holds, so it comes from the whole file.
    const excerpt = made.ok ? near : text.excerpt();
    const splices = made.ok ? made.value : splicesIn(excerpt);

    // Debris is sought in whole lines, but not in a long one unless the edit brings a sign of it, and never in a huge one.
    const isInLongLine = (splice: Splice) => liesInLongLine(excerpt.bytes, splice, longLine);
    const isExempt = splices.list.every(isInLongLine) && !(hasSign && brings.includes("\n"));
    if (isExempt && file.hasKnownEncoding) this.change(file, excerpt, splices);
    else if (excerpt.isWhole || !splices.list.some(isInLongLine)) this.splice(file, excerpt, splices, spelled);
    else {
      const lines = text.excerpt(text.widened(padded, 0));
      this.splice(file, lines, splices.shifted(excerpt.offset - lines.offset), spelled);
    }
  }

  /** A block is whole lines that a model copied, like a chunk, so it gets the matcher's tolerance and hints. */
  private async placeBlock(block: Block): Promise<void> {
    const { path } = block;
    const slot = await this.planner.existing(path, "write");
    const file = this.open(slot, path);
    if (!file) return;
    let problems: readonly Problem[] = [];
    for (const chunks of readingsOf(block)) {
      const operation = { kind: "update", path, chunks, ...this.literal } as const;
      const landings = attempt(() => this.planner.update(slot, operation, "the SEARCH text"));
      if (landings.ok) {
        this.planner.notes.push(...updateNotes(operation, landings.value));
        for (const landing of landings.value) this.record(file, landing);
        return;
      }
      problems = landings.problems;
      if (problems.some(({ code }) => code !== "chunk-not-found")) break;
    }
    throw new PatchError(problems.map(inWordsOfBlocks));
  }

  /** `spelled` is the text that the edit brings. */
  private splice(file: OpenFile, excerpt: Excerpt, splices: Splices, spelled: readonly string[]): void {
    const { bytes } = excerpt;
    const lines = lineSplices(bytes, splices).list;
    const added = Buffer.concat(lines.map((it) => it.bytes)).toString();
    const removed = new KnownLines(() => lines.map(({ start, end }) => bytes.toString("utf8", start, end)).join(""));
    const passage = { path: file.path, added, removed, isWhole: false, file: file.known };
    const debris = this.literal.asWritten ? undefined : debrisIn(passage, HOW_TO_INSIST);
    if (debris) throw new PatchError(debris);
    // In Shift JIS the second byte of a character can be a "\", so even an ASCII match may split one.
    const touchesOnlyAscii = () => lines.every((it) => isAscii(bytes.subarray(it.start, it.end)) && isAscii(it.bytes));
    if (!file.hasKnownEncoding && !(spelled.every(isAsciiText) && touchesOnlyAscii())) throw unknownEncoding(file.path);
    this.change(file, excerpt, splices);
  }

  private change(file: OpenFile, { bytes, offset, line: above }: Excerpt, splices: Splices): void {
    file.text.change(splices.shifted(offset));
    // An edit at the very end of the file counts as on its last line.
    const at = Math.min(splices.list[0]?.start ?? bytes.length, bytes.length - 1);
    const isMidEnding = bytes[at] === 10 && bytes[at - 1] === 13;
    const line = above + 1 + countBreaks(bytes.subarray(0, Math.max(0, isMidEnding ? at - 1 : at)));
    this.record(file, { chunk: 1, line, tolerance: "exact", reordered: false, reindented: false });
  }

  private record(file: OpenFile, landing: Landing): void {
    const chunks = this.landings.getOrInsert(file, []);
    if (chunks.length === 0) this.operations.push({ kind: "update", path: file.path, file, chunks });
    chunks.push({ ...landing, chunk: chunks.length + 1 });
  }
}

function liesInLongLine(bytes: Buffer, { start, end }: Splice, reach: number): boolean {
  const sides = [bytes.subarray(Math.max(0, start - reach), start), bytes.subarray(end, end + reach)];
  return sides.some((side) => side.length === reach && !side.includes("\n"));
}

/** The matcher advises the author of an envelope, and a block has no "@@". */
function inWordsOfBlocks(problem: Problem): Problem {
  const ambiguous = problem.code === "chunk-ambiguous" || problem.code === "needs-context";
  return ambiguous ? { ...problem, help: "add lines that only one place has" } : problem;
}
