// A journal of format version 2 is one line of JSON, followed by the bytes that its `ranges` point into:
//
//   {"version":2,"folders":["."],"newFolders":[],"removedFolders":[],"steps":[{"number":0,
//     "from":{"path":"a.txt","ranges":[0,8],"attributes":{"mode":420}},
//     "to":{"path":"a.txt","ranges":[0,4,8,2],"attributes":{"mode":420}}}]}
//   one\ntwo\n2\n
//
// Ranges are pairs of offset and length, so an edit costs its original and its new lines. Paths count from the home, so
// that a workspace may be renamed.
import { relative, resolve } from "node:path";
import { isInside, shownPath } from "../fs/paths.js";
import type { Attributes, FileSystem } from "../fs/port.js";
import { FileContent, type LargeFile, type LinkContent } from "../plan/plan.js";
import { PatchError } from "../problem.js";
import { offsetIn } from "./files.js";
import { type StoredV1, transactionOfV1 } from "./journal-v1.js";
import type { Side, Transaction } from "./steps.js";

const VERSION = 2;
/** The most that Node reads back in one piece. */
const MAX_JOURNAL_BYTES = 2 ** 31 - 1;

type StoredSide = { readonly path: string } & (
  | { readonly ranges: readonly number[]; readonly attributes?: Attributes | undefined }
  | { readonly unread: LargeFile | LinkContent }
);

interface Stored extends Omit<Transaction, "id" | "steps"> {
  readonly version: typeof VERSION;
  readonly steps: readonly { readonly number: number; from?: StoredSide | undefined; to?: StoredSide | undefined }[];
}

/** The journal's bytes, in parts. Nothing is copied. */
export function encodeJournal(transaction: Transaction): Buffer[] {
  const home = transaction.folders[0] as string;
  const fromHome = (path: string) => (isInside(home, path) ? shownPath(home, path) : relative(home, path));
  const payload: Buffer[] = [];
  let size = 0;
  const append = (part: Buffer): number => {
    payload.push(part);
    size += part.length;
    return size - part.length;
  };

  const steps = transaction.steps.map(({ number, from, to }) => {
    const original = from?.content.kind === "file" ? from.content.bytes : undefined;
    const originalAt = original ? append(original) : 0;
    const store = ({ path, content }: Side): StoredSide => {
      if (content.kind !== "file") return { path: fromHome(path), unread: content };
      const ranges: number[] = [];
      for (const part of content.parts) {
        const offset = original && offsetIn(original, part);
        ranges.push(offset === undefined ? append(part) : originalAt + offset, part.length);
      }
      return { path: fromHome(path), ranges, attributes: content.attributes };
    };
    return { number, from: from && store(from), to: to && store(to) };
  });
  const stored: Stored = { version: VERSION, ...mapFolders(transaction, fromHome), steps };
  const header = Buffer.from(`${JSON.stringify(stored)}\n`);
  if (header.length + size > MAX_JOURNAL_BYTES) {
    const message = "the files that this patch changes hold more than 2 GiB together";
    throw new PatchError({ code: "too-large", message, help: "send it as several patches" });
  }
  return [header, ...payload];
}

/** The transaction in a journal of any version so far. Undefined if it is malformed. */
export async function decodeJournal(
  fs: FileSystem,
  { id, home, path }: { id: string; home: string; path: string },
  bytes: Buffer,
): Promise<Transaction | undefined> {
  const lineEnd = bytes.includes("\n") ? bytes.indexOf("\n") : bytes.length;
  const payload = bytes.subarray(lineEnd + 1);
  const absolute = (stored: string) => resolve(home, stored);
  const load = (side: StoredSide): Side => {
    if ("unread" in side) return { path: absolute(side.path), content: side.unread };
    const { ranges, attributes } = side;
    const parts = ranges.flatMap((start, at) => (at % 2 ? [] : payload.subarray(start, start + (ranges[at + 1] ?? 0))));
    return { path: absolute(side.path), content: new FileContent(parts, attributes) };
  };
  try {
    const stored: Stored | StoredV1 = JSON.parse(bytes.toString("utf8", 0, lineEnd));
    if (stored.version > VERSION) {
      const message = `${path} was written by a newer patchgate`;
      throw new PatchError({ code: "newer-format", path, message, help: "run `patchgate recover` with that version" });
    }
    const folders = { id, ...mapFolders(stored, absolute) };
    if (stored.version === 1) return await transactionOfV1(fs, folders, stored, absolute);
    const steps = stored.steps.map(({ number, from, to }) => ({
      number,
      from: from && load(from),
      to: to && load(to),
    }));
    const numbers = [...steps.map(({ number }) => number), ...folders.removedFolders.map(({ number = 0 }) => number)];
    return numbers.every(Number.isInteger) ? { ...folders, steps } : undefined;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError) return undefined;
    throw error;
  }
}

function mapFolders(stored: Omit<Transaction, "id" | "steps">, map: (path: string) => string) {
  return {
    folders: stored.folders.map(map),
    newFolders: stored.newFolders.map(map),
    removedFolders: stored.removedFolders.map((folder) => ({ ...folder, path: map(folder.path) })),
  };
}
