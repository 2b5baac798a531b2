import fc from "fast-check";
import { expect } from "vitest";
import { Splices } from "../../src/text/splice.js";
import { WorkingText } from "../../src/text/working-text.js";
import { property } from "../support/fuzz.js";

const PHRASES = ["needle", "a phrase that is longer than one probe", "7;v2"];
const PIECES = ["", "\n", "nee", "dle", ...PHRASES, "filler\n".repeat(400), `${"x".repeat(3000)}\nneedle`];
const splice = fc.tuple(fc.nat(), fc.oneof(fc.nat(3), fc.nat(2500)), fc.constantFrom(...PIECES));
const changes = fc.array(fc.array(splice, { minLength: 1, maxLength: 3 }), { minLength: 40, maxLength: 80 });

property(
  "an excerpt holds every occurrence of its phrase, whatever was changed before",
  [changes],
  (changes) => {
    let plain = Buffer.from(Array.from({ length: 20_000 }, (_, n) => `v${n};\n`).join(""));
    const text = new WorkingText(plain, () => PHRASES);
    for (const [round, parts] of changes.entries()) {
      const line = parts[0][0] % 20_000;
      const excerpt = text.lines({ first: line, last: line });
      let end = 0;
      const list = parts.map(([gap, length, piece]) => {
        const start = Math.min(excerpt.bytes.length, end + (gap % 1500));
        end = Math.min(excerpt.bytes.length, start + length);
        // The first changes hold no phrase, so that its first place is one that the index had to learn.
        return { start, end, bytes: Buffer.from(round < 34 ? "" : piece) };
      });
      // An excerpt's last line break belongs to its margin.
      const splices = new Splices(list.filter((it) => it.end < excerpt.bytes.length));
      text.change(excerpt, splices);
      plain = Buffer.concat(splices.shifted(excerpt.offset).apply(plain));
      for (const phrase of PHRASES.filter((it) => plain.includes(it))) {
        const { offset, bytes } = text.around([[phrase]], 0);
        expect(bytes.equals(plain.subarray(offset, offset + bytes.length))).toBe(true);
        expect(plain.indexOf(phrase)).toBeGreaterThanOrEqual(offset);
        expect(plain.lastIndexOf(phrase) + phrase.length).toBeLessThanOrEqual(offset + bytes.length);
      }
    }
    expect(Buffer.concat(text.splices.apply(text.original)).equals(plain)).toBe(true);
  },
  0.1,
);
