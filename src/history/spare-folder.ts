// Codex's sandbox lets a command read the state folder, and write only the workspace and the temporary directory.
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PrivateFolder, type Records } from "../fs/state-folder.js";
import { errorCode } from "../problem.js";
import { sha256 } from "../text/hash.js";

/** A recursive mkdir on a read-only mount reports ENOENT. */
const NOT_WRITABLE = new Set<unknown>(["EROFS", "EACCES", "EPERM", "ENOENT"]);
/** Ends the name of an empty spare record that hides one which could not be removed. */
const REMOVED = ".removed";

/**
 * A private folder, with a spare one in the temporary directory that takes the changes which it refuses. The two read as
 * one, so a patch that was applied inside a sandbox can be undone outside it, and the other way round.
 */
export class FolderWithSpare implements Records {
  private readonly main: Records;
  private readonly spare: Records;
  private readonly sparePath: string;

  constructor(path: string) {
    this.main = new PrivateFolder(path);
    this.sparePath = join(tmpdir(), `patchgate-${sha256(`${process.getuid?.()} ${path}`).slice(0, 16)}`);
    this.spare = new PrivateFolder(this.sparePath);
  }

  list(): string[] {
    const spare = new Set(this.spareNames());
    if (spare.size === 0) return this.main.list();
    const names = new Set([...this.main.list(), ...spare]);
    return [...names].filter((name) => !name.endsWith(REMOVED) && !spare.has(name + REMOVED));
  }

  read(name: string): Buffer {
    return (this.spareNames().includes(name) ? this.spare : this.main).read(name);
  }

  write(name: string, parts: readonly Uint8Array[]): void {
    this.dropSpare(name);
    try {
      this.main.write(name, parts);
    } catch (error) {
      this.spareAfter(error).write(name, parts);
    }
  }

  remove(name: string): void {
    this.dropSpare(name);
    try {
      this.main.remove(name);
    } catch (error) {
      this.spareAfter(error).write(name + REMOVED, []);
    }
  }

  private spareNames(): string[] {
    return this.ownsSpare() ? this.spare.list() : [];
  }

  private dropSpare(name: string): void {
    if (this.ownsSpare()) for (const it of [name, name + REMOVED]) this.spare.remove(it);
  }

  /** The spare folder, if it can stand in after this error of the main one. Otherwise throws that error. */
  private spareAfter(error: unknown): Records {
    if (!NOT_WRITABLE.has(errorCode(error))) throw error;
    fs.mkdirSync(this.sparePath, { recursive: true, mode: 0o700 });
    if (!this.ownsSpare()) throw error;
    return this.spare;
  }

  /** Any user can make a folder of this name first, to read our records or to plant their own. */
  private ownsSpare(): boolean {
    const stats = fs.existsSync(this.sparePath) ? fs.lstatSync(this.sparePath) : undefined;
    if (!stats?.isDirectory()) return false;
    // On Windows each user has a temporary directory of their own.
    return !process.getuid || (stats.uid === process.getuid() && (stats.mode & 0o077) === 0);
  }
}
