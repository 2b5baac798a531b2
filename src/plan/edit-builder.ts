import { dirname, resolve } from "node:path";
import { chunksBetween, unknownEncoding } from "../convert/chunks-between.js";
import type { Edit, InsertEdit, LinesEdit, StrReplaceEdit, WriteEdit } from "../convert/edit.js";
import { type FileText, isAsciiText, matchedBytes, readText } from "../convert/file-text.js";
import { type Block, chunkOf } from "../convert/search-replace.js";
import { append, editLines, replaceText } from "../convert/text-edits.js";
import { shownPath } from "../fs/paths.js";
import type { FileReader } from "../fs/port.js";
import { pastLimit } from "../limits.js";
import type { Chunk, Operation, Patch } from "../patch/patch.js";
import { updateBytes } from "../place/update.js";
import { attempt, failureOf, PatchError, type Problem } from "../problem.js";
import { BOM, encodeExactly } from "../text/encoding.js";
import { wholeLines } from "../text/lines.js";
import { Overlay, type Slot } from "./overlay.js";
import { FileContent } from "./plan.js";
import type { PlanContext } from "./planner.js";
import { checkSpelling } from "./spelling.js";

export type Step = Exclude<Edit, { kind: "search_replace" }> | Block;

/** Edits of one file's text that will become one Update, so that many of them cost one diff. */
interface OpenUpdate {
  readonly operation: { kind: "update"; path: string; chunks: Chunk[] };
  readonly before: FileText;
  readonly bom: string;
  /** Without the BOM. Edits by line number keep it as lines, so that each costs only its own size. */
  text: Text;
}

type Text = string | string[];

const joined = (text: Text): string => (typeof text === "string" ? text : text.join(""));

/** Fits any file and changes nothing, but has the planner look at the path and the policy judge it. */
const NO_CHANGE: Chunk = { anchors: [], lines: [{ kind: "context", text: "" }] };

/** The planner and the matcher advise the author of an envelope. */
export function inWordsOfEdits(problem: Problem): Problem {
  const message = problem.message.replace(/^chunk 1 /, "the SEARCH text ");
  if (problem.help?.includes("*** Add File"))
    return { ...problem, message, help: "check the path, or create the file" };
  if (problem.help?.includes("@@")) return { ...problem, message, help: "add lines that only one place has" };
  return { ...problem, message };
}

/** Follows the edits on an overlay of its own. What is wrong with a path it leaves for the planner to say. */
export class Builder {
  readonly overlay: Overlay;
  readonly problems: Problem[] = [];
  /** The paths that were edited by line number. */
  readonly byNumber = new Set<string>();
  private readonly operations: Operation[] = [];
  private readonly updates = new Map<Slot, OpenUpdate>();
  /** What a failed edit would have left is unknown, so later ones on its file would only add noise. */
  private readonly spoiled = new Set<Slot>();

  constructor(
    private readonly context: PlanContext,
    reader: FileReader,
  ) {
    this.overlay = new Overlay(context, reader);
  }

  async take(step: Step, label: string): Promise<void> {
    let slot: Slot | undefined;
    try {
      slot = await this.open(step.path, step.kind !== "remove");
      if (!this.spoiled.has(slot)) await this.run(slot, step);
    } catch (error) {
      if (slot) this.spoiled.add(slot);
      for (const problem of failureOf(error).problems.map(inWordsOfEdits))
        this.problems.push({ path: step.path, ...problem, message: `${label}: ${problem.message}` });
    }
  }

  finish(): Patch {
    for (const slot of this.updates.keys()) {
      const closed = attempt(() => this.close(slot));
      if (!closed.ok) this.problems.push(...closed.problems);
    }
    return { operations: this.operations };
  }

  private async open(spelled: string, follow: boolean): Promise<Slot> {
    const { fs, base } = this.context;
    const slot = await this.overlay.open(resolve(base, await checkSpelling(fs, base, spelled)), follow);
    // As in the planner, writes under any hard link of a file go to the name that came first.
    const first = follow ? this.overlay.firstNameOf(slot) : slot;
    return [first, slot].every((it) => it.current?.origin === it) ? first : slot;
  }

  private async run(slot: Slot, step: Step): Promise<void> {
    const { path } = step;
    switch (step.kind) {
      case "remove":
        this.close(slot);
        this.operations.push({ kind: "delete", path });
        if (slot.current) this.overlay.set(slot, undefined);
        return;
      case "create":
      case "overwrite":
      case "append":
        return this.write(slot, step);
      case "block":
        if (step.search.some((line) => line.trim() !== "")) return this.placeBlock(slot, step);
        return this.appendBlock(slot, step);
      default:
        return this.rewrite(slot, step);
    }
  }

