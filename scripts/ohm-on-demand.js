// Stands for "ohm-js" in the command's bundle. It loads Ohm only when an outline is not cached, and then only the
// part that matches: the rest compiles grammars and builds semantics.
export const makeRecipe = (recipe) => require("../node_modules/ohm-js/src/main-kernel.js").makeRecipe(recipe);
