// Node 20 optimises a function after a few hundred calls. In a run of under a second most of that work comes too late to
// pay, and it takes processor time from the patch. Later versions wait longer by themselves.
import { createRequire } from "node:module";

/** A shorter patch is done before much is optimised. */
const LONG_PATCH = 64 * 1024;

/** Whether it has changed a flag of V8. */
export function optimiseLessFor(patch: string | Uint8Array): boolean {
  if (patch.length < LONG_PATCH || !process.versions.v8?.startsWith("11.")) return false;
  const load = createRequire(process.execPath);
  // V8 refuses the cached code of any module that is loaded after a flag has changed.
  load("node:crypto");
  (load("node:v8") as typeof import("node:v8")).setFlagsFromString("--interrupt-budget=500000");
  return true;
}
