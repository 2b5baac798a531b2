// Debris is added text that comes from a model's tools and is not content. rules.ts says what counts.
import { PatchError, type Problem } from "../../problem.js";
import { clip } from "../../text/words.js";
import { AS_WRITTEN, type Operation } from "../patch.js";
import { KnownLines, type Passage, passageOfChunk, passageOfFile, sideOf } from "./passage.js";
import { RULES } from "./rules.js";
import { MAX_EXAMINED, Suspect } from "./suspect.js";

/** A passage that has this many innocent lookalikes of one kind is about them. */
const MAX_SUSPECTS = 500;
export const MAX_LINE_LENGTH = 100_000;

export const IN_A_PATCH = `end its section with a line "${AS_WRITTEN}"`;

const ANY_SIGN = new RegExp(RULES.map(({ sign }) => sign.source).join("|"), "m");

/** False if no rule would look twice at any line of this text. */
export const hasSignOfDebris = (text: string): boolean => ANY_SIGN.test(text);

export function debrisIn(passage: Passage, wayThrough = IN_A_PATCH): Problem | undefined {
  const { path, added, file } = passage;
  for (const { name, sign, confirm, help } of RULES) {
    sign.lastIndex = Math.max(0, added.length - MAX_EXAMINED);
    for (let count = 0, match = sign.exec(added); match && count < MAX_SUSPECTS; count++, match = sign.exec(added)) {
      const suspect = new Suspect(passage, match.index);
      sign.lastIndex = suspect.end + 1;
      if (suspect.line.length > MAX_LINE_LENGTH || !confirm(suspect, passage)) continue;
      if (file.lines.has(suspect.line.trim())) continue;
      return {
        code: "debris",
        path,
        message: `the text for ${path} holds ${name}`,
        evidence: [`added line | ${clip(suspect.line, match.index - suspect.start)}`],
        help: `${help}. If it is meant literally, ${wayThrough}`,
      };
    }
  }
  return undefined;
}

function problemsOf(operation: Operation, file: KnownLines, wayThrough?: string): Problem[] {
  if (operation.kind === "delete" || operation.asWritten) return [];
  if (operation.kind === "add") return [debrisIn(passageOfFile(operation, file), wayThrough) ?? []].flat();
  // One look at all that is added clears most Updates.
  if (!hasSignOfDebris(sideOf(operation.chunks, "added"))) return [];
  return operation.chunks.flatMap((chunk) => {
    const problem = debrisIn(passageOfChunk(operation.moveTo ?? operation.path, chunk, file), wayThrough);
    return problem ? { ...problem, ...(chunk.patchLine ? { line: chunk.patchLine } : {}) } : [];
  });
}

/** Throws `PatchError`. */
export function refuseDebris(operation: Operation, file: KnownLines, wayThrough?: string): void {
  const problems = problemsOf(operation, file, wayThrough);
  if (problems.length > 0) throw new PatchError(problems);
}

/** For text that is known to be meant: the same operation, marked "as written" if it would be taken for debris. */
export function literally<T extends Operation>(operation: T, oldText: () => string): T {
  const isDoubted = operation.kind !== "delete" && problemsOf(operation, new KnownLines(oldText)).length > 0;
  return isDoubted ? { ...operation, asWritten: true } : operation;
}
