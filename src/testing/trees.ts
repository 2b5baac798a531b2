import * as fc from "fast-check";

/** A file's text or a symlink, by path from the workspace's root. */
export type Tree = Readonly<Record<string, string | { readonly symlink: string }>>;

export interface TreeOptions {
  /** Only what every Codex-style engine should agree on: LF endings, a final newline, no BOM, links, folder sections or modes. */
  readonly plain?: boolean;
}

const REPEATED = ["}", "", "", "return null;", "end", "x", "if (ready) {", "// note"];
const MARKER_LIKE = [
  "*** End Patch",
  "*** Begin Patch",
  "*** Update File: a.txt",
  "*** Move to: b.txt",
  "*** End of File",
  "@@",
  "@@ -1,2 +1,2 @@",
  "\\ No newline at end of file",
  "+plus",
  "-minus",
  "--- a/file",
  "```",
  "EOF",
];
const UNUSUAL = [
  "😀 astral 𝒳",
  "caf\u00e9",
  "cafe\u0301",
  "“quoted” — it’s",
  "\u202eright to left",
  "$& $1 \\n",
  "a\u2028b",
  "nul\0",
];

/** The text of one line: repeated, marker-like, unusual or distinctive, and often indented. */
export function lineTexts(): fc.Arbitrary<string> {
  const text = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...REPEATED) },
    { weight: 4, arbitrary: fc.nat(60).map((number) => `const value${number} = load(${number % 7});`) },
    { weight: 1, arbitrary: fc.constantFrom(...MARKER_LIKE) },
    { weight: 1, arbitrary: fc.constantFrom(...UNUSUAL) },
  );
  const indent = fc.constantFrom("", "", "    ", "    ", "        ", "\t");
  const trailing = fc.constantFrom("", "", "", "", "", "", " ");
  return fc.tuple(indent, text, trailing).map(([before, body, after]) => (body === "" ? "" : before + body + after));
}

export function fileTexts({ plain = false }: TreeOptions = {}): fc.Arbitrary<string> {
  const lines = fc.array(fc.tuple(lineTexts(), fc.boolean()), { maxLength: 40, size: "max" });
  const style = plain ? fc.constant("\n") : fc.constantFrom("\n", "\n", "\r\n", "\r", "mixed");
  const rarely = plain ? fc.constant(false) : fc.nat(4).map((number) => number === 4);
  return fc.tuple(lines, style, rarely, rarely).map(([all, ending, open, bom]) => {
    const text = all.map(([line, coin]) => line + (ending === "mixed" ? (coin ? "\r\n" : "\n") : ending)).join("");
    return (bom ? "\uFEFF" : "") + (open ? text.replace(/\r?\n$|\r$/, "") : text);
  });
}

/** Odd but harmless paths. No file's name is also a folder's. */
export function filePaths(): fc.Arbitrary<string> {
  const folder = fc.constantFrom("src", "my docs", "données", "a-b", "@scope", "...");
  const name = fc.constantFrom(
    "a.txt",
    "b.txt",
    "main.py",
    "plan (v2).md",
    "-rf.sh",
    "$HOME.txt",
    "😀.js",
    "x:y.c",
    ".gitignore",
  );
  return fc.tuple(fc.array(folder, { maxLength: 2 }), name).map(([folders, file]) => [...folders, file].join("/"));
}

export function fileTrees(options: TreeOptions = {}): fc.Arbitrary<Tree> {
  const files = fc.dictionary(filePaths(), fileTexts(options), { maxKeys: 4, noNullPrototype: true });
  return fc.tuple(files, fc.nat(3)).map(([tree, pick]) => {
    const target = Object.keys(tree)[pick];
    return options.plain || target === undefined ? tree : { ...tree, "link.txt": { symlink: target } };
  });
}
