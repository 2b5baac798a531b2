import type { Entry, FileReader } from "../fs/port.js";
import { asBuffer } from "../text/encoding.js";
import { sha256 } from "../text/hash.js";
import { type Content, FileContent, type Plan } from "./plan.js";

/** What is at `path`. Undefined for a folder, device or pipe, which is never opened. */
export async function readContent(
  reader: FileReader,
  path: string,
  entry: Entry,
  maxBytes: number,
): Promise<Content | undefined> {
  if (entry.kind === "link") return { kind: "link", target: await reader.readLink(path) };
  if (entry.kind !== "file") return undefined;
  const attributes = { mode: entry.mode, owner: entry.owner };
  if (entry.size > maxBytes) return { kind: "large", size: entry.size, modifiedAt: entry.modifiedAt, attributes };
  return new FileContent([asBuffer(await reader.read(path))], attributes);
}

const fingerprints = new WeakMap<Content, string>();

/** A short text that is equal for equal content. Stored in journals and history, so its form is part of their formats. */
export function fingerprint(content: Content | undefined): string {
  if (!content) return "none";
  if (content.kind === "link") return `link:${content.target}`;
  // Two-second steps, which is all that a copy on FAT keeps.
  if (content.kind === "large") return `large:${content.size}:${Math.floor(content.modifiedAt / 2000)}`;
  return fingerprints.getOrInsertComputed(content, () => `file:${content.size}:${sha256(content.parts)}`);
}

/** The size that a file's fingerprint states. */
export const sizeIn = (fingerprint: string): number => Number(fingerprint.split(":")[1]);

/** Whether `path` holds what `expected` is the fingerprint of. It reads no file of another size. */
export async function holds(reader: FileReader, path: string, expected: string): Promise<boolean> {
  const entry = await reader.stat(path);
  if (!entry) return expected === "none";
  const [kind, size] = expected.split(":");
  const content = await readContent(
    reader,
    path,
    entry,
    kind === "file" && Number(size) === entry.size ? entry.size : -1,
  );
  return content !== undefined && fingerprint(content) === expected;
}

/** Names exactly this plan: other paths, or other bytes before or after, give another id. */
export function planId(plan: Plan): string {
  if (plan.id !== undefined) return plan.id;
  const state = (content: Content | undefined) => [
    fingerprint(content),
    content?.kind === "link" || content?.attributes?.mode,
  ];
  const changes = [...plan.changes, ...plan.unchanged].map((c) => [
    c.path,
    c.fate,
    c.origin,
    c.shared,
    state(c.before),
    state(c.after),
  ]);
  return sha256(JSON.stringify([changes, plan.newFolders, plan.removedFolders])).slice(0, 20);
}
