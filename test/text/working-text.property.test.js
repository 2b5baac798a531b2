import * as fc from "fast-check";
import { expect } from "vitest";
import { Splices } from "../../src/text/splice.js";
import { countBreaks, spanOver, WorkingText } from "../../src/text/working-text.js";
import { property } from "../support/fuzz.js";

const PHRASES = ["needle", "a phrase that is longer than one probe", "7;v2"];
const PIECES = ["", "\n", "\r", "nee", "dle", ...PHRASES, "filler\n".repeat(400), `${"x".repeat(3000)}\nneedle`];
const splice = fc.tuple(fc.nat(), fc.oneof(fc.nat(3), fc.nat(2500)), fc.constantFrom(...PIECES));
const changes = fc.array(fc.array(splice, { minLength: 1, maxLength: 3 }), { minLength: 40, maxLength: 80 });

property(
  "an excerpt holds every occurrence of its phrase, whatever was changed before",
  [changes, fc.constantFrom(1, 700, 20_000), fc.constantFrom("\n", "\r\n", "\r")],
  (changes, lineLength, ending) => {
    let plain = Buffer.from(Array.from({ length: 20_000 }, (_, n) => `v${n};${n % lineLength ? "" : ending}`).join(""));
    const text = new WorkingText(plain);
    const finders = [
      text.finder(() => PHRASES),
      text.finder(
        () => PHRASES,
        (lines) => lines,
      ),
    ];
    for (const [round, parts] of changes.entries()) {
      let end = parts[0][0] % (plain.length + 1);
      const list = parts.map(([gap, length, piece]) => {
        const start = Math.min(plain.length, end + (gap % 1500));
        end = Math.min(plain.length, start + length);
        // The first changes hold no phrase, so that its first place is one that the index had to learn.
        return { start, end, bytes: Buffer.from(round < 34 ? "" : piece) };
      });
      const splices = new Splices(list);
      text.change(splices);
      plain = Buffer.concat(splices.apply(plain));
      for (const phrase of PHRASES.filter((it) => plain.includes(it))) {
        const found = finders[round % 2]([phrase]);
        const { offset, line, bytes } = text.excerpt(found && text.padded(spanOver(found), phrase.length));
        expect(bytes.equals(plain.subarray(offset, offset + bytes.length))).toBe(true);
        expect(line).toBe(countBreaks(plain.subarray(0, offset)));
        expect(plain.indexOf(phrase)).toBeGreaterThanOrEqual(offset);
        expect(plain.lastIndexOf(phrase) + phrase.length).toBeLessThanOrEqual(offset + bytes.length);
      }
    }
    expect(Buffer.concat(text.splices.apply(text.original)).equals(plain)).toBe(true);
  },
  0.1,
);
