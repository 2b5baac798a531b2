// Each workload is a tree, a patch and the tree that it must give. The text is seeded and code-like, with repeated and
// blank lines, and most chunks have a blank line in their context.
const WORDS = "user order total items config result buffer index value request cache token state options path".split(
  " ",
);

function sourceLines(count, seed) {
  let state = seed * 7919 + 1;
  const word = () => {
    state = (state * 48271) % 2147483647;
    return WORDS[state % WORDS.length];
  };
  return Array.from({ length: count }, (_, at) => {
    if (at % 20 === 0) return `export function ${word()}${at}(${word()}, ${word()}) {`;
    if (at % 20 >= 18) return at % 20 === 18 ? "}" : "";
    if (at % 20 === 4 || at % 20 === 12) return "";
    return `    const ${word()}${at} = await ${word()}.${word()}(${word()}, "${word()}", ${state % 1000});`;
  });
}

const text = (lines) => `${lines.join("\n")}\n`;
export const envelope = (body) => `*** Begin Patch\n${body}*** End Patch\n`;

/** One file with evenly spread one-line changes, each with three lines of context on both sides. */
function edited(lineCount, chunkCount, seed, { retype = (line) => line, anchored = false } = {}) {
  const before = sourceLines(lineCount, seed);
  const after = [...before];
  let diff = "";
  for (let chunk = 0; chunk < chunkCount; chunk++) {
    const head = Math.floor((((chunk + 0.5) / chunkCount) * lineCount) / 20) * 20;
    const at = head + 5 + ((chunk + seed) % 7);
    after[at] = before[at].replace("const", "let");
    const context = (from) => text(before.slice(from, from + 3).map((line) => ` ${retype(line)}`));
    diff += `@@${anchored ? ` ${before[head]}` : ""}\n${context(at - 3)}-${retype(before[at])}\n+${after[at]}\n${context(at + 1)}`;
  }
  return { before: text(before), after: text(after), diff };
}

/** `diff` is kept for a single file, which `applyDiff` can take. */
function updates(files, folders = 1) {
  const paths = files.map((_, index) => `src/module${index % folders}/file${index}.js`);
  const tree = (side) => Object.fromEntries(files.map((file, index) => [paths[index], file[side]]));
  const patch = envelope(files.map(({ diff }, index) => `*** Update File: ${paths[index]}\n${diff}`).join(""));
  return { before: tree("before"), after: tree("after"), patch, single: files.length === 1 ? files[0] : undefined };
}

export function manyFiles(count, chunks, folders) {
  return updates(
    Array.from({ length: count }, (_, seed) => edited(400, chunks, seed)),
    folders,
  );
}

export const oneFile = (lines, chunks, style) => updates([edited(lines, chunks, 1, style)]);

function added(count) {
  const lines = sourceLines(count, 1);
  const patch = envelope(`*** Add File: new.js\n${text(lines.map((line) => `+${line}`))}`);
  return { before: {}, after: { "new.js": text(lines) }, patch };
}

function repetitive() {
  const same = "    counter += 1;\n";
  const diff = `@@\n${` ${same}`.repeat(500)}-done();\n+finish();\n`;
  return updates([{ before: `${same.repeat(100_000)}done();\n`, after: `${same.repeat(100_000)}finish();\n`, diff }]);
}

export const WORKLOADS = [
  { name: "1 file of 400 lines, 3 chunks", runs: 61, make: () => oneFile(400, 3) },
  { name: "20 files in 4 folders, 5 chunks each", runs: 31, make: () => manyFiles(20, 5, 4) },
  { name: "20 files in 20 folders, 5 chunks each", runs: 31, make: () => manyFiles(20, 5, 20) },
  { name: "1,000 files in 50 folders, 3 chunks each", runs: 7, make: () => manyFiles(1000, 3, 50) },
  { name: "1,000,000 lines, 1,000 chunks", runs: 7, make: () => oneFile(1_000_000, 1000) },
  { name: "200,000 lines, 200 chunks with anchors", runs: 11, make: () => oneFile(200_000, 200, { anchored: true }) },
  {
    name: "200,000 lines, 200 loose chunks",
    runs: 11,
    make: () => oneFile(200_000, 200, { retype: (line) => `${line} ` }),
  },
  { name: "Add of 200,000 lines", runs: 11, make: () => added(200_000) },
  { name: "500 equal context lines in 100,000", runs: 11, make: repetitive },
];
