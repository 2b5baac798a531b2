import fs from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { applyPatch, createSession, disk, formatOutcome } from "patchgate";
import { invalidPatches, sloppyPatches, validPatches } from "patchgate/testing";
import { expect } from "vitest";
import { CWD, filesIn, memoryWorkspace, property } from "../support/fuzz.js";
import { envelope, workspace } from "../support/workspace.js";

const executablesIn = (storage) =>
  Object.entries(filesIn(storage, CWD))
    .flatMap(([path, entry]) => (!entry.symlink && storage.stat(`${CWD}/${path}`).mode & 0o100 ? path : []))
    .sort();

// The expected trees keep every byte outside the changed lines: endings, BOM and a missing final newline.
property(
  "a valid patch gives its tree, and undo gives the first one back",
  [validPatches(), fc.boolean()],
  async ({ before, patch, after, executable }, strict) => {
    const options = { ...memoryWorkspace(before), strict };
    const session = createSession(options);
    const outcome = await session.apply(patch);
    expect(outcome.status, formatOutcome(outcome)).toBe("applied");
    expect(filesIn(options.fs, CWD)).toEqual(after);
    expect(executablesIn(options.fs)).toEqual(executable);
    if (outcome.files.length > 0) expect((await session.undo()).status).toBe("applied");
    expect([filesIn(options.fs, CWD), executablesIn(options.fs)]).toEqual([before, []]);
  },
);

property(
  "a sloppy spelling gives the true result or a refusal",
  [sloppyPatches()],
  async ({ before, patch, after }) => {
    const options = memoryWorkspace(before);
    const { status, problems } = await applyPatch(patch, options);
    expect(filesIn(options.fs, CWD)).toEqual(status === "applied" ? after : before);
    expect(problems.filter(({ code }) => code === "io" || code === "syntax")).toEqual([]);
  },
  2,
);

property("an invalid patch is refused and changes nothing", [invalidPatches()], async ({ before, patch }) => {
  const options = memoryWorkspace(before);
  const { status, problems } = await applyPatch(patch, options);
  expect(status).toBe("refused");
  expect(problems.filter(({ code }) => code === "io")).toEqual([]);
  expect(filesIn(options.fs, CWD)).toEqual(before);
});

// Few paths, so that operations meet: "a" may be a file or a folder, "link" leads to "b" and "into" to "d".
const START = { b: "1\n", "d/e": "2\n", link: { symlink: "b" }, into: { symlink: "d" } };
const path = fc.constantFrom("a", "a/c", "b", "./b", "b/c", "d", "d/e", "d/../b", "d/f", "link", "into/e", "into/f");
const folder = fc.constantFrom("a/", "b/", "d/");
const operation = fc.oneof(
  fc.record({ kind: fc.constant("add"), path, content: fc.constantFrom("1\n", "3\n", "") }),
  fc.record({ kind: fc.constant("delete"), path }),
  fc.record({ kind: fc.constant("append"), path }),
  fc.record({ kind: fc.constant("move"), path, to: path }),
  fc.record({ kind: fc.constant("delete"), path: folder }),
  fc.record({ kind: fc.constant("move"), path: folder, to: folder }),
);

