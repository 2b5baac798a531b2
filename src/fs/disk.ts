import fs from "node:fs";
import { errorCode } from "../problem.js";
import { copyBytes, holdsBytes, writeAll, writeOver } from "./bytes.js";
import { succeeds, withFile } from "./calls.js";
import { extendedAttributes, setExtendedAttributes } from "./extended.js";
import { flushAll, flushAndClose } from "./flush.js";
import type { Attributes, Entry, FileSystem, Flush, PartsEdit } from "./port.js";
import { unlinkAll } from "./unlink.js";

const WINDOWS = process.platform === "win32";
const SHORT_FLUSH_BYTES = 256 * 1024;
/** A link that has taken the file's place since it was checked is not followed. */
const IN_PLACE = fs.constants.O_RDWR | fs.constants.O_NOFOLLOW;
const NEW_FOLDER = fs.constants.O_DIRECTORY | fs.constants.O_NOFOLLOW;
const { S_IFMT, S_IFREG, S_IFDIR, S_IFLNK } = fs.constants;
const KINDS: Partial<Record<number, Entry["kind"]>> = { [S_IFREG]: "file", [S_IFDIR]: "folder", [S_IFLNK]: "link" };
const LINKS_UNSUPPORTED = new Set(["EPERM", "EXDEV", "EMLINK", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EISDIR"]);

/** The real disk. Calls are synchronous because each takes microseconds; those that wait on the device run in parallel. */
export const disk = {
  onDisk: true,
  stat,
  read: (path) => fs.readFileSync(path),
  readLink: (path) => fs.readlinkSync(path),
  list: (folder) => fs.readdirSync(folder),
  extendedAttributes,
  matches: (path, bytes) => withFile(path, "r", undefined, (fd) => holdsBytes(fd, bytes)),
  create,
  createLink: (path, target) => fs.symlinkSync(target, path),
  duplicate,
  overwrite: (path, bytes) =>
    void withFile(path, IN_PLACE, undefined, (fd) => writeOver(fd, fs.fstatSync(fd).size, [bytes], 0)),
  overwriteParts,
  // FAT and some network shares have no modes to set.
  setMode: (path, mode) => void succeeds(() => fs.chmodSync(path, mode), "ENOTSUP", "ENOSYS"),
  rename: (from, to) => fs.renameSync(from, to),
  remove: (path) => fs.unlinkSync(path),
  discard: unlinkAll,
  makeFolder(path, mode, rest) {
    fs.mkdirSync(path, mode === undefined ? undefined : 0o700);
    if (mode !== undefined && !WINDOWS)
      withFile(path, NEW_FOLDER, undefined, (fd) => setAttributes(fd, path, { ...rest, mode }));
  },
  moveFolder: (from, to) => fs.renameSync(from, to),
  removeFolder: (path) => fs.rmdirSync(path),
  flush,
  // On Windows a scanner may hold a new file, and only a flush that is waited for can be tried again.
  ...(!WINDOWS && { beginFlush }),
} satisfies FileSystem;

// A wrapper such as `{ ...disk, overwrite }` must not inherit a shortcut round its own methods.
for (const name of ["overwriteParts", "moveFolder", "beginFlush"])
  if (name in disk) Object.defineProperty(disk, name, { enumerable: false });

function stat(path: string): Entry | undefined {
  let stats: fs.Stats | undefined;
  try {
    stats = fs.lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) !== "ENOTDIR") throw error;
  }
  if (!stats) return undefined;
  const kind = KINDS[stats.mode & S_IFMT] ?? "special";
  const foreign = stats.uid !== (process.geteuid?.() ?? stats.uid);
  return {
    kind,
    size: stats.size,
    mode: stats.mode & 0o7777,
    owner: { uid: stats.uid, gid: stats.gid },
    // Windows and some overlays have inode numbers that a double would round.
    id: String(Number.isSafeInteger(stats.ino) ? stats.ino : fs.lstatSync(path, { bigint: true }).ino),
    links: stats.nlink,
    modifiedAt: stats.mtimeMs,
    changedAt: stats.ctimeMs,
    createdAt: stats.birthtimeMs,
    writable: (!foreign && (stats.mode & 0o200) !== 0) || succeeds(() => fs.accessSync(path, fs.constants.W_OK)),
    foreign,
  };
}

