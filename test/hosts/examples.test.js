import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "../support/workspace.js";

const node = (...args) => spawnSync(process.execPath, args, { cwd: PROJECT, encoding: "utf8" });

test.each(["mcp-client", "openai-agents", "openai-responses", "vercel-ai"])("the example %s makes its edit", (name) => {
  const stdout = expect.stringContaining("greeting.txt now says: Hello, world\n");
  expect(node(`examples/${name}.js`)).toMatchObject({ status: 0, stdout });
});

test("the adapters type-check against the real SDKs", () => {
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
  const result = node("node_modules/typescript/bin/tsc", ...flags, "test/hosts/sdk-types.ts");
  expect(result).toMatchObject({ status: 0, stdout: "" });
});

const { exports } = JSON.parse(fs.readFileSync(join(PROJECT, "package.json")));

test.each(Object.values(exports).flatMap(({ types }) => types ?? []))("%s compiles by itself", (types) => {
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext"];
  expect(node("node_modules/typescript/bin/tsc", ...flags, types)).toMatchObject({ status: 0, stdout: "" });
});

test("no file of the library, code or types, imports an SDK", () => {
  const library = join(PROJECT, "dist/lib");
  const files = fs.readdirSync(library, { recursive: true }).filter((name) => /\.[jt]s$/.test(name));
  const importsSdk = /(from |import\()"(ai|openai|zod|@openai|@ai-sdk|@modelcontextprotocol)["/]/;
  expect(files).toContain(join("hosts", "ai.js"));
  expect(files.filter((name) => importsSdk.test(fs.readFileSync(join(library, name), "utf8")))).toEqual([]);
});
