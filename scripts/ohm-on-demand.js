// Stands for "ohm-js" in the command's bundle, so that Ohm is loaded only for an outline that has no stored reading.
export const makeRecipe = (recipe) => require("../node_modules/ohm-js/index.mjs").makeRecipe(recipe);
