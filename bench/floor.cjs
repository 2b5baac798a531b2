// The least that an engine on Node can take under the protocol of docs/transaction.md: its reads, writes, flushes and
// checksum, with the results known beforehand. Nothing is parsed, placed, guarded or rechecked.
const fs = require("node:fs");
const { hash } = require("node:crypto");

const MAX_CHECKSUMMED_BYTES = 512 * 1024;

const flush = (fd) => new Promise((resolve) => fs.fsync(fd, () => resolve(fs.closeSync(fd))));

function flushNow(fd) {
  fs.fsyncSync(fd);
  fs.closeSync(fd);
}

function create(path, parts) {
  const fd = fs.openSync(path, "wx");
  fs.writevSync(fd, parts);
  return fd;
}

/** The file's space is freed when a thread closes it. */
function discard(path) {
  const fd = fs.openSync(path);
  fs.unlinkSync(path);
  fs.close(fd);
}

/** Each of `results` has a `path` in `home`, the `bytes` to leave there, and whether the file `isNew`. */
async function commitBarely(home, results) {
  const work = `${home}/.patchgate`;
  const journal = results.map(({ path, bytes, isNew }) => (isNew ? bytes : fs.readFileSync(`${home}/${path}`)));
  fs.mkdirSync(work);
  fs.closeSync(create(`${work}/lock`, []));
  const files = [create(`${work}/.gitignore`, [Buffer.from("*\n")]), create(`${work}/journal`, journal)];
  const begun = Promise.all([...files, fs.openSync(home)].map(flush));
  const isSmall = journal.reduce((size, bytes) => size + bytes.length, 0) <= MAX_CHECKSUMMED_BYTES;
  if (!isSmall) await begun;
  const seal = isSmall ? hash("sha256", Buffer.concat(journal)) : "seal";
  fs.closeSync(create(`${work}/${seal}`, []));
  flushNow(fs.openSync(work));
  await begun;

  const writes = results.map(({ path, bytes, isNew }, at) => {
    const fd = fs.openSync(`${home}/${path}`, isNew ? "wx" : "r+");
    fs.writeSync(fd, bytes);
    fs.ftruncateSync(fd, bytes.length);
    return at === results.length - 1 ? flushNow(fd) : flush(fd);
  });
  await Promise.all(writes);

  fs.unlinkSync(`${work}/${seal}`);
  flushNow(fs.openSync(work));
  for (const name of ["journal", ".gitignore"]) discard(`${work}/${name}`);
  fs.unlinkSync(`${work}/lock`);
  fs.rmdirSync(work);
}

// As a command: `node floor.cjs PATH < RESULT`.
if (require.main === module) void commitBarely(".", [{ path: process.argv[2], bytes: fs.readFileSync(0) }]);

module.exports = { commitBarely };
