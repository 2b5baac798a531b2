import { sizeOf } from "./splice.js";

/** To join parts in this costs less than to make a `Hash` and feed it each. Every use of it is synchronous. */
const joined = Buffer.allocUnsafeSlow(32 * 1024);

/** It takes milliseconds to load, which a refusal need not pay, and which a commit can spend while its journal is flushed. */
const crypto = () => process.getBuiltinModule("node:crypto");

function digest(algorithm: string, parts: readonly Uint8Array[]): string {
  if (sizeOf(parts) > joined.length)
    return parts.reduce((hash, part) => hash.update(part), crypto().createHash(algorithm)).digest("hex");
  let size = 0;
  for (const part of parts) {
    joined.set(part, size);
    size += part.length;
  }
  return crypto().hash(algorithm, joined.subarray(0, size));
}

export const sha256 = (data: string | Uint8Array | readonly Uint8Array[]): string =>
  Array.isArray(data) ? digest("sha256", data) : crypto().hash("sha256", data as string | Uint8Array);

/** The id that git gives to a file with these bytes. */
export const blobId = (bytes: Uint8Array): string => digest("sha1", [Buffer.from(`blob ${bytes.length}\0`), bytes]);
