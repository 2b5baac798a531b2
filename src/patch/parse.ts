import { DEFAULT_LIMITS, type Limits, pastLimit } from "../limits.js";
import { fail, type Result, succeed } from "../problem.js";
import { codecOf } from "../text/encoding.js";
import type { Patch } from "./patch.js";
import { createPatchStream } from "./stream.js";

/** Parses one or more envelopes. Bytes are UTF-8, or UTF-16 with a BOM. */
export function parsePatch(
  input: string | Uint8Array,
  options: { readonly limits?: Partial<Limits> | undefined } = {},
): Result<Patch> {
  const text =
    typeof input === "string" ? succeed(input) : decodeInput(input, { ...DEFAULT_LIMITS, ...options.limits });
  if (!text.ok) return text;
  const stream = createPatchStream(options);
  stream.push(text.value);
  return stream.end();
}

function decodeInput(bytes: Uint8Array, limits: Limits): Result<string> {
  if (bytes.length > limits.patchBytes) return fail(pastLimit("the patch", "patchBytes", limits));
  const encoding = codecOf(bytes)?.name ?? "UTF-8";
  try {
    return succeed(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch {
    return fail({
      code: "encoding",
      message: `the input is not valid ${encoding}: it is binary, cut off, or in another encoding`,
      help: "send the patch as UTF-8 text, whatever the encoding of the files",
    });
  }
}
