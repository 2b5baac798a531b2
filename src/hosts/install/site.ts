import fs from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Site } from "./setup.js";

/** Prefers names to paths, since a project's settings are shared, and a path changes with the version of Node. */
export function siteOf(script: string, project: string | undefined): Site {
  const cli = fs.realpathSync(script);
  const isThisCli = (path: string) => fs.existsSync(path) && fs.realpathSync(path) === cli;
  // npx and `npm run` put node_modules/.bin on the PATH, but only for this one run.
  const path = (process.env.PATH ?? "").split(delimiter).filter((it) => !/node_modules[\\/]\.bin/.test(it));
  const onPath = path.map((directory) => join(directory, "patchgate")).find((it) => fs.existsSync(it));
  const isDependency = project !== undefined && isThisCli(join(project, "node_modules/patchgate/dist/cli.js"));
  return {
    project,
    home: homedir(),
    env: process.env,
    command: onPath && isThisCli(onPath) ? ["patchgate"] : [process.execPath, cli],
    specifierOf: (entry) =>
      isDependency ? `patchgate/${entry}` : pathToFileURL(join(dirname(cli), `lib/hosts/${entry}.js`)).href,
  };
}
