import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, workspace } from "../support/workspace.js";

test("patchgate.schema.json is what `node scripts/schema.mjs` writes", () => {
  const fresh = join(workspace(), "schema.json");
  execFileSync(process.execPath, [join(PROJECT, "scripts/schema.mjs"), fresh]);
  expect(fs.readFileSync(join(PROJECT, "patchgate.schema.json"), "utf8")).toBe(fs.readFileSync(fresh, "utf8"));
});
