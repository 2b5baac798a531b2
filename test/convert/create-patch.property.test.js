import * as fc from "fast-check";
import { applyPatch, createPatch } from "patchgate";
import { expect } from "vitest";
import { CWD, filesIn, memoryWorkspace, property } from "../support/fuzz.js";
import { textPairs, texts } from "./texts.js";

property(
  "applied to any text, createPatch gives exactly the other",
  [textPairs, fc.boolean()],
  async ([before, after], strict) => {
    const options = { ...memoryWorkspace({ file: before }), strict };
    expect((await applyPatch(createPatch(before, after), options)).problems).toEqual([]);
    expect(filesIn(options.fs, CWD)).toEqual({ file: after });
  },
  2,
);

const content = fc.oneof(texts, fc.constantFrom("same\n", "twin\n", ""));
const tree = fc.dictionary(fc.constantFrom("a", "b c", "d/e", "d/é", "x ***"), content, { noNullPrototype: true });

property(
  "applied to any tree, createPatch gives exactly the other",
  [tree, tree],
  async (before, after) => {
    const options = memoryWorkspace(before);
    await applyPatch(createPatch(before, after), options);
    expect(filesIn(options.fs, CWD)).toEqual(after);
  },
  0.25,
);
