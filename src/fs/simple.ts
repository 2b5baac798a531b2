// A storage made of three calls, each of which may take a network round trip.
import { dirname } from "node:path";
import { errorCode, PatchError } from "../problem.js";
import { sha256 } from "../text/hash.js";
import { withAncestors } from "./paths.js";
import type { Awaitable, Entry, FileReader } from "./port.js";

/** Paths are absolute. A call that fails throws. */
export interface SimpleCalls {
  /** A file's bytes, or undefined if there is no such file. */
  read(path: string): Awaitable<Uint8Array | ArrayBuffer | undefined | null>;
  /** Creates or replaces a file, and makes any folders that it needs. */
  write(path: string, bytes: Uint8Array<ArrayBuffer>): Awaitable<unknown>;
  remove(path: string): Awaitable<unknown>;
  /** Names these files, as a sandbox's id does, so that their history can outlive the process. */
  readonly name?: string | undefined;
}

/** Well below the usual limit of 256 open files and sockets. */
const MAX_CALLS_AT_ONCE = 64;

/** What a path holds. "folder" is known only where `read` fails with EISDIR. */
export type Found = Buffer | "folder" | undefined;

export class SimpleStorage {
  readonly onDisk = false;
  readonly filesOnly = true;
  readonly name: string | undefined;
  private running = 0;
  private readonly waiting = new Set<() => void>();
  private readonly lastHolders = new Map<string, Promise<void>>();

  constructor(private readonly calls: SimpleCalls) {
    const missing = (["read", "write", "remove"] as const).find((name) => typeof calls?.[name] !== "function");
    if (missing) throw new PatchError({ code: "bad-option", message: `simpleStorage needs a function "${missing}"` });
    this.name = calls.name;
  }

  async find(path: string): Promise<Found> {
    const answers = { ENOENT: undefined, ENOTDIR: undefined, EISDIR: FOLDER };
    const bytes = await this.call("read", path, () => this.calls.read(path), answers);
    if (bytes === undefined || bytes === null) return undefined;
    if (bytes === FOLDER) return "folder";
    // A copy, since the caller may reuse its buffer.
    if (bytes instanceof Uint8Array || bytes instanceof ArrayBuffer) return Buffer.from(new Uint8Array(bytes).slice());
    const help = "give a Uint8Array, or undefined for no file: text would lose a file's encoding";
    throw new PatchError({ code: "bad-option", path, message: `the storage's read gave no bytes for ${path}`, help });
  }

  /** Writes a file, or without `bytes` removes it. */
  async put(path: string, bytes: Buffer | undefined): Promise<void> {
    // Its own ArrayBuffer, so that a caller who sends `bytes.buffer` sends no more than the file.
    if (bytes) await this.call("write", path, () => this.calls.write(path, Buffer.from(new Uint8Array(bytes).buffer)));
    else await this.call("remove", path, () => this.calls.remove(path), { ENOENT: undefined });
  }

  /** Waits for those who asked earlier for any of these paths. Resolves to the function that lets the next one in. */
  async lock(paths: ReadonlySet<string>): Promise<() => void> {
    const { promise: held, resolve: release } = Promise.withResolvers<void>();
    const earlier = [...paths].map((path) => this.lastHolders.get(path));
    for (const path of paths) this.lastHolders.set(path, held);
    await Promise.all(earlier);
    return () => {
      for (const path of paths) if (this.lastHolders.get(path) === held) this.lastHolders.delete(path);
      release();
    };
  }

  /** `answers` gives the results that errors with these codes stand for. */
  private async call(verb: string, path: string, work: () => unknown, answers: Record<string, unknown> = {}) {
    if (++this.running > MAX_CALLS_AT_ONCE) await new Promise<void>((resume) => this.waiting.add(resume));
    try {
      return await work();
    } catch (error) {
      const code = errorCode(error) ?? "";
      if (Object.hasOwn(answers, code)) return answers[code];
      const message = `the storage could not ${verb} ${path}: ${error instanceof Error ? error.message : String(error)}`;
      throw new PatchError({
        code: ["EACCES", "EPERM", "EROFS"].includes(code) ? "no-permission" : "io",
        path,
        message,
      });
    } finally {
      this.running--;
      const [next] = this.waiting;
      if (next && this.waiting.delete(next)) next();
    }
  }
}

const FOLDER = Symbol("folder");

/** A storage for a remote sandbox or an object store. Throws `PatchError` if one of the three calls is missing. */
export const simpleStorage = (calls: SimpleCalls): SimpleStorage => new SimpleStorage(calls);

/** A simple storage as one patch sees it. Each file is fetched once, until a commit reloads it. */
export class Snapshot implements FileReader {
  readonly filesOnly = true;
  private readonly found = new Map<string, Promise<Found>>();
  /** Those above a file that was found. */
  private readonly folders = new Set<string>();

  constructor(readonly storage: SimpleStorage) {}

  async preload(paths: readonly string[]): Promise<void> {
    // A failure matters only to whoever goes on to use that path.
    await Promise.allSettled(paths.map((path) => this.find(path)));
  }

  /** Fetches a path anew, whatever is known of it. */
  reload(path: string): Promise<Found> {
    this.found.delete(path);
    return this.find(path);
  }

  async stat(path: string): Promise<Entry | undefined> {
    const found = this.folders.has(path) ? "folder" : await this.find(path);
    return found && entryOf(path, found);
  }

  async read(path: string): Promise<Buffer> {
    const found = await this.find(path);
    if (found instanceof Buffer) return found;
    throw new PatchError({ code: "file-not-found", path, message: `${path} is not a file` });
  }

  readLink(path: string): never {
    throw new PatchError({ code: "inexpressible", path, message: "this storage has no links" });
  }

  list(path: string): never {
    const help = "name each file by itself";
    throw new PatchError({ code: "inexpressible", path, message: `this storage cannot list the folder ${path}`, help });
  }

  private find(path: string): Promise<Found> {
    const known = this.found.get(path);
    if (known) return known;
    const fetched = this.storage.find(path).then((found) => {
      if (found) for (const folder of withAncestors([dirname(path)])) this.folders.add(folder);
      return found;
    });
    this.found.set(path, fetched);
    return fetched;
  }
}

let stampKey: string | undefined;

/**
 * There are no times here, so a hash of the bytes tells that a file has changed. It reaches the plan ids of guarded
 * files, where a plain hash would let a model try guesses at a secret. So it is keyed, anew in each process.
 */
function stampOf(bytes: Buffer): number {
  stampKey ??= crypto.randomUUID();
  return Number.parseInt(sha256([Buffer.from(stampKey), bytes]).slice(0, 12), 16);
}

export function entryOf(path: string, found: Buffer | "folder"): Entry {
  const bytes = found === "folder" ? Buffer.alloc(0) : found;
  return {
    ...(found === "folder" ? { kind: "folder", mode: 0o755 } : { kind: "file", mode: 0o644 }),
    ...{ id: path, size: bytes.length, links: 1, writable: true, foreign: false, changedAt: 0 },
    get modifiedAt() {
      return stampOf(bytes);
    },
  };
}
