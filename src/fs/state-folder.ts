import fs from "node:fs";
import { devNull, homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { errorCode } from "../problem.js";
import { disk } from "./disk.js";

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

/** Named records. */
export interface Records {
  list(): string[];
  read(name: string): Buffer;
  write(name: string, parts: readonly Uint8Array[]): void;
  remove(name: string): void;
}

/** A folder of records that only the user can read. It is made on the first write. */
export class PrivateFolder implements Records {
  constructor(private readonly path: string) {}

  list(): string[] {
    try {
      return fs.readdirSync(this.path);
    } catch (error) {
      if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return [];
      throw error;
    }
  }

  read(name: string): Buffer {
    return fs.readFileSync(join(this.path, name));
  }

  write(name: string, parts: readonly Uint8Array[]): void {
    fs.mkdirSync(this.path, { recursive: true, mode: 0o700 });
    try {
      this.remove(name);
      disk.create(join(this.path, name), parts, { mode: 0o600 });
    } catch (error) {
      this.remove(name);
      throw error;
    }
  }

  remove(name: string): void {
    fs.rmSync(join(this.path, name), { force: true });
  }
}
