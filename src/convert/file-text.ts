import { isUtf8 } from "node:buffer";
import { PatchError } from "../problem.js";
import { BOM, type Codec, codecOf, decodeExactly } from "../text/encoding.js";

/** A file as text that loses none of its bytes. */
export interface FileText {
  readonly path: string;
  /** With the BOM, if it has one. */
  readonly text: string;
  /** "unknown" is read as one character for each byte. A patch can spell only its ASCII lines. */
  readonly encoding: Codec | "UTF-8" | "unknown";
}

export function readText(path: string, bytes: Buffer, named?: Codec): FileText {
  const codec = codecOf(bytes, named);
  if (codec) return { path, text: decodeExactly(bytes, codec, path), encoding: codec };
  if (isUtf8(bytes)) return { path, text: bytes.toString(), encoding: "UTF-8" };
  return { path, text: bytes.toString("latin1").replace(/^\xef\xbb\xbf/, BOM), encoding: "unknown" };
}

/** The bytes that chunks are matched against: UTF-8, unless the encoding is unknown. */
export function matchedBytes({ encoding }: FileText, text: string): Buffer {
  return encoding === "unknown" ? Buffer.from(text.replace(/^\uFEFF/, "\xef\xbb\xbf"), "latin1") : Buffer.from(text);
}

export const isAsciiText = (text: string): boolean => !/\P{ASCII}/u.test(text);

export function unknownEncoding(path: string): PatchError {
  return new PatchError({
    code: "encoding",
    path,
    message: `${path} is not UTF-8, and the change touches text that is not ASCII`,
    help: "name the file's encoding (such as windows-1252), or change only ASCII lines",
  });
}
