import { DEFAULT_LIMITS, type Limits, pastLimit } from "../limits.js";
import { attempt, PatchError, type Result } from "../problem.js";
import { codecOf, withoutBom } from "../text/encoding.js";
import type { Patch } from "./patch.js";
import { PatchReader } from "./reader.js";
import { pathWithin, unwrap } from "./unwrap.js";

/** Parses one or more envelopes. Bytes are UTF-8, or UTF-16 with a BOM. */
export function parsePatch(
  input: string | Uint8Array,
  options: { readonly limits?: Partial<Limits> | undefined } = {},
): Result<Patch> {
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  return attempt(() => envelopeIn(textOfInput(input, limits), limits));
}

/** Throws `PatchError`, also for a diff or edits: they become a patch only beside the files that they are for. */
export function envelopeIn(text: string, limits: Limits): Patch {
  const content = unwrap(text);
  if (content.kind === "envelope") return inDirectory(content.directory, readEnvelope(content.text, limits));
  const [what, converter] = content.kind === "diff" ? ["a unified diff", "fromUnifiedDiff"] : ["edits", "buildPatch"];
  const help = `applyPatch takes it as it is, and ${converter} makes a Patch of it`;
  throw new PatchError({ code: "not-a-patch", message: `expected an envelope, not ${what}`, line: 1, column: 1, help });
}

/** `lines` ends in a line feed. Throws `PatchError`. */
export function readEnvelope(lines: string, limits: Limits): Patch {
  const reader = new PatchReader(limits);
  reader.read(lines);
  reader.finish();
  return { operations: reader.operations };
}

/** The same patch with its relative paths counted from `directory`. */
export function inDirectory(directory: string | undefined, patch: Patch): Patch {
  if (directory === undefined) return patch;
  const operations = patch.operations.map((it) => ({
    ...it,
    path: pathWithin(directory, it.path),
    ...(it.kind === "update" && it.moveTo !== undefined ? { moveTo: pathWithin(directory, it.moveTo) } : {}),
  }));
  return { operations };
}

/** Without a BOM. Throws `PatchError` for input that is too large, or is not text. */
export function textOfInput(input: string | Uint8Array, limits: Limits): string {
  if (Buffer.byteLength(input) > limits.patchBytes) throw new PatchError(pastLimit("the patch", "patchBytes", limits));
  if (typeof input === "string") return withoutBom(input);
  const encoding = codecOf(input)?.name ?? "UTF-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(input);
  } catch {
    throw new PatchError({
      code: "encoding",
      message: `the input is not valid ${encoding}: it is binary, cut off, or in another encoding`,
      help: "send the patch as UTF-8 text, whatever the encoding of the files",
    });
  }
}
