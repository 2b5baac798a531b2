import fs from "node:fs";
import { join } from "node:path";
import { errorCode } from "../problem.js";
import { disk } from "./disk.js";

export { homeFolder, stateFolder } from "./state-folder-path.js";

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
      if (disk.stat(join(this.path, name))) this.remove(name);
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
