import { join } from "node:path";
import * as fc from "fast-check";
import { MemoryFileSystem } from "patchgate";
import { test } from "vitest";

const { FUZZ_SEED, FUZZ_RUNS, FUZZ_PATH } = process.env;

/** Tests a property: seeded and quick by default, and long under `npm run fuzz`. `weight` scales the number of runs. */
export function property(name, arbitraries, check, weight = 1) {
  const run = async (...values) => {
    await check(...values.slice(0, arbitraries.length));
  };
  const seed = Number(FUZZ_SEED ?? 1);
  const numRuns = Math.ceil(Number(FUZZ_RUNS ?? 400) * weight);
  test(name, FUZZ_RUNS ? { timeout: 0 } : {}, async () => {
    await fc.assert(fc.property(...arbitraries, run), { seed, numRuns, path: FUZZ_PATH ?? "" }).catch((error) => {
      const path = /path: "(.*?)"/.exec(error.message)?.[1];
      error.message += `\nReplay: FUZZ_SEED=${seed} FUZZ_PATH=${path} npm run fuzz -- -t '${name}'`;
      throw error;
    });
  });
}

export const CWD = "/home/ws";

export function memoryWorkspace(tree) {
  const entries = Object.entries(tree).map(([path, entry]) => [join(CWD, path), entry]);
  return { cwd: CWD, fs: new MemoryFileSystem({ [CWD]: { folder: true }, ...Object.fromEntries(entries) }) };
}

/** The files and links under a folder of any storage, by relative path. */
export function filesIn(fs, folder, prefix = "", tree = {}) {
  for (const name of fs.list(folder)) {
    const path = join(folder, name);
    const { kind } = fs.stat(path);
    if (kind === "folder") filesIn(fs, path, `${prefix}${name}/`, tree);
    else tree[prefix + name] = kind === "link" ? { symlink: fs.readLink(path) } : fs.read(path).toString();
  }
  return tree;
}