  private async write(slot: Slot, { kind, path, content, ifExists, createParents }: WriteEdit): Promise<void> {
    const { cwd, codec } = this.context;
    const whenThere = slot.current && (ifExists ?? (kind === "create" ? "error" : kind));
    if (whenThere === "append") return this.edit(slot, path, [content], (text) => append(joined(text), content));
    if (whenThere === "error") {
      const help = 'edit it instead, or set ifExists to "overwrite" or "append"';
      throw new PatchError({ code: "file-exists", message: `${path} already exists`, help });
    }
    const [newFolder] = await this.overlay.makeParents(slot);
    if (newFolder && createParents === false) {
      const message = `the folder ${shownPath(cwd, dirname(slot.path))} does not exist`;
      throw new PatchError({ code: "file-not-found", message, help: "check the path, or set createParents" });
    }
    const bytes = codec ? encodeExactly(content, codec, path) : Buffer.from(content);
    this.close(slot);
    this.operations.push({ kind: "add", path, content });
    if (slot.current || !slot.kind) this.store(slot, bytes);
  }

  private rewrite(slot: Slot, edit: InsertEdit | LinesEdit | StrReplaceEdit): void {
    const { path } = edit;
    const { limits } = this.context;
    const requireFits = (length: number) => {
      if (length > limits.fileBytes) throw new PatchError(pastLimit(`the new ${path}`, "fileBytes", limits));
    };
    const spelled =
      edit.kind === "str_replace" ? [edit.oldText, edit.newText] : "content" in edit ? [edit.content] : [];
    if (edit.kind !== "str_replace") this.byNumber.add(slot.path);
    // Whether part of a line is there would let a model spell out a secret, one character at a time.
    const wholeLinesOnly = !slot.quotable;
    this.edit(slot, path, spelled, (text) => {
      const result = attempt(() =>
        edit.kind === "str_replace"
          ? replaceText(joined(text), edit, { requireFits, wholeLinesOnly })
          : editLines(typeof text === "string" ? wholeLines(text) : text, edit),
      );
      if (result.ok) return result.value;
      if (slot.quotable) throw new PatchError(result.problems);
      const help = "this path needs approval, so nothing of its content is shown; read the file, and give whole lines";
      throw new PatchError({ code: "chunk-not-found", message: `the edit cannot be placed in ${path}`, help });
    });
  }

  /** An empty SEARCH creates the file, or adds whole lines to its end. */
  private async appendBlock(slot: Slot, { path, replace }: Block): Promise<void> {
    const content = replace.map((line) => `${line}\n`).join("");
    if (!slot.current) return this.write(slot, { kind: "create", path, content });
    this.edit(slot, path, [content], (parts) => {
      const text = joined(parts);
      return append(text, /[^\r\n]/.test(text.at(-1) ?? "") ? `\n${content}` : content);
    });
  }

  /** A block is whole lines that a model copied, like a chunk, so it gets the matcher's tolerance and hints. */
  private placeBlock(slot: Slot, block: Block): void {
    const { path } = block;
    const { strict, codec } = this.context;
    const chunks = [chunkOf(block)];
    this.close(slot);
    const content = slot.current?.content;
    if (content?.kind === "file")
      this.store(
        slot,
        Buffer.concat(
          updateBytes(content.bytes, chunks, { path, strict, codec, mayQuote: slot.quotable === true }).parts,
        ),
      );
    this.operations.push({ kind: "update", path, chunks });
  }

  /** `spelled` is the text that the edit brings. */
  private edit(slot: Slot, path: string, spelled: readonly string[], change: (text: Text) => Text): void {
    let update = this.updates.get(slot);
    if (!update) {
      const operation: OpenUpdate["operation"] = { kind: "update", path, chunks: [NO_CHANGE] };
      const content = slot.current?.content;
      if (content?.kind !== "file") {
        this.operations.push(operation);
        return;
      }
      const before = readText(path, content.bytes, this.context.codec);
      const bom = before.text.startsWith(BOM) ? BOM : "";
      update = { operation, before, bom, text: before.text.slice(bom.length) };
      this.operations.push(operation);
      this.updates.set(slot, update);
    }
    if (update.before.encoding === "unknown" && !spelled.every(isAsciiText)) throw unknownEncoding(path);
    update.text = change(update.text);
  }

  private close(slot: Slot): void {
    const update = this.updates.get(slot);
    this.updates.delete(slot);
    if (!update) return;
    const { operation, before } = update;
    const text = update.bom + joined(update.text);
    if (text === before.text) return;
    const { encoding, path } = before;
    this.store(slot, typeof encoding === "string" ? matchedBytes(before, text) : encodeExactly(text, encoding, path));
    operation.chunks = chunksBetween(before, text, { pinned: true });
  }

  private store(slot: Slot, bytes: Buffer): void {
    this.overlay.set(slot, { content: new FileContent([bytes]), origin: slot.current?.origin });
  }
}
