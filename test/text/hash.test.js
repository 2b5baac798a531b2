import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { sha256 } from "../../src/text/hash.js";

test.each([0, 1, 32 * 1024 - 4, 32 * 1024 - 3, 32 * 1024 - 2])(
  "parts hash as their %i and 3 bytes joined do",
  (size) => {
    const parts = [Buffer.alloc(size, "text"), Buffer.alloc(0), Buffer.from("end")];
    sha256([Buffer.alloc(100, "earlier")]);
    expect(sha256(parts)).toBe(hash("sha256", Buffer.concat(parts)));
  },
);
