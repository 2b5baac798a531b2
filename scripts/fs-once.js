// Stands for "node:fs" in the command's bundle, which would otherwise wrap each of its properties for every importer.
// biome-ignore lint/style/useNodejsImportProtocol: that name leads back here
const fs = require("fs");

export default fs;
export const { readdirSync, readFileSync, readlinkSync } = fs;
