import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll } from "vitest";

fc.configureGlobal({ seed: Number(process.env.FUZZ_SEED ?? 1) });

// Every test file gets a temp folder and a state folder of its own, so none touches the user's history.
const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "patchgate-test-")));
fs.chmodSync(folder, 0o755);
process.env.TMPDIR = folder;
process.env.XDG_STATE_HOME = join(folder, "state");
afterAll(() => fs.rmSync(folder, { recursive: true, force: true }));
