import * as fc from "fast-check";

export const RUNS = 100;

const awkward = fc.constantFrom(
  ...["", " ", "a", "a ", "\ta", "}", "é", "e\u0301", "\uFEFF", "\uFEFFa", "\uFFFF", "\u2028", "\u00a0"],
  ...["@@", "@@ a", "+a", "-a", "-- a", "++ a", "*** End Patch", "*** Begin Patch", "*** End of File"],
  ...["*** Add File: a", "\\ No newline at end of file", "diff --git a/a b/a", "```"],
);
const body = fc.oneof({ arbitrary: fc.constantFrom("a", "b"), weight: 2 }, awkward);
const lineWith = (ending) => fc.tuple(body, ending).map((parts) => parts.join(""));
const endings = fc.constantFrom(["\n"], ["\r\n"], ["\n", "\n", "\r\n", "\r"]);

const framed = (lines) =>
  fc
    .tuple(fc.constantFrom("", "", "\uFEFF"), fc.constantFrom("", "", "a"))
    .map(([bom, openLine]) => bom + lines.join("") + openLine);

/** A text and an edited form of it, made of few distinct lines so that they repeat. */
export const textPairs = endings
  .chain((choices) => {
    const line = lineWith(fc.constantFrom(...choices));
    const splice = fc.tuple(fc.nat(40), fc.nat(3), fc.array(line, { maxLength: 3 }));
    return fc.tuple(fc.array(line, { maxLength: 40, size: "max" }), fc.array(splice, { maxLength: 4 }));
  })
  .chain(([lines, splices]) => {
    const edited = splices.reduce((all, [at, count, added]) => all.toSpliced(at, count, ...added), lines);
    return fc.tuple(framed(lines), framed(edited));
  })
  .filter(([before, after]) => before !== after);

export const texts = textPairs.map(([before]) => before);
