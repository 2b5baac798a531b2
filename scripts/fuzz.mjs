// Runs the property tests long. Arguments go to vitest, such as -t NAME for one property.
import { spawnSync } from "node:child_process";
import "./generate.mjs";

const { FUZZ_SEED = String(Date.now() % 2 ** 31), FUZZ_RUNS = "50000" } = process.env;
console.log(`Replay this run with: FUZZ_SEED=${FUZZ_SEED} FUZZ_RUNS=${FUZZ_RUNS} npm run fuzz`);
const args = ["node_modules/vitest/vitest.mjs", "run", "property.test", "--reporter=verbose", ...process.argv.slice(2)];
const { status } = spawnSync(process.execPath, args, {
  stdio: "inherit",
  env: { ...process.env, FUZZ_SEED, FUZZ_RUNS },
});
process.exit(status ?? 1);
