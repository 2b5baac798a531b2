import { isUtf8 } from "node:buffer";
import { literally } from "../patch/debris/find.js";
import type { Operation } from "../patch/patch.js";
import { printPatch } from "../patch/print.js";
import { attempt, PatchError, type Problem } from "../problem.js";
import { asBuffer, textOf } from "../text/encoding.js";
import { sha256 } from "../text/hash.js";
import { chunksBetween } from "./chunks-between.js";
import { readText } from "./file-text.js";
import { inexpressible, sequence } from "./sequence.js";

/** Files by their paths, with "/" between names. */
export type Tree = Readonly<Record<string, string | Uint8Array>>;

/**
 * The envelope that turns `before` into `after` byte for byte, with just enough context to be unambiguous. It has no
 * operations if they are equal. Throws a `PatchError` that names each file which a patch cannot express.
 */
export function createPatch(before: Tree, after: Tree): string;
export function createPatch(before: string | Uint8Array, after: string | Uint8Array, path?: string): string;
export function createPatch(before: Tree | Tree[string], after: Tree | Tree[string], path = "file"): string {
  if (isContent(before) !== isContent(after) || typeof path !== "string") throw badArguments();
  const [old, now] = [filesOf(before, path), filesOf(after, path)];

  const gone = new Set(old.keys()).difference(now);
  const goneByContent = new Map([...gone].map((name) => [sha256(old.get(name) as Buffer), name]));
  function operationsFor(name: string, bytes: Buffer): Operation[] {
    const previous = old.get(name);
    if (previous) return previous.equals(bytes) ? [] : change(name, previous, bytes);
    const twin = bytes.length > 0 && gone.size > 0 ? goneByContent.get(sha256(bytes)) : undefined;
    if (twin !== undefined && gone.delete(twin)) return [{ kind: "update", path: twin, moveTo: name, chunks: [] }];
    return [add(name, bytes)];
  }

  const results = [...now].map(([name, bytes]) => attempt(() => operationsFor(name, bytes)));
  const problems: Problem[] = results.flatMap((result) => (result.ok ? [] : result.problems));
  if (problems.length > 0) throw new PatchError(problems);
  const deletes = [...gone].map((name): Operation => ({ kind: "delete", path: name }));
  const others = results.flatMap((result) => (result.ok ? result.value : []));
  const operations = sequence([...deletes, ...others]).map((it) =>
    literally(it, () => textOf(old.get(it.path) ?? Buffer.alloc(0))),
  );
  return printPatch({ operations });
}

const isContent = (value: unknown): value is Tree[string] => typeof value === "string" || value instanceof Uint8Array;

const badArguments = (): PatchError =>
  new PatchError({
    code: "bad-option",
    message: "createPatch takes two texts and a path, or two plain objects that map paths to strings or bytes",
  });

function filesOf(side: Tree | Tree[string], path: string): Map<string, Buffer> {
  const tree = isContent(side) ? { [path]: side } : side;
  if (Object.prototype.toString.call(tree) !== "[object Object]") throw badArguments();
  const files = new Map<string, Buffer>();
  for (const name of Object.keys(tree).sort()) {
    const content = tree[name];
    if (!isContent(content)) throw badArguments();
    if (typeof content === "string" && !content.isWellFormed())
      throw new PatchError({ code: "encoding", path: name, message: `${name} holds half of a surrogate pair` });
    files.set(name, typeof content === "string" ? Buffer.from(content) : asBuffer(content));
  }
  return files;
}

function add(path: string, bytes: Buffer): Operation {
  if (!isUtf8(bytes)) throw new PatchError(inexpressible(path, "binary content, or new text that is not UTF-8"));
  return { kind: "add", path, content: bytes.toString() };
}

/** An Update keeps a file's encoding. Where that cannot give the new bytes, the file is written afresh. */
function change(path: string, before: Buffer, after: Buffer): Operation[] {
  const chunks = attempt(() => {
    const [old, now] = [readText(path, before), readText(path, after)];
    return old.encoding === now.encoding ? chunksBetween(old, now.text, { pinned: false }) : undefined;
  });
  if (chunks.ok && chunks.value) return [{ kind: "update", path, chunks: chunks.value }];
  return [{ kind: "delete", path }, add(path, after)];
}
