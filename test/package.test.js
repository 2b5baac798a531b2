import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { add, envelope, PROJECT, workspace } from "./support/workspace.js";

const manifest = JSON.parse(fs.readFileSync(join(PROJECT, "package.json"), "utf8"));
let cwd;
let installed;

// An install with only what the package declares, so that a dev dependency cannot stand in for a missing one.
beforeAll(() => {
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  cwd = workspace(
    Object.fromEntries(
      declared.map((name) => [`node_modules/${name}`, { symlink: join(PROJECT, "node_modules", name) }]),
    ),
  );
  installed = join(cwd, "node_modules/patchgate");
  for (const name of ["package.json", ...manifest.files])
    fs.cpSync(join(PROJECT, name), join(installed, name), { recursive: true });
});

const node = (args, input) => execFileSync(process.execPath, args, { cwd, input, encoding: "utf8" });

test("every entry point and every module of the library loads", () => {
  const entries = Object.keys(manifest.exports).filter((name) => !name.endsWith(".json"));
  const modules = fs
    .readdirSync(join(installed, "dist/lib"), { recursive: true })
    .filter((name) => name.endsWith(".js"));
  const specifiers = [
    ...entries.map((name) => join("patchgate", name)),
    ...modules.map((name) => join(installed, "dist/lib", name)),
  ];
  const script = "for (const it of process.argv.slice(1)) await import(it); console.log('loaded')";
  expect(node(["--input-type=module", "-e", script, ...specifiers])).toBe("loaded\n");
});

test.each(Object.entries(manifest.bin))("%s applies a patch under a policy", (name, file) => {
  fs.writeFileSync(join(cwd, "patchgate.json"), '{ "secrets": ["*.tfvars"] }');
  expect(node([join(installed, file)], envelope(add(name, "x")))).toContain(`A ${name}`);
});

test("what is bundled is listed, at the version in the lockfile", () => {
  const { packages } = JSON.parse(fs.readFileSync(join(PROJECT, "package-lock.json"), "utf8"));
  const notices = fs.readFileSync(join(installed, "dist/THIRD-PARTY.txt"), "utf8").split("\n\n----\n\n");
  const listed = Object.fromEntries(notices.map((notice) => notice.split("\n")[0].split(" ")));
  expect(Object.keys(listed)).toEqual(expect.arrayContaining(["ajv", "commander", "ohm-js"]));
  for (const [name, version] of Object.entries(listed)) expect(packages[`node_modules/${name}`].version).toBe(version);
});

test("its types check without any dev dependency but Node's own", () => {
  const entries = Object.keys(manifest.exports).filter((name) => !name.endsWith(".json"));
  fs.writeFileSync(
    join(cwd, "use.mts"),
    entries.map((name, index) => `export * as entry${index} from "${join("patchgate", name)}";\n`).join(""),
  );
  const flags = [
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--types",
    "node",
    "--typeRoots",
    join(PROJECT, "node_modules/@types"),
  ];
  expect(node([join(PROJECT, "node_modules/typescript/bin/tsc"), ...flags, "use.mts"])).toBe("");
});
