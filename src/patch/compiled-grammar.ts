// Apart from the rest, so that the command reads Ohm and the recipe only for an outline that has no stored reading.
import type { Grammar } from "ohm-js";
import * as ohm from "ohm-js";
import { RECIPE } from "./recipe.generated.js";

// `makeRecipe` is what the bundles of Ohm's own CLI call, but Ohm's types leave it out.
export const makeGrammar = (): Grammar =>
  (ohm as unknown as { makeRecipe(recipe: string): Grammar }).makeRecipe(RECIPE);
