// Runs generated patches through patchgate and Codex's binary, and sorts each difference under an item of
// docs/differences-from-codex.md. One that fits none is printed, and fails the run.
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isDeepStrictEqual as same } from "node:util";
import * as fc from "fast-check";
import { applyPatch, formatOutcome } from "../dist/lib/index.js";
import { invalidPatches, sloppyPatches, validPatches } from "../dist/lib/testing/index.js";
import { treeOf, workspace } from "../test/support/workspace.js";
import { CODEX, runCodex } from "./codex.mjs";

if (!CODEX) throw new Error("set CODEX_APPLY_PATCH: see docs/benchmarks.md");
const [numRuns = 5000, seed = 1] = process.argv.slice(2).map(Number);
process.env.TMPDIR = fs.mkdtempSync(join(tmpdir(), "patchgate-differential-"));

const filesOf = (cwd) => Object.fromEntries(Object.entries(treeOf(cwd)).filter(([, entry]) => !entry.dir));
const loosely = (tree, blur) =>
  Object.fromEntries(Object.entries(tree).map(([path, it]) => [path, it.symlink ? it : blur(it)]));
const alike = (a, b, blur) => same(loosely(a, blur), loosely(b, blur));
const SYNTAX_SLIPS = /fence|heredoc|JSON|BOM|stars|spacing|envelope|numbers/;

function rowFor({ before, patch, after, slip = "", fault }, ours, theirs) {
  const texts = [patch, ...Object.values(before)].filter((it) => typeof it === "string");
  if (!ours.applied && !theirs.applied) return same(ours.files, before) && "a failure changes nothing";
  if (!ours.applied) {
    const rows = { "chunk-ambiguous": "repeats", "already-applied": "retries", "indentation-unclear": "indentation" };
    return rows[ours.code] ?? (slip === "an anchor" ? "anchors" : /indent|prefix/.test(slip) && "indentation");
  }
  if (fault || !same(ours.files, after)) return undefined;
  if (/^Invalid patch/.test(theirs.error)) {
    return (SYNTAX_SLIPS.test(slip) || /\n\\ |Move to: [^\n]*\n\*\*\*/.test(patch)) && "more syntax";
  }
  if (theirs.applied && alike(ours.files, theirs.files, (text) => text.replace(/\r\n?/g, "\n").replace(/\n*$/, "")))
    return "line endings";
  if (texts.some((text) => text.includes("\uFEFF"))) return "BOM";
  if (/^Failed to delete file .*link\.txt/.test(theirs.error)) return "links";
  if (theirs.applied && /indent/.test(slip)) return "indentation";
  const rows = { "out of order": "order", "an anchor": "anchors", "misremembered context": "stale context" };
  return rows[slip] ?? (/numbers/.test(slip) ? "more syntax" : /spacing|bare blank/.test(slip) && "blank lines");
}

const plain = { plain: true };
const cases = fc.oneof(
  validPatches(plain),
  validPatches(),
  sloppyPatches(plain),
  sloppyPatches(plain),
  invalidPatches(plain),
);
const counts = {};
for (const it of await fc.sample(cases, { numRuns, seed })) {
  const [cwd, theirCwd] = [workspace(it.before), workspace(it.before)];
  const outcome = await applyPatch(it.patch, { cwd });
  const run = runCodex(theirCwd, it.patch);
  const summary = (applied, text) => (applied ? text.replace(/^note: .*\n/gms, "") : "");
  const ours = { applied: outcome.status === "applied", files: filesOf(cwd), code: outcome.problems[0]?.code };
  const theirs = { applied: run.status === 0, files: filesOf(theirCwd), error: run.stderr };
  const agree =
    same(ours.files, theirs.files) &&
    summary(ours.applied, formatOutcome(outcome)) === summary(theirs.applied, run.stdout);
  const row = agree ? "no difference" : rowFor(it, ours, theirs) || "UNLISTED";
  counts[row] = (counts[row] ?? 0) + 1;
  if (row === "UNLISTED") console.log(JSON.stringify({ ...it, ours, theirs }));
  for (const folder of [cwd, theirCwd]) fs.rmSync(dirname(folder), { recursive: true });
}
fs.rmSync(process.env.TMPDIR, { recursive: true });
console.table(counts);
process.exitCode = counts.UNLISTED ? 1 : 0;
