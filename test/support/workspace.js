import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(PROJECT, "dist/cli.js");

export const envelope = (...sections) => `*** Begin Patch\n${sections.join("")}*** End Patch\n`;
export const add = (path, ...lines) => `*** Add File: ${path}\n${lines.map((line) => `+${line}\n`).join("")}`;
export const remove = (path) => `*** Delete File: ${path}\n`;
export const update = (path, from, to) => `*** Update File: ${path}\n@@\n-${from}\n+${to}\n`;
export const move = (from, to) => `*** Update File: ${from}\n*** Move to: ${to}\n`;

export const bytesOf = (entry) =>
  entry.base64 === undefined ? Buffer.from(entry.text ?? entry) : Buffer.from(entry.base64, "base64");

/** A new workspace holding `tree`, in the form of corpus/README.md. "../x" lies outside it, and is still scratch. */
export function workspace(tree = {}) {
  const cwd = join(fs.mkdtempSync(join(tmpdir(), "case-")), "ws");
  fs.mkdirSync(cwd);
  for (const [name, entry] of Object.entries(tree)) {
    const path = join(cwd, name);
    fs.mkdirSync(entry.dir ? path : dirname(path), { recursive: true });
    if (entry.symlink) fs.symlinkSync(entry.symlink, path);
    else if (entry.hardlink) fs.linkSync(join(cwd, entry.hardlink), path);
    else if (!entry.dir) fs.writeFileSync(path, bytesOf(entry));
    if (entry.mode) fs.chmodSync(path, Number.parseInt(entry.mode, 8));
  }
  return cwd;
}

/** Everything in and beside a workspace, in the form that `workspace` takes. Empty folders show, so litter does. */
export function treeOf(cwd, folder = dirname(cwd), tree = {}) {
  const nameOf = (path) => relative(cwd, path).replaceAll(sep, "/");
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  if (entries.length === 0 && folder !== cwd) tree[nameOf(folder)] = { dir: true };
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) treeOf(cwd, path, tree);
    else tree[nameOf(path)] = entry.isSymbolicLink() ? { symlink: fs.readlinkSync(path) } : fileEntry(path);
  }
  return tree;
}

function fileEntry(path) {
  const bytes = fs.readFileSync(path);
  const mode = fs.statSync(path).mode & 0o777;
  const text = bytes.toString();
  const entry = Buffer.from(text).equals(bytes) ? { text } : { base64: bytes.toString("base64") };
  return mode === (0o666 & ~process.umask()) ? (entry.text ?? entry) : { ...entry, mode: mode.toString(8) };
}

/** Runs the built command. */
export function cli(cwd, args = [], input = "", options = {}) {
  return spawnSync(process.execPath, [CLI, ...args], { cwd, input, encoding: "utf8", maxBuffer: 1 << 28, ...options });
}
