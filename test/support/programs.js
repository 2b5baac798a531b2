import { spawnSync } from "node:child_process";

/** For `skipIf`, in a test that needs more than Node, npm and git. `.ci/run` installs each such program. */
export const lacks = (program) => spawnSync(program, ["--version"], { stdio: "ignore" }).error !== undefined;
