// Stands for "ohm-js" in the command's bundle, so that Ohm is read only for an outline that has no stored reading.
export const makeRecipe = (recipe) => require("./ohm.js").makeRecipe(recipe);
