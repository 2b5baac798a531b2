import { isAscii, isUtf8 } from "node:buffer";
import { PatchError } from "../problem.js";
import { Splices } from "./splice.js";

/** An encoding other than UTF-8. Neither direction touches a BOM or reports a loss, so callers check the round trip. */
export interface Codec {
  readonly name: string;
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

const UTF_16LE: Codec = {
  name: "UTF-16LE",
  decode: (bytes) => bytes.toString("utf16le"),
  encode: (text) => Buffer.from(text, "utf16le"),
};

const UTF_16BE: Codec = {
  name: "UTF-16BE",
  decode: (bytes) => UTF_16LE.decode(Buffer.from(bytes.subarray(0, bytes.length & ~1)).swap16()),
  encode: (text) => UTF_16LE.encode(text).swap16(),
};

export const BOM = "\uFEFF";

export const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);

export const utf8BomLength = (bytes: Uint8Array): number =>
  bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0;

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** The file's encoding unless it is UTF-8 or unknown. A BOM decides; `named` never applies to text that is plainly UTF-8. */
export function codecOf(bytes: Uint8Array, named?: Codec): Codec | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return UTF_16LE;
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return UTF_16BE;
  return named && (isAscii(bytes) || !isUtf8(bytes)) ? named : undefined;
}

/** The text of a file, BOM included, for showing or checking. What cannot be decoded becomes U+FFFD. */
export const textOf = (bytes: Buffer, named?: Codec): string =>
  codecOf(bytes, named)?.decode(bytes) ?? bytes.toString();

export async function loadCodec(name: string): Promise<Codec> {
  const { default: iconv } = await import("iconv-lite");
  if (!iconv.encodingExists(name) || /^(hex|base64)$/i.test(name)) {
    throw new PatchError({
      code: "bad-option",
      message: `"${name}" is not a known encoding`,
      help: "use a name such as windows-1252, shift_jis or gbk",
    });
  }
  return {
    name,
    decode: (bytes) => iconv.decode(bytes, name, { stripBOM: false }),
    encode: (text) => iconv.encode(text, name, { addBOM: false }),
  };
}

/** A character may have two codes of one length, as many have in Shift_JIS. `encodeSplices` keeps the file's own. */
export function decodeExactly(bytes: Buffer, codec: Codec, path: string): string {
  const text = codec.decode(bytes);
  const again = codec.encode(text);
  const isWhole = again.equals(bytes) || (again.length === bytes.length && !text.includes("\uFFFD"));
  if (isWhole && text.isWellFormed()) return text;
  throw new PatchError({
    code: "encoding",
    path,
    message: `${path} is not valid ${codec.name}, so its bytes could not be kept`,
  });
}

export function encodeExactly(text: string, codec: Codec, path: string): Buffer {
  const bytes = codec.encode(text);
  if (codec.decode(bytes) === text) return bytes;
  const lost = [...new Set(text)].find((character) => codec.decode(codec.encode(character)) !== character);
  throw new PatchError({
    code: "encoding",
    path,
    message: `"${lost}" cannot be written to ${path} in ${codec.name}`,
    help: "use another character, or an escape of the file's language",
  });
}

/** The change to a file's own `bytes` that makes `splices` of its text, which `utf8` holds. Other bytes stay. */
export function encodeSplices(bytes: Buffer, utf8: Buffer, splices: Splices, codec: Codec, path: string): Splices {
  let [from, to] = [0, 0];
  const offsetOf = (at: number): number => {
    to += codec.encode(utf8.toString("utf8", from, at)).length;
    from = at;
    return to;
  };
  const encoded = new Splices(
    splices.list.map((it) => ({
      start: offsetOf(it.start),
      end: offsetOf(it.end),
      bytes: codec.encode(it.bytes.toString()),
    })),
  );
  const edited = Buffer.concat(splices.apply(utf8)).toString();
  if (codec.decode(Buffer.concat(encoded.apply(bytes))) === edited) return encoded;
  // In an encoding with state, such as UTF-7, a piece cannot be encoded by itself.
  return Splices.between(bytes, encodeExactly(edited, codec, path));
}
