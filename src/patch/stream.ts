import { DEFAULT_LIMITS, type Limits, pastLimit } from "../limits.js";
import { attempt, type Failure, PatchError, type Result } from "../problem.js";
import { withoutBom } from "../text/encoding.js";
import { envelopeIn } from "./parse.js";
import type { Operation, Patch } from "./patch.js";
import { PatchReader } from "./reader.js";
import { hasUnindentedHeader, withLastFeed } from "./unwrap.js";

/** Parses a patch as it arrives. It writes nothing: apply the patch that `end` returns. */
export interface PatchStream {
  /** Takes the next part of the text, and returns the operations that it completes. After a fault, always the fault. */
  push(delta: string): Result<readonly Operation[]>;
  end(): Result<Patch>;
}

export function createPatchStream(options: { readonly limits?: Partial<Limits> | undefined } = {}): PatchStream {
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const reader = new PatchReader(limits);
  let failure: Failure | undefined;
  let size = 0;
  let unread = "";
  /** What comes before the first header is held back: it may be a wrapper, which can only be taken off whole. */
  let held: string | undefined = "";

  function push(delta: string): Operation[] {
    const text = size === 0 ? withoutBom(delta) : delta;
    size += Buffer.byteLength(delta);
    if (size > limits.patchBytes) throw new PatchError(pastLimit("the patch", "patchBytes", limits));
    const whole = text.lastIndexOf("\n") + 1;
    const known = reader.operations.length;
    if (whole > 0) {
      const lines = unread + text.slice(0, whole);
      unread = "";
      if (held !== undefined && !hasUnindentedHeader(lines)) held += lines;
      else {
        reader.read((held ?? "") + lines);
        held = undefined;
      }
    }
    unread += text.slice(whole);
    return reader.operations.slice(known);
  }

  function end(): Patch {
    if (held !== undefined) return envelopeIn(held + unread, limits);
    reader.read(withLastFeed(unread));
    reader.finish();
    return { operations: reader.operations };
  }

  function guarded<T>(work: () => T): Result<T> {
    const result = failure ?? attempt(work);
    if (!result.ok) failure = result;
    return result;
  }

  let ended: Result<Patch> | undefined;
  return {
    push(delta) {
      if (ended) throw new Error("push was called after end");
      return guarded(() => push(delta));
    },
    end() {
      ended ??= guarded(end);
      return ended;
    },
  };
}
