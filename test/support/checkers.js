import { spawnSync } from "node:child_process";

/** Each listed error as "path:line", with a "*" if it is new. */
export const places = ({ diagnostics }) =>
  diagnostics.files.flatMap(({ path, errors }) => errors.map((it) => `${path}:${it.line ?? ""}${it.new ? "*" : ""}`));

/** A command that runs this script. */
export const script = (source, ...args) => [process.execPath, "-e", source, ...args];

/** A process that has ended but was not yet collected counts as gone. */
export const isRunning = (pid) =>
  /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
