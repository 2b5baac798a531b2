import fs from "node:fs";

/** Each listed error as "path:line", with a "*" if it is new. */
export const places = ({ diagnostics }) =>
  diagnostics.files.flatMap(({ path, errors }) => errors.map((it) => `${path}:${it.line ?? ""}${it.new ? "*" : ""}`));

/** A command that runs this script. */
export const script = (source, ...args) => [process.execPath, "-e", source, ...args];

/** A process that has ended but was not yet collected counts as gone. */
export function isRunning(pid) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== "linux" || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
