// Apart from the rest, since the command's launcher needs it before the bundle is loaded.
import { devNull, homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** For a user without one, a path that can hold nothing: a relative one would put records in the workspace. */
export function homeFolder(): string {
  try {
    const home = homedir();
    return isAbsolute(home) ? home : devNull;
  } catch {
    return devNull;
  }
}

/** Where the user's history and saved approvals live. */
export function stateFolder(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return join(XDG_STATE_HOME, "patchgate");
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "patchgate");
  return join(
    homeFolder(),
    process.platform === "darwin" ? "Library/Application Support" : ".local/state",
    "patchgate",
  );
}
