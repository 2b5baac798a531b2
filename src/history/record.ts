// A record is named TIME-ID-WORKSPACE-SIZE. It holds a line with the SHA-256 of the rest, a line of JSON, and then the
// bytes that the JSON's splices and excerpts refer to by length.
import type { Records } from "../fs/state-folder.js";
import type { Inverse } from "../plan/inverse.js";
import { PatchError } from "../problem.js";
import { sha256 } from "../text/hash.js";
import { type Splice, sizeOf } from "../text/splice.js";

const VERSION = 1;
/** Below this, to copy a part costs less than to hash and write it by itself. */
const SMALL_PART_BYTES = 2048;
const NAME = /^(\d{16})-([a-z0-9]+)-([a-f0-9]+)-(\d+)(-undone)?$/;

export const DAY_MS = 24 * 60 * 60 * 1000;

/** What a record's name tells. */
export interface Stored {
  readonly folder: Records;
  readonly name: string;
  /** When it was written, in microseconds. */
  readonly order: number;
  readonly id: string;
  readonly workspace: string;
  readonly size: number;
  /** True for the record of an undo, which `redo` takes back. */
  readonly undone: boolean;
}

export const workspaceTag = (cwd: string): string => sha256(cwd).slice(0, 12);

export const newestFirst = (a: Pick<Stored, "order">, b: Pick<Stored, "order">): number => b.order - a.order;

export const timeOf = ({ order }: Stored): number => Math.floor(order / 1000);

/** Newest first. */
export function storedIn(folder: Records): Stored[] {
  const all = folder.list().flatMap((name): Stored[] => {
    const [, order, id = "", workspace = "", size, undone] = NAME.exec(name) ?? [];
    return order ? [{ folder, name, order: Number(order), id, workspace, size: Number(size), undone: !!undone }] : [];
  });
  return all.sort(newestFirst);
}

const holdsBytes = (key: string, value: unknown): boolean =>
  (key === "splices" || key === "excerpts") && Array.isArray(value);

/** A record's body, in parts. */
export function pack(header: object, inverse?: Inverse): { body: Buffer[]; size: number } {
  const blobs: Buffer[] = [];
  const referTo = (splices: readonly Splice[]) =>
    splices.map(({ start, end, bytes }) => [start, end, blobs.push(bytes) && bytes.length]);
  // `load` hands the bytes out in the JSON's order, so that must be the order in which `referTo` meets them.
  const paths = inverse?.paths.map(({ excerpts, restore, ...rest }) => ({
    ...rest,
    excerpts: excerpts && referTo(excerpts),
    restore: restore?.kind === "file" ? { ...restore, splices: referTo(restore.splices) } : restore,
  }));
  const json = JSON.stringify({ version: VERSION, ...header, inverse: inverse && { ...inverse, paths } });
  const body = [Buffer.from(`${json}\n`), ...blobs];
  const size = sizeOf(body);
  return { body: size < body.length * SMALL_PART_BYTES ? [Buffer.concat(body)] : body, size };
}

/** `newest` is the folder's newest record. This one sorts after it, even if the clock has been set back. */
export function store(
  { folder, id, workspace, undone }: Pick<Stored, "folder" | "id" | "workspace" | "undone">,
  { body, size }: ReturnType<typeof pack>,
  newest: Stored | undefined,
): void {
  const order = String(Math.max(Date.now() * 1000, (newest?.order ?? 0) + 1)).padStart(16, "0");
  const name = `${order}-${id}-${workspace}-${size}${undone ? "-undone" : ""}`;
  folder.write(name, [Buffer.from(`${sha256(body)}\n`), ...body]);
}

/** Undefined if it is damaged. Throws `PatchError` for a later version's. */
export function load<Header>({ folder, name, id }: Stored): Header | undefined {
  const file = folder.read(name);
  const body = file.subarray(file.indexOf(10) + 1);
  if (file.toString("latin1", 0, 64) !== sha256(body)) return undefined;
  let at = body.indexOf(10) + 1;
  const json = body.toString("utf8", 0, at);
  if (JSON.parse(json).version !== VERSION)
    throw new PatchError({ code: "newer-format", message: `patch ${id} was recorded by a newer patchgate` });
  const take = (length: number): Buffer => {
    at += length;
    return body.subarray(at - length, at);
  };
  return JSON.parse(json, (key, value) =>
    holdsBytes(key, value)
      ? (value as [number, number, number][]).map(([start, end, length]) => ({ start, end, bytes: take(length) }))
      : value,
  );
}

export const discard = ({ folder, name }: Stored): void => folder.remove(name);
