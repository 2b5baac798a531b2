import fs from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "./support/workspace.js";

/** Each folder or file of src/ may import values only from those before it. */
const LAYERS = [
  ...["problem", "limits", "version", "text", "fs", "patch", "place", "convert", "plan", "policy", "commit"],
  ...["report", "history", "check", "workspace", "session", "index", "hosts", "testing"],
];
const layerOf = (path) => LAYERS.indexOf(path.split(/[\\/.]/)[0]);
const sources = fs.readdirSync(join(PROJECT, "src"), { recursive: true }).filter((path) => /\.c?ts$/.test(path));

function valueImportsOf(path) {
  const source = fs.readFileSync(join(PROJECT, "src", path), "utf8");
  const imports = source.matchAll(/(?:import (?!type )[^;]*?from |import\()"(\.[^"]+)"/g);
  return [...imports].map(([, specifier]) => join(dirname(path), specifier));
}

test("every source file belongs to a layer", () => {
  expect(sources.filter((path) => layerOf(path) < 0)).toEqual([]);
});

test("imports of values point only to earlier layers", () => {
  const backward = sources.flatMap((path) =>
    valueImportsOf(path)
      .filter((imported) => layerOf(imported) > layerOf(path))
      .map((imported) => `${path} imports ${imported}`),
  );
  expect(backward).toEqual([]);
});

test("hosts import only the public API, each other, and packages", () => {
  const isHost = (path) => path.startsWith(`hosts${sep}`);
  const internal = sources.filter(isHost).flatMap((path) =>
    [...fs.readFileSync(join(PROJECT, "src", path), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, specifier]) => join(dirname(path), specifier))
      .filter((imported) => !isHost(imported) && imported !== "index.js")
      .map((imported) => `${path} imports ${imported}`),
  );
  expect(internal).toEqual([]);
});
