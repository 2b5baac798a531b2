// The least that an engine on Node can take under the protocol of docs/transaction.md: its reads, writes, flushes and
// checksum, with the results known beforehand. Nothing is parsed, placed, guarded or rechecked.
const fs = require("node:fs");
const { createHash } = require("node:crypto");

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

/** `results` are pairs of a path in `home` and the bytes to leave there. */
async function commitBarely(home, results) {
  const work = `${home}/.patchgate`;
  const originals = results.map(([path]) => fs.readFileSync(`${home}/${path}`));
  fs.mkdirSync(work);
  fs.closeSync(create(`${work}/lock`, []));
  const files = [create(`${work}/.gitignore`, [Buffer.from("*\n")]), create(`${work}/journal`, originals)];
  const begun = [...files, fs.openSync(home)].map(flush);
  const seal = originals.reduce((hash, bytes) => hash.update(bytes), createHash("sha256")).digest("hex");
  fs.closeSync(create(`${work}/${seal}`, []));
  flushNow(fs.openSync(work));
  await Promise.all(begun);

  const writes = results.map(([path, bytes], at) => {
    const fd = fs.openSync(`${home}/${path}`, "r+");
    fs.writeSync(fd, bytes);
    fs.ftruncateSync(fd, bytes.length);
    return at === results.length - 1 ? flushNow(fd) : flush(fd);
  });
  await Promise.all(writes);

  fs.unlinkSync(`${work}/${seal}`);
  flushNow(fs.openSync(work));
  for (const name of ["journal", ".gitignore", "lock"]) fs.unlinkSync(`${work}/${name}`);
  fs.rmdirSync(work);
}

// As a command: `node floor.cjs PATH < RESULT`.
if (require.main === module) void commitBarely(".", [[process.argv[2], fs.readFileSync(0)]]);

module.exports = { commitBarely };
