// Stands for "fs" in Ruff's loader, which reads one file: its WebAssembly.
import fs from "node:fs";
import { brotliDecompressSync } from "node:zlib";

export const readFileSync = (path) => brotliDecompressSync(fs.readFileSync(`${path}.br`));
