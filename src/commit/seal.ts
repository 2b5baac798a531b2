// A transaction is pending while its seal exists: an empty file whose name vouches for the journal.
//
//   ID.INODE-CTIME-SIZE-BIRTHTIME-CHECKSUM-PLACE.seal     (version 1 ends after SIZE)
import { relative, resolve } from "node:path";
import type { Entry, FileSystem } from "../fs/port.js";
import { asBuffer } from "../text/encoding.js";
import { sha256 } from "../text/hash.js";
import { sizeOf } from "../text/splice.js";
import { decodeJournal, encodeJournal } from "./journal.js";
import type { Transaction } from "./steps.js";
import { gitignoreOf, tracesIn, unless, workFile, workFolderOf } from "./work-folder.js";

/** A larger journal is flushed before it is sealed, since that takes less time than a checksum of it. */
const MAX_CHECKSUMMED_BYTES = 512 * 1024;

const checksumOf = (parts: readonly Uint8Array[]): string => sha256(parts).slice(0, 16);

const placeOf = (home: string): string => checksumOf([Buffer.from(home)]).slice(0, 8);

const stampOf = ({ id, changedAt, size, createdAt = 0 }: Entry): string[] =>
  [id, Math.round(changedAt * 1000), size, Math.round(createdAt * 1000)].map((it) => String(it).replace(/\W/g, ""));

/** Makes the journal, its seal and the ways to it durable (I3). Returns the seal's path. */
export async function writeSealed(fs: FileSystem, transaction: Transaction): Promise<string> {
  const { id, folders } = transaction;
  const [home, ...others] = folders as [string, ...string[]];
  const journal = workFile(home, id, "journal");
  const parts = encodeJournal(transaction);
  await fs.create(journal, parts, { mode: 0o600 });

  const files = [journal, ...folders.map(gitignoreOf)];
  const ways = others.map((folder) => [relative(folder, home), relative(home, folder)]);
  for (const [index, folder] of others.entries()) {
    files.push(workFile(folder, id, `${index}.home`));
    await fs.create(workFile(folder, id, `${index}.home`), [Buffer.from(JSON.stringify(ways))]);
  }

  const isSmall = others.length === 0 && sizeOf(parts) <= MAX_CHECKSUMMED_BYTES;
  if (!isSmall) await fs.flush(files, [...folders, ...folders.map(workFolderOf)]);
  // With a checksum the seal need not wait for the journal, so the two are flushed in one round.
  const begun = isSmall ? fs.beginFlush?.(files, folders) : undefined;
  const entry = await fs.stat(journal);
  if (!entry) throw Object.assign(new Error(`${journal} was removed while the patch ran`), { code: "ENOENT" });
  const seal = workFile(
    home,
    id,
    `${[...stampOf(entry), isSmall ? checksumOf(parts) : "", placeOf(home)].join("-")}.seal`,
  );
  await fs.create(seal, []);
  await (isSmall && !begun ? fs.flush(files, [home, workFolderOf(home)]) : fs.flush([], [workFolderOf(home)]));
  const error = await begun;
  if (error) throw error;
  return seal;
}

const sealSuffixIn = async (fs: FileSystem, home: string, id: string): Promise<string | undefined> =>
  (await tracesIn(fs, home)).get(id)?.find((suffix) => suffix.endsWith(".seal"));

/** Ends a transaction that needs no rollback, or no more of one. Its work files may go only after this (I4). */
export async function unseal(fs: FileSystem, home: string, id: string): Promise<void> {
  const suffix = await sealSuffixIn(fs, home, id);
  const seal = suffix && workFile(home, id, suffix);
  if (seal && (await fs.stat(seal))?.kind !== "folder") await fs.discard([seal]);
  await unless(["ENOENT"], () => fs.flush([], [workFolderOf(home)]));
}

export type JournalState =
  | { readonly kind: "finished"; readonly home: string }
  | { readonly kind: "untrusted" }
  | { readonly kind: "pending"; readonly transaction: Transaction; readonly home: string };

/** What became of a transaction that left files in `folder`. Unless told to `trustCopies`, it trusts nothing (I6). */
export async function stateOf(fs: FileSystem, folder: string, id: string, trustCopies: boolean): Promise<JournalState> {
  const home = await homeOf(fs, folder, id);
  if (home === undefined || (await fs.stat(home))?.kind !== "folder") return { kind: "untrusted" };
  if ((await fs.stat(workFolderOf(home)))?.kind !== "folder") return { kind: "finished", home: folder };
  const suffix = await sealSuffixIn(fs, home, id);
  const path = workFile(home, id, "journal");
  const entry = await fs.stat(path);
  if (!suffix || !entry) return { kind: "finished", home };
  if (entry.kind !== "file" || (entry.foreign && !trustCopies)) return { kind: "untrusted" };

  const [inode, changed, size, created, checksum, place] = suffix.slice(0, -".seal".length).split("-");
  const [inodeNow, changedNow, sizeNow, createdNow] = stampOf(entry);
  const bytes = asBuffer(await fs.read(path));
  if (sizeNow !== size || (checksum && checksumOf([bytes]) !== checksum)) {
    // Not written to since its seal, so the power failed before it was flushed, and before any file changed.
    const isTorn = checksum && Number(changedNow) <= Number(changed) && entry.size <= Number(size);
    return isTorn ? { kind: "finished", home } : { kind: "untrusted" };
  }
  // No copy or clone can choose a file's inode, change time or birth time, but each can change by itself: the inode when
  // exFAT is mounted again, and the change time with a new extended attribute. So two facts must agree. On exFAT an
  // archive can set the times, which is why they count only at the same path.
  const isOriginal =
    inodeNow === inode
      ? changedNow === changed || (createdNow === created && created !== "0")
      : changedNow === changed && place === placeOf(home);
  const transaction = isOriginal || trustCopies ? await decodeJournal(fs, { id, home, path }, bytes) : undefined;
  if (!transaction) return { kind: "untrusted" };
  return { kind: "pending", transaction, home };
}

/** Undefined if the folder has been moved or copied since. No home can then tell whether its originals are needed. */
async function homeOf(fs: FileSystem, folder: string, id: string): Promise<string | undefined> {
  const suffix = (await tracesIn(fs, folder)).get(id)?.find((name) => name.endsWith(".home"));
  const all = suffix && (await readJson(fs, workFile(folder, id, suffix)));
  const ways: unknown = suffix && Array.isArray(all) ? all[Number.parseInt(suffix, 10)] : undefined;
  // A pointer that is missing or torn was never flushed, so nothing was sealed or changed.
  if (!Array.isArray(ways)) return folder;
  const [there, back]: unknown[] = ways;
  if (typeof there !== "string" || typeof back !== "string" || there.includes("\0")) return undefined;
  return resolve(folder, there, back) === folder ? resolve(folder, there) : undefined;
}

async function readJson(fs: FileSystem, path: string): Promise<unknown> {
  if ((await fs.stat(path))?.kind !== "file") return undefined;
  const text = asBuffer(await fs.read(path)).toString();
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
