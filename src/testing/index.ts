/// <reference types="node" preserve="true" />
export { invalidPatches } from "./invalid.js";
export { sentences } from "./sentences.js";
export { sloppyPatches } from "./sloppy.js";
export { filePaths, fileTexts, fileTrees, type Tree, type TreeOptions } from "./trees.js";
export { type PatchCase, validPatches } from "./valid.js";