/** The obviously right reading: a map that each operation changes in turn. Undefined if one of them cannot be done. */
function model(operations) {
  const files = new Map(Object.entries(START));
  const folders = new Set(["d"]);
  const real = (name, follow) => {
    const plain = name.replace(/^(\.|d\/\.\.)\//, "").replace(/^into\//, "d/");
    return follow && files.get(plain)?.symlink ? files.get(plain).symlink : plain;
  };
  const put = (name, entry) => {
    if (folders.has(name) || files.has(dirname(name))) return false;
    folders.add(dirname(name));
    return files.set(name, entry);
  };
  for (const [index, { kind, path, content, to }] of operations.entries()) {
    if (path.endsWith("/")) {
      if (!folders.delete(path[0]) || (to && files.has(to[0]))) return undefined;
      const inside = [...files].filter(([name]) => name.startsWith(path));
      for (const [name] of inside) files.delete(name);
      if (to) folders.add(to[0]);
      for (const [name, entry] of to ? inside : []) files.set(to + name.slice(2), entry);
      continue;
    }
    const name = real(path, kind === "add" || kind === "append");
    const entry = files.get(name);
    if (kind !== "add" && entry === undefined) return undefined;
    // Where a moved link leads is a question of its own, which the corpus covers.
    fc.pre(kind !== "move" || !entry.symlink);
    if (kind === "delete" || kind === "move") files.delete(name);
    const written = {
      add: [name, content],
      append: [name, `${entry}line ${index}\n`],
      move: [to && real(to, false), entry],
    }[kind];
    if (written && !put(...written)) return undefined;
  }
  return Object.fromEntries(files);
}

function toPatch(operations) {
  const translate = ({ kind, path, content, to }, index) => {
    if (kind === "move") return { kind: "update", path, moveTo: to, chunks: [] };
    if (kind === "append")
      return { kind: "update", path, chunks: [{ anchors: [], lines: [{ kind: "added", text: `line ${index}` }] }] };
    return { kind, path, content };
  };
  return { operations: operations.map(translate) };
}

property(
  "memory and disk agree with a simple model over sequences of operations",
  [fc.array(operation, { minLength: 1, maxLength: 5 })],
  async (operations) => {
    const expected = model(operations);
    const onDisk = { cwd: workspace(START), fs: disk };
    for (const options of [memoryWorkspace(START), onDisk]) {
      const session = createSession(options);
      const outcome = await session.apply(toPatch(operations), { yes: true });
      expect(outcome.status, formatOutcome(outcome)).toBe(expected ? "applied" : "refused");
      expect(filesIn(options.fs, options.cwd)).toEqual(expected ?? START);
      await session.undo({ yes: true });
      expect(filesIn(options.fs, options.cwd)).toEqual(START);
    }
    fs.rmSync(dirname(onDisk.cwd), { recursive: true });
  },
);

property(
  "content is never lost unasked unless the patch deletes it",
  [fc.array(operation, { minLength: 1, maxLength: 5 })],
  async (operations) => {
    const options = memoryWorkspace(START);
    await applyPatch(toPatch(operations.filter(({ kind }) => kind !== "delete")), options);
    const texts = Object.values(filesIn(options.fs, CWD));
    for (const first of ["1\n", "2\n"]) expect(texts.some((text) => text.startsWith?.(first))).toBe(true);
  },
);

const fewLines = fc.array(fc.constantFrom("a", "b", "  a"), { minLength: 1, maxLength: 8 });

property(
  "a lone chunk is applied only where it fits in one place",
  [fewLines, fc.nat(), fc.nat(2)],
  async (lines, at, length) => {
    const old = lines.slice(at % lines.length).slice(0, length + 1);
    const places = lines.filter((_, start) => old.every((line, index) => lines[start + index] === line)).length;
    const patch = envelope("*** Update File: f\n", ...old.map((line) => `-${line}\n`), "+new\n");
    const { problems } = await applyPatch(patch, memoryWorkspace({ f: `${lines.join("\n")}\n` }));
    expect(problems.map(({ code }) => code)).toEqual(places === 1 ? [] : ["chunk-ambiguous"]);
  },
);

property(
  "an edit made while a person decides is never lost",
  [validPatches(), fc.nat()],
  async ({ before, patch }, pick) => {
    const options = { ...memoryWorkspace(before), policy: { approval: "always" } };
    let edited;
    const approver = ({ files }) => {
      const paths = files.map((file) => file.from ?? file.path).filter((path) => before[path]?.length > 0);
      edited = paths[pick % paths.length];
      if (edited) options.fs.overwrite(`${CWD}/${edited}`, Buffer.alloc(Buffer.byteLength(before[edited]), "!"));
      return true;
    };
    await applyPatch(patch, { ...options, approver });
    if (edited) expect(filesIn(options.fs, CWD)).toEqual({ ...before, [edited]: expect.stringMatching(/^!+$/) });
  },
);