function create(path: string, parts: readonly Uint8Array[], attributes?: Attributes): void {
  withFile(path, "wx", attributes && (attributes.masked ? attributes.mode : 0o600), (fd) => {
    writeAll(fd, parts);
    if (attributes && !attributes.masked) setAttributes(fd, path, attributes);
  });
}

function overwriteParts(path: string, edit: PartsEdit): false | { flush: Flush } {
  const { parts, unchanged, seen, expected, isLast } = edit;
  const fd = fs.openSync(path, IN_PLACE);
  let flush: Flush | undefined;
  try {
    const { size, mtimeMs, nlink } = fs.fstatSync(fd);
    // A new hard link would carry the edit to a name that nobody has approved.
    if (seen && (size !== seen.size || mtimeMs !== seen.modifiedAt || nlink > seen.links)) return false;
    if (expected && !holdsBytes(fd, expected)) return false;
    const newSize = writeOver(fd, size, parts, unchanged);
    flush = flushAndClose(fd, path, isLast === true && newSize <= SHORT_FLUSH_BYTES);
    return { flush };
  } finally {
    if (!flush) fs.closeSync(fd);
  }
}

function setAttributes(fd: number, path: string, { mode, owner, extended }: Attributes): void {
  let [allowed, keptGroup] = [mode, true];
  // Only root may give a file away, but any member may keep its group. The mode comes last: chown clears setuid.
  if (owner && !succeeds(() => fs.fchownSync(fd, owner.uid, owner.gid), "EPERM", "EINVAL", "ENOTSUP", "ENOSYS")) {
    succeeds(() => fs.fchownSync(fd, -1, owner.gid));
    // What the mode gave to the old owner or group must not pass to the new one.
    const { uid, gid } = fs.fstatSync(fd);
    if (uid !== owner.uid) allowed &= ~0o4000;
    keptGroup = gid === owner.gid;
    // The old group's members now count as others, and the reverse, so each gets only what both had.
    if (!keptGroup) allowed &= ~0o2077 | ((mode & (mode >> 3) & 0o007) * 0o011);
  }
  // Without its ACL the mode would let in those whom the ACL shut out, so then only the owner gets in.
  if (extended && !setExtendedAttributes(path, extended, keptGroup)) allowed &= ~0o077;
  // FAT and some network shares have no modes to set.
  succeeds(() => fs.fchmodSync(fd, allowed), "EPERM", "ENOTSUP", "ENOSYS");
}

function duplicate(from: string, to: string): "linked" | "copied" {
  // Outside Linux, link(2) may follow a symlink.
  const linkable = process.platform === "linux" || stat(from)?.kind !== "link";
  if (linkable && succeeds(() => fs.linkSync(from, to), ...LINKS_UNSUPPORTED)) return "linked";
  const entry = stat(from);
  if (entry?.kind === "link") fs.symlinkSync(fs.readlinkSync(from), to);
  else
    withFile(from, "r", undefined, (source) =>
      copy(source, to, { ...(entry as Entry), extended: extendedAttributes(from) }),
    );
  return "copied";
}

/** Not `copyFile`, which makes the copy with the source's mode before it has the source's group. */
function copy(source: number, to: string, entry: Entry): void {
  withFile(to, "wx", 0o600, (fd) => {
    copyBytes(source, fd);
    setAttributes(fd, to, entry);
    fs.futimesSync(fd, new Date(), entry.modifiedAt / 1000);
  });
}

/** Windows cannot flush a folder, or a file that cannot be written. */
function flush(files: readonly string[], folders: readonly string[]): Promise<void> {
  const paths = WINDOWS ? files.filter((path) => stat(path)?.writable !== false) : [...files, ...folders];
  return flushAll(paths, (fd) => (folders.length > 0 && !WINDOWS) || fs.fstatSync(fd).size <= SHORT_FLUSH_BYTES);
}

function beginFlush(files: readonly string[], folders: readonly string[]): Flush {
  return flushAll([...files, ...folders], () => false).then(undefined, (error) => error);
}
