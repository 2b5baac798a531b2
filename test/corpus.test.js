import { describe, test } from "vitest";
import * as patchgate from "../src/index.js";
import { checkCase, corpus } from "./support/corpus.js";

describe.each(corpus())("%s", (_, cases) => {
  test.each(cases)("$name", (it) => checkCase(it, patchgate));
});
