// What the examples share: one edit, and a folder to make it in.
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const DIFF = "@@\n-Hello\n+Hello, world\n";
export const PATCH = `*** Begin Patch\n*** Update File: greeting.txt\n${DIFF}*** End Patch\n`;

export async function inScratchFolder(work) {
  using scratch = fs.mkdtempDisposableSync(join(tmpdir(), "patchgate-example-"));
  const file = join(scratch.path, "greeting.txt");
  fs.writeFileSync(file, "Hello\n");
  await work(scratch.path);
  console.log(`greeting.txt now says: ${fs.readFileSync(file, "utf8").trim()}`);
}
